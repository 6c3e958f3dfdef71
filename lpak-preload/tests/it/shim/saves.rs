//! What a program saves under a home is never lost, and it meets what it would in a plain folder.

use lpak_testing::{Scratch, noise};

use super::{Game, Shell, UNPRIVILEGED};

const HOME: &str = "home game\nhome-first\nroot .\n";

/// Runs a script in a plain folder, and with a home over a pack and over real files. `after` checks each home.
#[track_caller]
fn compare(game: &Game, script: &str, after: impl Fn()) {
    game.write("script", script);
    game.sh("umask 22; chmod -R go=u-w loose; cp -a loose plain; cp -a loose real; lpak pack -C loose . -o packed/game.lpak").ok();
    game.write("packed/packs.index", format!("game.lpak\n{HOME}"));
    game.write("real/packs.index", "home game\nroot .\n");
    let run = |folder: &str, prefix: &str| {
        let ran = game.sh(&format!("rm -rf data-home; umask 22; cd {folder}; {UNPRIVILEGED} {prefix} sh -e ../script"));
        assert!(ran.status.success(), "in {folder}: {}{}", ran.text(), ran.stderr);
        (ran.text(), ran.stderr)
    };
    let expected = run("plain", "");
    for folder in ["packed", "real"] {
        let before = game.read_tree(folder);
        assert_eq!(run(folder, "lpak run --"), expected, "in {folder}");
        assert_eq!(game.read_tree(folder), before);
        after();
    }
}

#[track_caller]
fn script_behaves_as_on_disk(script: &str) {
    compare(&Game::new(), script, || {});
}

#[track_caller]
fn program_behaves_as_on_disk(name: &str) {
    compare(&Game::build(name, "", ""), "../program; find assets -printf '%p %y\\n' | sort", || {});
}

#[test]
fn a_call_that_fails_changes_nothing() {
    let game = Game::build("failed_calls", "", "");
    compare(&game, "../program; cksum assets/hello.txt assets/sub/big.bin", || {
        assert_eq!([game.list("data-home/game"), game.list("data-home/game/assets")], [["assets"], ["run.sh"]]);
    });
}

#[test]
fn a_trailing_slash_asks_for_a_folder() {
    program_behaves_as_on_disk("trailing_slashes");
}

#[test]
fn a_renamed_file_frees_its_name_and_a_rename_onto_itself_keeps_it() {
    program_behaves_as_on_disk("renames");
}

#[test]
fn a_unix_socket_can_be_bound_and_reached() {
    program_behaves_as_on_disk("sockets");
}

#[test]
fn a_rename_lasts_into_the_next_process_and_its_mark_is_never_listed() {
    script_behaves_as_on_disk(
        "cd assets; mv hello.txt hello.bak; ls -A; test ! -e hello.txt; echo new > hello.txt; ls -A; cat hello.*
        mv hello.txt hello.bak; mv run.sh sub; ls -A . sub; cat hello.*; sub/run.sh hello.bak",
    );
}

#[test]
fn a_log_that_is_rotated_while_others_append_loses_no_line() {
    script_behaves_as_on_disk(
        "log=assets/hello.txt; append() { for n in $(seq 300); do echo $1 >> $log; done; }
        append a & append b & for n in $(seq 20); do echo c >> $log; mv $log $log.$n; done; wait; sort $log* | uniq -c",
    );
}

#[test]
fn a_working_directory_that_another_process_renames_is_followed() {
    script_behaves_as_on_disk(
        "top=$PWD; mkdir -p saves/1; cd saves/1; echo one > a; mv $top/saves $top/old; echo two > b; echo more >> a
        mkdir -p $top/saves/1; echo three > c; cat a ../../assets/hello.txt; cd $top; find old saves | sort",
    );
}

