use std::os::unix::process::ExitStatusExt;

use lpak_testing::{Scratch, mentions};

use crate::{LPAK, Shell};

fn game() -> Scratch {
    let scratch = Scratch::with(&[("packs.index", "game.lpak")]);
    scratch.pack("game.lpak", &[("assets/a", "packed")]);
    scratch
}

#[test]
fn it_becomes_the_program() {
    let scratch = game();
    let ids = scratch.sh("echo $$; exec lpak run -- sh -c 'echo $$; exit 7'").ends(7, &[]).text();
    assert_eq!(ids.lines().next(), ids.lines().nth(1));
    let killed = lpak_testing::run(scratch.command(LPAK).args(["run", "--", "sh", "-c", "kill -PIPE $$"]));
    assert_eq!(killed.status.signal(), Some(13));
}

#[test]
fn sources_and_roots_can_be_given() {
    let scratch = game();
    scratch.pack("id1/mod.lpak", &[("assets/a", "mod")]);
    let script = "lpak run --pack game.lpak id1/mod.lpak -- cat assets/a; lpak run --gamedir id1 --root not/here cat not/here/assets/a
        cd id1; lpak run --index ../packs.index -- cat assets/a ../assets/a; lpak run --pack ../packs.index -- cat assets/a";
    assert_eq!(scratch.sh(script).ok(), "modmodpackedpackedpacked");
    scratch.sh("cd id1; lpak run -- true").ends(78, &["packs.index"]);
    scratch.sh("lpak run --pack typo.lpak -- true").ends(78, &["typo.lpak"]);
    scratch.sh("lpak run -- no-such-program").ends(1, &["no-such-program"]);
    scratch
        .sh("echo gone.lpak >> bad.index; lpak run --index bad.index -- true")
        .ends(78, &["bad.index:1", "gone.lpak"]);
}

#[test]
fn it_keeps_another_preload_and_works_from_an_awkward_path() {
    let scratch = game();
    let script = r#"mkdir 'My Game: $2'; cp "$(command -v lpak)" "$SHIM" My*
        LD_PRELOAD=libm.so.6 My*/lpak run -- sh -c 'cat assets/a; echo; echo "$LD_PRELOAD"'"#;
    let ran = scratch.sh(script);
    assert!(ran.ok().starts_with("packed\nlibm.so.6:/") && ran.stderr.is_empty(), "{}{}", ran.text(), ran.stderr);
}

#[test]
fn a_program_that_the_shim_cannot_serve_is_explained_where_nothing_can_be_mounted() {
    let scratch = game();
    scratch.write("p.c", "void _start(void) { __builtin_trap(); }");
    scratch.write_executable("old", b"\x7fELF\x01\x01\x01");
    scratch.write_executable("script", "#!./static\n");
    scratch.sh("cc -static -nostdlib p.c -o static; cc -static-pie -nostdlib p.c -o pie; cp /bin/sh setuid; chmod u+s setuid").ok();
    for (program, why) in [
        ("static", "statically"),
        ("pie", "statically"),
        ("script", "interpreter"),
        ("setuid", "setuid"),
        ("old", "32-bit"),
    ] {
        mentions(
            scratch.sh(&format!("lpak run --root / -- ./{program}")).stderr,
            &[program, why, "no mount is possible"],
        );
    }
}

#[test]
fn the_program_itself_may_be_packed() {
    let scratch = Scratch::with(&[("src/bin/data", "data"), ("bin/start", "#!/bin/sh\necho stray")]);
    scratch.write_executable("src/bin/start", "#!/bin/sh\necho \"packed $1\"");
    let script = "cp /bin/cat src/bin; lpak pack -C src . >&2; lpak run --pack game.lpak -- bin/start -x; lpak run --pack game.lpak -- bin/cat bin/data";
    assert_eq!(scratch.sh(script).ok(), "packed -x\ndata");
}

#[test]
fn a_plain_preload_finds_its_index_and_with_none_changes_nothing() {
    let scratch = game();
    scratch.sh("mkdir -p app/bin app/Resources empty; cp /bin/cat .; cp cat app/bin; cp game.lpak packs.index app/Resources").ok();
    let script = "export LD_PRELOAD=$SHIM; cat assets/a; cd empty; ../cat assets/a; ../app/bin/cat assets/a; LPAK_INDEX=../packs.index cat assets/a";
    assert_eq!(scratch.sh(script).ok(), "packed".repeat(4));
    scratch.sh("LD_PRELOAD=$SHIM LPAK_INDEX=typo.index env").ends(78, &["typo.index"]);
    let look =
        |preload| scratch.sh(&format!("cd empty; LD_PRELOAD={preload} sh -c 'env | grep LPAK_; ls /proc/$$/fd'")).ok();
    assert_eq!(look("$SHIM"), look(""));
}
