use lpak_testing::{Scratch, mentions, zip};

use crate::Shell;

fn project() -> Scratch {
    Scratch::with(&[
        ("assets/a", "same"),
        ("assets/b", "same"),
        ("assets/a.blend", "x"),
        (".packignore", "*.blend"),
        ("e=1/sky", "s"),
    ])
}

#[test]
fn the_summary_counts_and_names_what_was_left_out() {
    let scratch = project();
    mentions(
        scratch.sh("lpak pack --dry-run -v").ok(),
        &["left out assets/a.blend (.packignore:1:*.blend)", "would write game.lpak"],
    );
    assert!(!scratch.path("game.lpak").exists());
    let summary = scratch.sh("lpak pack").ok();
    assert_eq!(
        summary,
        "wrote game.lpak: 2 files, 8 bytes, 4 bytes saved by sharing, 1 left out by .packignore (-v names them)\n"
    );
    assert_eq!(scratch.json("lpak pack --no-ignore --json")["files"], 3);
    mentions(scratch.sh("lpak pack \"$PWD/assets\"").ok(), &["is stored under assets"]);
}

#[test]
fn inputs_move_with_c_and_the_output_does_not() {
    let listed = project().sh("mkdir out; cd out; lpak pack -C .. --add e=1=shaders --out p >&2; lpak pack --verify p >&2; lpak pack --list p").ok();
    assert_eq!(listed, "assets/a\nassets/b\nshaders/sky\n");
}

#[test]
fn repacking_a_zip_gives_the_pack_of_its_files() {
    let scratch = project();
    scratch.write("old.pk3", zip(&[("assets/b", "same"), ("assets/", ""), ("assets/a", "same")]));
    scratch.sh("lpak pack; lpak pack --from old.pk3 -o flat; cmp flat game.lpak; lpak pack --from flat -o flat; cmp flat game.lpak").ok();
    scratch.write("odd.pk3", zip(&[("a", ""), ("../up", "")]));
    scratch.sh("lpak pack --from odd.pk3 --strict").ends(1, &["../up"]);
}

#[test]
fn failure_is_1_and_bad_usage_2() {
    let scratch = project();
    scratch.sh("lpak pack asets").ends(1, &["asets"]);
    scratch.sh("lpak pack -o no/such/folder").ends(1, &["no/such/folder"]);
    scratch.sh("mkdir music; lpak pack assets music --strict").ends(1, &["music"]);
    for usage in [
        "",
        "pack --format 3",
        "pack --add nothing",
        "pack assets --list x",
        "cat game.lpak",
        "ls",
        "verify a --gamedir b",
        "run",
    ] {
        scratch.sh(&format!("lpak {usage}")).ends(2, &[]);
    }
}
