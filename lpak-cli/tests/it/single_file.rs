use lpak_testing::Scratch;

use crate::Shell;

fn project() -> Scratch {
    Scratch::with(&[("assets/a", "packed\n"), ("My Games: all/packs.index", "not even an index")])
}

#[test]
fn an_unmodified_game_and_its_children_run_from_any_path() {
    let script = r#"lpak bundle /bin/sh --single-file --compress --home game -o My*/ 2> /dev/null && exit 9
        lpak bundle /bin/sh --single-file --compress --home game -o 'My Games: all/$game' >&2
        rm -r assets; ln -s My*/*game link; chmod -R a-w My*
        ./link -c 'cat assets/a; env -i /bin/cat "$(dirname "$(readlink /proc/$$/exe)")/assets/a"; echo "$1" > save' - 'a b'
        cat data-home/game/save; ls My*; chmod -R u+w My*"#;
    assert_eq!(project().sh(script).ok(), "packed\npacked\na b\n$game\npacks.index\n");
}

#[test]
fn a_linked_game_finds_its_own_pack() {
    let script = r#"cc $TESTS/linked_alone.c -I"$TESTS/../../../bindings/lpak-capi/include" "${SHIM%/*}/deps/liblpak.a" -pthread -ldl -lm -o game
        lpak bundle game --linked --single-file -o 'My Games: all/game' >&2; rm -r assets; cd /; "$OLDPWD"/My*/game
        cd "$OLDPWD"; mkdir assets; echo other > assets/a; lpak bundle /bin/sh . --single-file -o launcher >&2
        lpak ls launcher | grep lpak- || ./launcher -c 'My*/game'"#;
    assert_eq!(project().sh(script).ok(), "packed\npacked\n");
}

#[test]
#[ignore = "second suite: needs FUSE"]
fn a_static_game_gets_a_mount() {
    let script = "cc -static $TESTS/linked_alone.c -DPLAIN -o static
        lpak bundle static --single-file -o game >&2; rm -r assets static; ./game";
    assert_eq!(project().sh(script).ok(), "packed\n");
}

#[test]
fn the_commands_read_the_pack_inside() {
    let scratch = project();
    let script = "export LPAK_KEY_PASSWORD=x; lpak keygen -o key >&2; lpak bundle /bin/cat --single-file --sign key.key -o game >&2
        lpak pack >&2; rm -r assets
        lpak ls game; lpak cat game assets/a; lpak run --pack game -- cat assets/a; ./game assets/a
        lpak extract game -o out >&2; lpak pack --from game -o again.lpak >&2; cmp game.lpak again.lpak
        lpak info game >&2; lpak which game assets/a >&2; lpak diff game game.lpak >&2; lpak verify game --trust key.pub";
    assert_eq!(scratch.sh(script).ok(), "assets/a\npacked\npacked\npacked\ngame: ok (2 archives checked)\n");
}

#[test]
fn damage_is_named_and_no_other_file_is_overwritten() {
    let scratch = project();
    scratch.sh("cp /bin/cat cat; lpak bundle cat --single-file -o game; lpak bundle cat --single-file -o game").ok();
    scratch.sh("lpak bundle cat --single-file -o cat").ends(1, &["left alone"]);
    scratch.sh("lpak bundle game --single-file -o other").ends(1, &["a bundle already"]);
    scratch.sh("lpak pack --from game -o game").ends(1, &["left alone"]);
    let whole = scratch.read("game");
    for from_end in [20, 5000] {
        let mut damaged = whole.clone();
        damaged[whole.len() - from_end] ^= 1;
        scratch.write_executable("damaged", damaged);
        scratch.sh("./damaged assets/a").ends(78, &["damaged"]);
        scratch.sh("lpak verify damaged").ends(1, &["damaged"]);
    }
    // The limit stands for a full disk.
    scratch.sh("echo new > assets/a; ulimit -f 1000; lpak bundle cat --single-file -o game").ends(1, &["cannot write"]);
    assert!(scratch.read("game") == whole);
    let rivals = "for run in 1 2 3; do lpak bundle cat --single-file -o game >&2 & done; kill -9 $!; wait
        lpak bundle cat --single-file -o game >&2; rm -r assets damaged My*; ./game assets/a; ls -A";
    assert_eq!(scratch.sh(rivals).ok(), "new\ncat\ngame\n");
}
