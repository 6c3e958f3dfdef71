#![cfg(target_os = "linux")]

use lpak_remote::Publication;
use lpak_testing::server::{Fault, Server};
use lpak_testing::{Scratch, noise, run};

#[test]
fn a_c_program_checks_updates_and_cancels_with_either_library() {
    let (scratch, top) = (Scratch::default(), env!("CARGO_MANIFEST_DIR"));
    let built = std::env::current_exe().unwrap().with_file_name("");
    scratch.write("1.0/level", noise(1, 300_000));
    scratch.write("1.1/level", noise(2, 300_000));
    Publication::new(scratch.path("site")).notes("First!").required(true).add(scratch.path("1.0"), "1.0").unwrap();
    let first = scratch.list("site");
    Publication::new(scratch.path("site")).channel("beta").add(scratch.path("1.1"), "1.1").unwrap();
    let server = Server::start(scratch.path("site"));
    server.misbehave(move |name, _| {
        (name.ends_with(".blob") && !first.iter().any(|own| own == name)).then_some(Fault::Stall(9))
    });
    let key = include_str!("../../../lpak-reader/tests/golden/signed.pub");
    for library in ["liblpak_update.so", "liblpak_update.a"] {
        let mut cc = scratch.command("cc");
        cc.args([
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-pedantic",
            "-Werror",
            &format!("-I{top}/include"),
            &format!("{top}/tests/c/update.c"),
        ]);
        run(cc.arg(built.join(library)).args(["-pthread", "-ldl", "-lm", "-o", "update"])).ok();
        let mut update = scratch.command(scratch.path("update"));
        assert_eq!(run(update.args([&server.url, library, key]).env("LD_LIBRARY_PATH", &built)).ok(), "ok\n");
        assert!(scratch.read(format!("{library}/level")) == noise(1, 300_000));
    }
}
