#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod header;
#[cfg(target_os = "linux")]
mod programs;

use lpak_testing::{Ran, Scratch, run, zip};

/// A game's files, and liblpak installed in `prefix`.
fn installed() -> Scratch {
    let scratch =
        Scratch::with(&[("packs.index", "game.lpak"), ("loose.txt", "loose\n"), ("mods/cut.lpak", "LPAK\x02\0\0\0")]);
    let inner = zip(&[("assets/z", "zipped")]);
    let files = [("assets/hello.txt", &b"hello world\n"[..]), ("assets/empty", b""), ("assets/sub/inner.zip", &inner)];
    scratch.pack("game.lpak", &files);
    scratch.pack("mods/patch_1.lpak", &[("assets/hello.txt", "patched"), ("assets/empty", "-")]);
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
        .env("STRICT", "-Wall -Wextra -pedantic -Werror -pthread -Iprefix/include"))
}

#[cfg(not(target_os = "linux"))]
lpak_testing::no_tests_here!("these tests need Linux");
