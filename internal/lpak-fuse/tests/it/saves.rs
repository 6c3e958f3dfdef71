//! What must not cost a save, an update or the install.

use lpak_testing::Scratch;
use lpak_testing::server::Server;

use crate::Shell;
use crate::player::{System, WITH_FUSE, play};

/// `plain` has the same files as `game`, but loose.
fn game() -> Scratch {
    let scratch = Scratch::with(&[
        ("plain/assets/a", "packed\n"),
        ("plain/assets/deep/b", "packed\n"),
        ("plain/real/c", "real\n"),
        ("game/real/c", "real\n"),
        ("game/packs.index", "game.lpak\nroot .\nhome ../home\nhome-first\n"),
    ]);
    scratch.sh("lpak pack -C plain assets -o game/game.lpak").ok();
    scratch
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn removing_is_as_in_a_plain_folder() {
    let scratch = game();
    let expected = scratch.sh("cp $SHARED_TESTS/removing.sh .; cd plain; sh ../removing.sh").ok();
    assert_eq!(play(&scratch, System::UserNamespaces, "cd game; lpak run --mount sh ../removing.sh").ok(), expected);
    assert_eq!(scratch.text("game/real/c"), "real\n");
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_change_through_a_descriptor_leaves_the_install_alone() {
    let scratch = game();
    scratch.sh("cc $SHARED_TESTS/through_descriptors.c -o program; echo real > game/other").ok();
    let script = r#"cd game; lpak run --mount ../program assets/a real/c
        lpak run --mount sh -c 'exec 3< other; rm other; chmod 400 /proc/self/fd/3 2> /dev/null; :'; stat -c ' %a' real/c other"#;
    assert_eq!(play(&scratch, System::UserNamespaces, script).ok(), "11 644\n 644\n");
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn once_a_shared_mounts_server_is_killed_a_save_fails() {
    let run = r#"cd game; lpak run --mount -- sh -c 'echo old > save
        kill -9 $(grep -ls "$(command -v lpak)" /proc/[0-9]*/maps | cut -d/ -f3); sleep 1; echo new > $PWD/save || echo failed'"#;
    let mount = r#"mkfifo ready; mkdir at; start() { lpak mount game/packs.index at > ready & read line < ready; }
        start; echo old > at/save; kill -9 $!; sleep 1; (echo new > at/save) || echo failed
        start; test "$(cat at/save)" = old; kill $!; wait"#;
    for script in [run, mount] {
        let scratch = game();
        assert_eq!(play(&scratch, System::OnlyFusermount, script).ok(), "failed\n");
        assert!(scratch.text("home/save") == "old\n" && !scratch.path("game/save").exists());
    }
}

#[test]
#[ignore = "second suite: needs root, fuse3 and Python"]
fn a_mapped_save_on_a_full_disk_is_reported() {
    let scratch = game();
    let program =
        "import mmap; f = open('save', 'w+b'); f.truncate(3 << 20); mmap.mmap(f.fileno(), 0)[:] = b'x' * (3 << 20)";
    scratch.write("program.py", program);
    let script = "mkdir home; unshare -m sh -ec 'mount -t tmpfs -o size=1m none home; cd game; lpak run --mount python3 ../program.py'";
    scratch.sh(script).ends(0, &["\"save\" was not all saved", "No space left"]);
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_program_that_drops_from_root_has_that_users_rights() {
    let script = r#"umask 22; chmod 755 .; mkdir -m 777 home; echo secret > game/private; chmod 600 game/private; cd game
        lpak run --mount -- sh -c 'setpriv --reuid 65534 --regid 65534 --clear-groups sh -c "cat assets/a real/c private; echo > save"
            cat private'; stat -c %u ../home/save"#;
    assert_eq!(game().sh(script).ends(0, &["private: Permission denied"]).text(), "packed\nreal\nsecret\n65534\n");
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_server_that_dies_as_it_starts_is_an_error() {
    // Somewhere in this range, lpak can start and its server's threads cannot.
    let script = "cd game; for limit in $(seq 20000 2000 60000); do
        (ulimit -v $limit; exec lpak run --mount true) || echo failed; done | uniq";
    assert_eq!(game().sh(script).ends(0, &["the server ended as it started"]).text(), "failed\n");
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_game_with_a_home_updates_its_real_folder() {
    for system in WITH_FUSE {
        let scratch = game();
        let server = Server::start(scratch.folder("site"));
        scratch.sh("echo new > plain/assets/a; lpak pack -C plain assets -o site/game.lpak; lpak publish site").ok();
        let script = format!(
            "cd game; lpak run --mount -- lpak fetch {} -o . >&2; lpak cat packs.index assets/a; mkdir -p ../home; ls -A ../home",
            server.url
        );
        assert_eq!(play(&scratch, system, &script).ok(), "new\n", "{system:?}");
    }
}
