//! Serving a file changes nothing else that a program can notice.

use lpak_testing::Scratch;

use super::{Game, Shell, UNPRIVILEGED, passes_everywhere};

#[test]
fn the_limit_on_file_sizes_never_changes_and_does_not_stop_a_read() {
    passes_everywhere("size_limit");
}

#[test]
fn no_umask_stops_a_read_or_a_first_copy() {
    let scratch = Scratch::with(&[("packs.index", "game.lpak\nhome game\nhome-first\nroot .")]);
    scratch.pack("game.lpak", &[("a/b/c", "packed\n")]);
    for mask in ["0222", "0177", "0777"] {
        let script = format!("umask {mask}; ls a; cd a/b; cat c; echo more >> c; cat < c; stat -c%a c; umask");
        let ran = scratch.sh(&format!("rm -rf data-home; {UNPRIVILEGED} lpak run -- sh -ec '{script}'"));
        assert_eq!(ran.ok(), format!("b\npacked\npacked\nmore\n644\n{mask}\n"));
    }
}

#[test]
fn a_signal_handler_can_fork() {
    passes_everywhere("fork_in_handler");
}

#[test]
fn a_child_forked_during_a_mount_can_mount() {
    let flags = "-I$TESTS/../../../bindings/lpak-capi/include -L. -llpak_preload -Wl,-rpath,$PWD";
    let game = Game::build("fork_while_mounting", flags, "cp $SHIM liblpak_preload.so");
    game.sh("cd packed; cp ../program .; ./program").ok();
}

#[test]
fn fork_with_many_descriptors_on_one_file_copies_it_once_at_most() {
    Game::build("fork_copies", "", "").sh("cd packed; lpak run -- ../program").ok();
}

#[test]
fn readlink_writes_nothing_past_its_result() {
    let game = Game::build("link_results", "", "");
    game.sh("cp program loose/assets/tool; lpak pack -C loose . -o packed/game.lpak; cd loose; assets/tool").ok();
    game.sh("cd packed; lpak run -- assets/tool").ok();
}

#[test]
fn a_closed_stream_leaves_no_memory_or_descriptor() {
    passes_everywhere("stream_leaks");
}

#[test]
fn a_listing_is_whole_or_fails() {
    let game = Game::build("listing_errors", "", "");
    // A folder source would fail first, and hide what becomes of the real files.
    game.write("packed/packs.index", "game.lpak");
    game.sh("mkdir packed/assets; touch loose/assets/real packed/assets/real").ok();
    game.passes_everywhere();
}

#[test]
fn a_folders_time_changes_with_its_merged_contents_and_only_then() {
    let scratch = Scratch::with(&[("live/fonts/c", "")]);
    scratch.pack("base.lpak", &[("fonts/a", "")]);
    scratch.pack("older.lpak", &[("fonts/b", "")]);
    scratch.sh("touch -d 2020-01-01 base.lpak; touch -d 2010-01-01 older.lpak live/fonts").ok();
    let mut times = Vec::new();
    for change in [
        "printf 'base.lpak\\nhome game\\nroot .\\n' > packs.index",
        "sed -i '1i older.lpak' packs.index",
        "sed -i '1i live' packs.index",
        "touch live/fonts/d",
        "mkdir fonts; touch fonts/e; touch -d 2000-01-01 fonts",
        "lpak run -- touch fonts/f",
    ] {
        let time = scratch.sh(&format!("{change}; lpak run -- stat -c%y fonts")).ok();
        assert_eq!(scratch.sh("lpak run -- stat -c%y fonts").ok(), time);
        assert!(!times.contains(&time), "{change}");
        times.push(time);
    }
}

#[test]
#[ignore = "second suite: needs root, and Linux 6.3 or later"]
fn files_are_read_and_scripts_run_where_memory_files_cannot_be_executed() {
    let game = Game::build("mapping", "", "");
    // The setting belongs to the new PID namespace alone.
    let script = "echo 2 > /proc/sys/vm/memfd_noexec; LPAK_FD=real lpak run -- sh -ec \"../program; assets/run.sh assets/run.sh\"";
    game.sh(&format!("cd packed; unshare --pid --fork --mount-proc sh -ec '{script}'")).ok();
}
