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

#[test]
fn nothing_is_repacked_or_listed_through_a_damaged_index() {
    let scratch = Scratch::default();
    let mut pack = scratch.read(scratch.pack("good.lpak", &[("a", "1"), ("maps/m", "2")]));
    let tag = (lpak_format::Key::new(b"maps").hash >> 32) as u32;
    let slot = pack.windows(4).position(|bytes| bytes == tag.to_le_bytes()).unwrap();
    pack[slot] ^= 1;
    scratch.write("bad.lpak", pack);
    for command in ["pack --from bad.lpak", "ls bad.lpak", "extract bad.lpak -o out", "diff good.lpak bad.lpak"] {
        scratch.sh(&format!("lpak {command}")).ends(1, &["bad.lpak", "damaged"]);
    }
}

#[test]
fn repacking_a_folder_names_what_it_leaves_out_and_never_takes_its_own_output() {
    let scratch = Scratch::with(&[("d/ok", "1"), ("d/.packignore", "ok")]);
    scratch.link("d/dangling", "nowhere");
    let twice = scratch.sh("for run in 1 2; do lpak pack --from d -o d/all.lpak >&2; done; lpak ls d/all.lpak");
    assert_eq!(twice.ends(0, &["d/dangling"]).text(), "ok\n");
    scratch.sh("lpak pack --from d --strict").ends(1, &["d/dangling"]);
    scratch.sh("lpak pack --gamedir d -o d/all.lpak").ends(1, &["d/all.lpak is one of the gamedir's"]);
    scratch.sh(r"touch 'd/a\b'; lpak pack --from d").ends(1, &["backslash"]);
}

#[test]
fn rules_may_end_in_a_carriage_return_but_not_be_a_dangling_link() {
    let scratch = Scratch::with(&[("assets/a", ""), ("assets/b", ""), (".packignore", "b\r")]);
    assert_eq!(scratch.sh("lpak pack >&2; lpak ls game.lpak").ok(), "assets/a\n");
    scratch.sh("ln -sf gone .packignore; lpak pack").ends(1, &[".packignore"]);
}

#[test]
fn rules_that_a_change_of_folder_leaves_unread_are_named() {
    let scratch = Scratch::with(&[("assets/a.psd", ""), ("assets/b", ""), (".packignore", "*.psd")]);
    scratch.sh("lpak pack -C assets .").ends(0, &[".packignore is not read", "move it into assets"]);
    let script = "cp .packignore assets; lpak pack -C assets . 2>&1 > /dev/null; lpak ls game.lpak";
    assert_eq!(scratch.sh(script).ok(), "b\n");
}
