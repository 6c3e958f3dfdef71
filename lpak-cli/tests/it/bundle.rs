use lpak_testing::{Scratch, mentions};

use crate::Shell;

fn project() -> Scratch {
    let scratch = Scratch::with(&[("assets/a", "one")]);
    scratch.sh("cp /bin/cat game").ok();
    scratch
}

#[test]
fn a_bundle_runs_moved_linked_to_read_only_and_from_an_awkward_path() {
    let scratch = project();
    mentions(scratch.sh("lpak bundle game -o dist").ok(), &["1 file", "glibc 2."]);
    assert_eq!(
        scratch.list("dist"),
        ["game", "game.bin", "game.lpak", "liblpak_preload.so", "lpak-launch.json", "packs.index"]
    );
    let script = r#"rm -r assets game; mv dist 'My Game: $x'; chmod -R a-w My*; mkdir else; ln -s "$PWD"/My*/game else/link
        My*/game assets/a; (cd else; ./link assets/a; PATH=$PWD:$PATH link assets/a); cd My*; LD_PRELOAD=libm.so.6 ./game assets/a; chmod u+w ."#;
    let ran = scratch.sh(script);
    assert_eq!((ran.ok(), ran.stderr), ("one".repeat(4), String::new()));
}

#[test]
fn the_programs_name_stays_text_and_its_children_see_the_pack_and_home() {
    let scratch = project();
    scratch.write_executable("it's $(touch pwned) `x`", "#!/bin/sh\ncat assets/a > save; env -i cat save \"$1\"");
    assert_eq!(
        scratch
            .sh("lpak bundle it* -o 'a b' --home 'My Game' >&2; rm -r assets; set -- a*/it*'`'; \"$1\" assets/a")
            .ok(),
        "oneone"
    );
    assert_eq!(scratch.text("data-home/My Game/save"), "one");
    assert!(!scratch.path("pwned").exists());
    scratch.sh("lpak bundle game -o b --home \"$(printf 'a\\nroot /')\"").ends(2, &["one line"]);
}

#[test]
fn only_a_bundle_is_replaced_and_what_was_added_to_it_stays() {
    let scratch = project();
    scratch.write("notes/mine", "");
    scratch.sh("lpak bundle game -o notes").ends(1, &["not a bundle"]);
    scratch.sh("lpak bundle game -o dist; cp -r notes dist").ok();
    let before = (scratch.read_tree("dist"), scratch.list(""));
    scratch.sh("lpak bundle game asets -o dist").ends(1, &["asets"]);
    assert_eq!((scratch.read_tree("dist"), scratch.list("")), before);
    scratch.sh("lpak bundle game . -o dist/ --linked").ok();
    assert_eq!(scratch.list("dist"), ["game", "game.lpak", "notes", "packs.index"]);
    assert_eq!(scratch.sh("lpak ls dist/packs.index").ok(), "assets/a\ngame\nnotes/mine\n");
}

#[test]
fn bundling_again_loses_nothing_in_silence() {
    let scratch = Scratch::with(&[("assets/a", "")]);
    let script = "lpak bundle /bin/cat -o d --linked >&2; echo mine > d/cat.bin; mkdir -m700 d/saves; echo dlc.pk3 >> d/packs.index
        lpak bundle /bin/cat -o d --linked >&2; cat d/cat.bin; stat -c%a d/saves";
    assert_eq!(scratch.sh(script).ends(0, &["lacks this line", "dlc.pk3"]).text(), "mine\n700\n");
    scratch.sh("lpak bundle /bin/cat -o e; lpak bundle e/cat -o e").ends(1, &["launcher"]);
}

#[test]
fn a_bundle_started_by_a_bundle_has_only_its_own_shim_and_assets() {
    let scratch = project();
    scratch.write("inner/assets/a", "two");
    let script = "lpak bundle /bin/sh -o outer >&2; lpak bundle /bin/sh -C inner -o second >&2; rm -r assets inner
        outer/sh -c 'cat assets/a; second/sh -c \"grep -qs outer/liblpak /proc/self/maps || cat assets/a\"'";
    let ran = scratch.sh(script);
    assert_eq!(ran.ok(), "onetwo");
    assert!(!ran.stderr.contains("LD_PRELOAD"), "{}", ran.stderr);
}

#[test]
fn what_cannot_be_started_is_refused() {
    let scratch = project();
    scratch.write("main.py", "print(1)");
    scratch.write("crlf.sh", "#!/bin/sh\r\necho\r\n");
    scratch.write("bom.sh", "\u{feff}#!/bin/sh\n");
    scratch.sh("head -c 9000 game > cut; echo 'int f;' | cc -shared -x c - -o lib.so").ok();
    let mut other = scratch.read("game");
    other[18] = 243;
    scratch.write("riscv", other);
    for (program, why) in [
        ("main.py", "not a program"),
        ("crlf.sh", "CRLF"),
        ("bom.sh", "byte order mark"),
        ("cut", "cut short"),
        ("lib.so", "a library"),
        ("riscv", "--runtime"),
    ] {
        scratch.sh(&format!("lpak bundle {program} -o dist")).ends(1, &[why]);
    }
    assert!(!scratch.path("dist").exists());
}

#[test]
fn bundling_again_keeps_home_in_a_folder_and_in_one_file() {
    for form in ["-o dist; set dist/sh", "--single-file -o one; set ./one"] {
        let scratch = project();
        let script = format!(
            "lpak bundle /bin/sh >&2 --home game --home-first {form}; $1 -c 'echo saved > assets/a'
            lpak bundle /bin/sh >&2 {form}; $1 -c 'cat assets/a'"
        );
        let ran = scratch.sh(&script);
        assert!(ran.ok() == "saved\n" && !ran.stderr.contains("warning"), "{}", ran.stderr);
        scratch.sh(&format!("lpak bundle /bin/sh --home other {form}")).ends(0, &["home was game", "saves"]);
    }
}

#[test]
fn a_bundle_of_the_first_release_is_replaced_and_keeps_its_saves() {
    let scratch = project();
    for name in ["game.bin", "game.lpak", "lpak-run", "liblpak_preload.so"] {
        scratch.write(format!("dist/{name}"), "old");
    }
    scratch.write_executable("dist/game", "#!/bin/sh\n# Starts the game with its packs. The shim goes by descriptor\n");
    scratch.write("dist/packs.index", "# Made by lpak bundle for game\r\npack game.lpak\r\nhome ./saves\r\n");
    scratch.write("dist/saves/1", "saved");
    assert_eq!(scratch.sh("lpak bundle game -o dist >&2; dist/game assets/a 1").ok(), "onesaved");
    assert!(!scratch.path("dist/lpak-run").exists());
}

#[test]
fn a_runtime_gives_the_launcher_and_the_shim() {
    let scratch = project();
    scratch
        .sh("mkdir -p other/bin other/lib; lpak bundle game --runtime other -o dist")
        .ends(1, &["lpak-launcher", "--runtime"]);
    let script = r#"cp "${SHIM%/*}/lpak-launcher" other/bin; (cat "$SHIM"; echo other) > other/lib/liblpak_preload.so
        lpak bundle game --runtime other -o dist >&2; rm -r assets; tail -c 6 dist/*.so; dist/game assets/a"#;
    assert_eq!(scratch.sh(script).ok(), "other\none");
}
