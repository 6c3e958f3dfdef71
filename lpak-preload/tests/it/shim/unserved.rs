//! Children that the shim cannot serve.

use lpak_testing::{Scratch, mentions};

use super::Shell;

const STATIC: &str = "cc -static $TESTS/launcher.c -o launcher";

/// `build` makes `launcher`, which is also packed as `bin/packed`.
fn game_with(build: &str) -> Scratch {
    let scratch = Scratch::with(&[("tree/hello.txt", "hello\n"), ("packs.index", "game.lpak")]);
    scratch.sh(&format!("{build}; mkdir tree/bin; cp launcher tree/bin/packed; lpak pack -C tree . -o game.lpak")).ok();
    scratch
}

/// The launcher starts with nothing on stderr, its own child is served, and the trace has the reason.
#[track_caller]
fn launches(build: &str, reason: &str) {
    let game = game_with(build);
    for launcher in ["./launcher", "bin/packed", "-i ./launcher /usr/bin/env ./launcher"] {
        let ran = game.sh(&format!("rm -f trace; LPAK_TRACE=trace lpak run -- env {launcher} /bin/cat hello.txt"));
        assert_eq!((ran.ok().as_str(), ran.stderr.as_str()), ("hello\n", ""), "{launcher}");
        let name = launcher.rsplit(' ').next().unwrap();
        mentions(game.text("trace"), &[&format!("unserved\tstat\t{name}\tit {reason}")]);
    }
    let preload = |launcher: &str| format!("lpak run -- env {launcher} /usr/bin/printenv LD_PRELOAD");
    game.sh(&format!("test \"$({})\" = \"$({})\"", preload(""), preload("./launcher"))).ok();
}

#[test]
fn a_static_launcher_is_traced_and_its_child_is_served() {
    launches(STATIC, "is statically linked");
    launches("cc -static-pie $TESTS/launcher.c -o launcher", "is statically linked");
}

#[test]
#[ignore = "second suite: needs musl"]
fn a_musl_launcher_starts_and_its_child_is_served() {
    let build = "musl-gcc $TESTS/launcher.c -o launcher";
    launches(build, "uses musl");
    let through_loader = "lpak run -- env /lib/ld-musl-x86_64.so.1 ./launcher /bin/cat hello.txt";
    assert_eq!(game_with(build).sh(through_loader).ok(), "hello\n");
}

#[test]
#[ignore = "second suite: needs a 32-bit glibc"]
fn a_32_bit_launcher_gets_no_complaint_and_its_child_is_served() {
    launches(
        "cc -m32 -fno-pie -no-pie -nostdlib $TESTS/launcher.c /lib32/libc.so.6 -o launcher",
        "is a 32-bit program",
    );
}

#[test]
#[ignore = "second suite: needs Go and Free Pascal"]
fn programs_that_make_their_own_system_calls_are_traced() {
    let game = game_with(STATIC);
    game.write("go.go", "package main\nimport \"C\"\nfunc main() {}\n");
    game.write("pascal.pas", "{$linklib c}\nbegin end.\n");
    game.sh(
        "GOCACHE=$PWD/cache go build go.go; fpc -Xs pascal.pas; LPAK_TRACE=trace lpak run -- sh -ec './go; ./pascal'",
    )
    .ok();
    mentions(game.text("trace"), &["./go\tit is written in Go", "./pascal\tit is written in Free Pascal"]);
}

#[test]
fn a_terminal_gets_one_line_that_names_the_mount() {
    let shown = game_with(STATIC).sh("script -qec 'lpak run -- env ./launcher /bin/true' /dev/null").ok();
    assert_eq!(shown.lines().count(), 1, "{shown}");
    mentions(shown, &["./launcher", "statically linked", "--mount"]);
}

#[test]
fn info_lists_only_the_programs_that_started_unserved() {
    let game = game_with(STATIC);
    game.write_executable("script", "#!./launcher /bin/true\n");
    game.sh("cp launcher forbidden; chmod -x forbidden; cp /bin/true own; chmod u+s own
        LPAK_TRACE=trace lpak run -- sh -c './forbidden; ./own; ./script'")
        .ok();
    let reason = "its interpreter ./launcher is statically linked";
    let summary = game.sh("lpak info packs.index --trace trace --json").ok();
    let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
    assert_eq!(summary["trace"]["unserved"], serde_json::json!({"./script": reason}));
    mentions(game.sh("lpak info packs.index --trace trace").ok(), &["--mount (1)", reason]);
}
