use lpak_testing::Scratch;

use super::Game;
use crate::Shell;

#[test]
fn packed_files_are_read_only_and_new_ones_go_to_disk_or_home() {
    for (lines, place) in [("", "packed"), ("home game\nroot .", "data-home/game")] {
        let game = Game::build("read_only", "", "");
        game.write("packed/packs.index", format!("game.lpak\n{lines}"));
        game.sh("cd packed; lpak run -- ../program").ok();
        assert_eq!(game.list(&format!("{place}/assets/sub")), ["save"]);
    }
}

#[test]
fn with_home_first_a_change_makes_a_copy_and_removing_that_shows_the_pack_again() {
    let scratch = Scratch::with(&[("packs.index", "game.lpak\nhome game\nhome-first\nroot .")]);
    scratch.pack("game.lpak", &[("cfg/a", "packed\n"), ("cfg/b", "packed\n")]);
    let script =
        "echo more >> cfg/a; sed -i s/packed/edited/ cfg/b; cat cfg/a cfg/b; rm cfg/a; cat cfg/a; ls cfg; rm cfg/a";
    let ran = scratch.sh(&format!("lpak run -- sh -ec '{script}'"));
    assert_eq!(ran.ends(1, &["Read-only"]).text(), "packed\nmore\nedited\npacked\na\nb\n");
    assert_eq!(scratch.list("data-home/game/cfg"), ["b"]);
    assert!(!scratch.path("cfg").exists());
}

#[test]
fn with_home_and_no_root_the_program_starts_in_home_and_other_writes_are_left_alone() {
    let scratch = Scratch::with(&[("game/packs.index", "game.lpak\nhome game")]);
    scratch.pack("game/game.lpak", &[("a", "packed\n")]);
    let script = "cd game; lpak run -- sh -ec 'pwd; mkdir saves; cp a saves/1; cp saves/1 ../../outside'";
    assert_eq!(scratch.sh(script).ok().trim(), scratch.path("data-home/game").to_str().unwrap());
    assert_eq!([scratch.text("data-home/game/saves/1"), scratch.text("outside")], ["packed\n"; 2]);
}
