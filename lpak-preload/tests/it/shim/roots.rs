use lpak_testing::{Scratch, mentions};

use super::Shell;

#[test]
fn with_no_root_the_tree_is_beside_the_index_and_where_the_first_process_started() {
    let scratch = Scratch::with(&[("My Game/packs.index", "game.lpak"), ("start/x", ""), ("other/x", "")]);
    scratch.pack("My Game/game.lpak", &[("assets/a", "A")]);
    let script = "cd start; lpak run --index ../My*/packs.index -- sh -c 'cat assets/a ../My*/assets/a; cd ../other; cat ../start/assets/a assets/a'";
    assert_eq!(scratch.sh(script).ends(1, &["assets/a"]).text(), "AAA");
}

#[test]
fn a_root_works_under_both_spellings_and_need_not_exist() {
    let scratch = Scratch::with(&[("packs.index", "game.lpak\nroot link\nroot not/here"), ("real/x", "")]);
    scratch.pack("game.lpak", &[("assets/a", "A")]);
    scratch.link("link", "real");
    scratch.link("into", "real/assets/a");
    let script =
        "lpak run -- sh -c 'cat link/assets/a real/assets/a not/here/assets/a into; find not; test ! -e assets'";
    assert_eq!(scratch.sh(script).ok(), "AAAAnot\nnot/here\nnot/here/assets\nnot/here/assets/a\n");
}

#[test]
fn real_files_show_beneath_the_packs_and_each_lookup_is_traced() {
    let scratch = Scratch::with(&[("d/stray", "stray"), ("d/gone", "stray"), ("d/real", "real")]);
    scratch.pack("game.lpak", &[("d/stray", "packed"), ("d/gone", "-")]);
    let script = "LPAK_TRACE=trace lpak run --pack game.lpak -- sh -c 'ls d; cd d; cat stray real gone'";
    assert_eq!(scratch.sh(script).ends(1, &["gone"]).text(), "real\nstray\npackedreal");
    let lines = ["hit\topen\td/stray\t", "disk\topen\td/real\n", "missing\topen\td/gone\n", "hit\tlist\td\t"];
    mentions(scratch.text("trace"), &lines);
}

#[test]
fn a_packed_folder_answers_questions_about_its_filesystem() {
    let scratch = Scratch::default();
    scratch.pack("game.lpak", &[("d/e/f", "x")]);
    let ask = |path: &str| {
        let questions = format!("stat -fc %T {path}; getconf NAME_MAX {path}; ls -l {path} >/dev/null");
        let ran = scratch.sh(&format!("lpak run --pack game.lpak -- sh -ec '{questions}'"));
        (ran.ok(), ran.stderr)
    };
    assert_eq!([ask("d/e"), ask("d/e/f")], [ask("."), ask(".")]);
}

#[test]
fn dot_dot_follows_a_working_directory_that_has_been_moved_or_removed() {
    let scratch = Scratch::with(&[("a/b/.keep", "")]);
    scratch.pack("game.lpak", &[("f", "top\n"), ("a/f", "inner\n")]);
    let script = "cd a/b; read x < ../f; mv ../b ../../b; read y < ../f; rm -r ../b; read z < ../f; echo $x $y $z";
    assert_eq!(scratch.sh(&format!("lpak run --pack game.lpak -- sh -ec '{script}'")).ok(), "inner top top\n");
}
