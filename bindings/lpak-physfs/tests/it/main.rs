#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod against_physfs;
#[cfg(target_os = "linux")]
mod installation;
#[cfg(target_os = "linux")]
mod programs;

use lpak_testing::{Ran, Scratch, run};

/// libphysfs, installed in `prefix`.
fn installed() -> Scratch {
    let scratch = Scratch::with(&[]);
    sh(&scratch, "\"$CRATE/packaging/install\" \"$BUILT\" prefix").ok();
    scratch
}

fn sh(scratch: &Scratch, script: &str) -> Ran {
    let test = std::env::current_exe().unwrap();
    run(scratch
        .command("sh")
        .args(["-ec", script])
        .env("CRATE", env!("CARGO_MANIFEST_DIR"))
        .env("BUILT", test.parent().unwrap())
        .env("STRICT", "-Wall -Wextra -pedantic -Werror -pthread -Iprefix/include")
        .env("SHARED", format!("-Lprefix/lib -lphysfs -Wl,-rpath,{}", scratch.path("prefix/lib").display())))
}

#[cfg(not(target_os = "linux"))]
lpak_testing::no_tests_here!("these tests need Linux");