#[test]
fn permissions_hold_and_access_tells_of_them() {
    script_behaves_as_on_disk(
        "may() { for path; do for right in r w x; do test -$right $path && printf $right || printf -; done; echo; done; }
        refused() { if (eval \"$1\"); then exit 9; fi; }
        may assets assets/hello.txt assets/run.sh assets/none
        chmod 444 assets/hello.txt; may assets/hello.txt; refused 'echo x >> assets/hello.txt'
        chmod 200 assets/hello.txt; may assets/hello.txt; refused 'cat assets/hello.txt'; echo x >> assets/hello.txt
        mkdir saves; echo x > saves/1
        chmod 500 saves; may saves; refused 'echo > saves/2'; refused 'rm saves/1'; echo y >> saves/1
        chmod 300 saves; may saves; refused 'ls saves'; cat saves/1
        chmod 000 saves; may saves saves/1; refused 'cat saves/1'; refused 'cd saves'; chmod 700 saves",
    );
}

#[test]
fn a_read_only_install_takes_saves_all_the_same() {
    let scratch = Scratch::with(&[("game/packs.index", HOME), ("game/cfg/a", "real\n")]);
    let script = "test -w cfg/a; test -w cfg; echo more >> cfg/a; echo new > cfg/b; cat cfg/*";
    let ran = scratch.sh(&format!(
        "cd game; chmod -R a-w .; trap 'chmod -R u+w .' EXIT; {UNPRIVILEGED} lpak run -- sh -ec '{script}'"
    ));
    assert_eq!(ran.ok(), "real\nmore\nnew\n");
}

fn game_with_a_large_file() -> Scratch {
    let scratch = Scratch::with(&[("packs.index", &format!("game.lpak\n{HOME}"))]);
    scratch.pack("game.lpak", &[("world/map", noise(1, 1_000_000))]);
    scratch.write("expected", noise(1, 1_000_000));
    scratch
}

#[test]
fn a_first_copy_that_is_cut_short_leaves_no_stump() {
    let scratch = game_with_a_large_file();
    scratch.sh("ulimit -f 100; trap '' XFSZ; lpak run -- sh -c 'echo x >> world/map'").ends(2, &["too large"]);
    scratch.sh("lpak run -- cmp world/map expected").ok();
    assert_eq!(scratch.list("data-home/game"), [""; 0]);
}

#[test]
#[ignore = "second suite: needs the right to make a mount namespace"]
fn a_first_copy_to_a_full_disk_leaves_no_stump() {
    let scratch = game_with_a_large_file();
    let script = "mkdir data-home; mount -t tmpfs -o size=500k none data-home
        for change in 'echo x >> world/map' 'mv world/map world/old' 'chmod 600 world/map'; do
            if lpak run -- sh -c \"$change\"; then exit 9; fi; lpak run -- cmp world/map expected; ls -A data-home/game
        done";
    scratch.write("script", script);
    assert_eq!(scratch.sh("unshare --map-root-user --mount sh -e script").ends(0, &["No space left"]).text(), "");
}

#[test]
fn what_a_killed_save_left_is_not_listed_and_is_swept() {
    let scratch = game_with_a_large_file();
    scratch.write("data-home/game/world/.lpak-0123456789abcdef.tmp", "part of a copy");
    scratch.write("data-home/game/.lpak-lock.tmp", "");
    assert_eq!(scratch.sh("lpak run -- sh -ec 'ls -A world; echo x >> world/map'").ok(), "map\n");
    assert_eq!([scratch.list("data-home/game"), scratch.list("data-home/game/world")], [["world"], ["map"]]);
}

#[test]
fn with_ignorecase_every_spelling_saves_to_one_file() {
    let scratch = Scratch::with(&[("packs.index", &format!("game.lpak\nignorecase\n{HOME}"))]);
    scratch.pack("game.lpak", &[("Cfg/Keys", "packed\n")]);
    // Enough names for the folder's spellings to be remembered.
    let script = "for n in $(seq 200); do echo $n > cfg/Save$n; echo more >> CFG/sAVE$n; done
        for name in cfg/keys CFG/KEYS Cfg/Keys cfg/kEYS; do echo x >> $name & done; wait
        cat cfg/save200 cfg/keys; ls cfg | wc -l";
    assert_eq!(scratch.sh(&format!("lpak run -- sh -ec '{script}'")).ok(), "200\nmore\npacked\nx\nx\nx\nx\n201\n");
}
