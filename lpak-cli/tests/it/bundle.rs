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
    assert_eq!(scratch.list("dist"), ["game", "game.bin", "game.lpak", "liblpak_preload.so", "packs.index"]);
    let script = r#"rm -r assets game; mv dist 'My Game: $x'; chmod -R a-w My*; mkdir else; ln -s "$PWD"/My*/game else/link
        My*/game assets/a; (cd else; ./link assets/a; PATH=$PWD:$PATH link assets/a); cd My*; LD_PRELOAD=libm.so.6 sh game assets/a; chmod u+w ."#;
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
fn a_bundle_started_by_a_bundle_passes_on_one_shim() {
    let scratch = project();
    scratch.write("inner/assets/a", "two");
    let script = "lpak bundle /bin/sh -o outer >&2; lpak bundle /bin/sh -C inner -o second >&2; rm -r assets inner
        outer/sh -c 'cat assets/a; second/sh -c \"test ! -e /proc/self/fd/9 && cat second/assets/a\"'";
    let ran = scratch.sh(script);
    assert_eq!(ran.ok(), "onetwo");
    assert!(!ran.stderr.contains("LD_PRELOAD"), "{}", ran.stderr);
}
