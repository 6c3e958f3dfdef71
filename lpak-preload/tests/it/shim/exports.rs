use std::collections::BTreeSet;

use lpak_testing::Scratch;

use super::Shell;

/// Names that only a later glibc than the oldest supported one has.
const OF_LATER_GLIBC: &str = "stat stat64 lstat lstat64 fstat fstat64 fstatat fstatat64 mknod mknodat _Fork close_range
    closefrom execveat __isoc23_fwscanf __isoc23_vfwscanf pidfd_spawn pidfd_spawnp openat2";

#[test]
fn it_exports_only_libc_functions_and_the_c_api() {
    let scratch = Scratch::default();
    let symbols = |file: &str| -> BTreeSet<String> {
        let listed = scratch.sh(&format!("nm -DP --defined-only {file}")).ok();
        listed.lines().map(|symbol| symbol.split(['@', ' ']).next().unwrap().to_owned()).collect()
    };
    let (ours, libc) = (
        symbols("$SHIM"),
        symbols("$(for name in c.so.6 dl.so.2 pthread.so.0 rt.so.1; do cc -print-file-name=lib$name; done)"),
    );
    let header = include_str!("../../../../bindings/lpak-capi/include/lpak.h");
    let is_meant = |name: &str| {
        libc.contains(name)
            || OF_LATER_GLIBC.split_whitespace().any(|later| later == name)
            || name == "lpak_preload_present"
            || (name.starts_with("lpak_") && header.contains(&format!("{name}(")))
    };
    assert_eq!(ours.iter().filter(|name| !is_meant(name)).collect::<Vec<_>>(), [""; 0]);
    assert!(["open", "fopen", "lpak_mount"].iter().all(|name| ours.contains(*name)));
    assert!(!ours.contains("malloc") && !symbols("$(command -v lpak)").contains("open"));
}

#[test]
fn dlsym_finds_no_hook_whose_function_glibc_lacks() {
    let scratch = Scratch::default();
    // Newer releases keep the `__xstat` family only for programs that are linked to it. Before 2.34, asynchronous
    // I/O is in librt, which a plugin may bring in at any time, so those hooks stay and load it themselves.
    let script = "cc $TESTS/probing.c -o probe -ldl
        names=$(nm -DP --defined-only $SHIM | cut -d' ' -f1 | grep -Ev '^lpak_|^__[fl]?x(stat|mknod)|^aio_read|^lio_listio')
        ./probe $names > without; LD_PRELOAD=$SHIM ./probe $names > with
        grep -qx open with; diff without with";
    scratch.sh(script).ok();
}
