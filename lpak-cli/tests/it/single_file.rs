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
        lpak bundle cat --single-file -o game >&2; rm -r assets damaged My* state-home; ./game assets/a; ls -A";
    assert_eq!(scratch.sh(rivals).ok(), "new\ncat\ngame\n");
}

#[test]
fn it_can_be_moved_replaced_and_left_while_its_children_run() {
    let script = r#"lpak bundle /bin/sh --single-file -o game >&2; rm -r assets
        ./game -c 'mv game moved; cat assets/a; rm moved; cat assets/a; (sleep 0.5; env -i cat assets/a) &' | cat"#;
    assert_eq!(project().sh(script).ok(), "packed\n".repeat(3));
}

/// One that is unmodified, one that is linked statically, and one that links the shared library.
const EVERY_KIND: &str = r#"include=-I$TESTS/../../../bindings/lpak-capi/include built=${SHIM%/*}/deps
    cc $TESTS/linked_alone.c -DPLAIN -o plain; lpak bundle plain --single-file -o a >&2
    cc $TESTS/linked_alone.c $include $built/liblpak.a -pthread -ldl -lm -o static
    cc $TESTS/linked_alone.c $include -L$built -llpak -Wl,-rpath,$PWD -o shared; ln -s "$(realpath $built/liblpak.so)"
    lpak bundle static --linked --single-file -o b >&2; lpak bundle shared --linked --single-file -o c >&2; rm -r assets
    loader=$(ldd plain | grep -o '/[^ ]*/ld-[^ ]*' | head -n 1)"#;

#[test]
fn every_kind_starts_through_the_loader_and_says_if_it_was_cut_or_stripped() {
    let scratch = project();
    let script = format!("{EVERY_KIND}; for game in a b c; do $loader ./$game; done");
    assert_eq!(scratch.sh(&script).ok(), "packed\n".repeat(3));
    for game in ["a", "b", "c"] {
        scratch.sh(&format!("head -c -1 {game} > cut; chmod +x cut; ./cut")).ends(78, &["cut short or stripped"]);
        scratch.sh(&format!("strip {game}; ./{game}")).ends(78, &["cut short or stripped"]);
    }
}

#[test]
#[ignore = "second suite: needs patchelf"]
fn every_kind_survives_patchelf() {
    let script = format!(
        r#"{EVERY_KIND}; mkdir a-store-with-a-long-name; ln -s $loader a-store-with-a-long-name/ld.so
        for game in a b c; do
            patchelf --set-interpreter "$PWD"/a-store*/ld.so $game; patchelf --add-needed libm.so.6 $game; ./$game
        done
        mkdir assets; echo again > assets/a; patchelf --set-interpreter /absent/ld.so plain
        lpak bundle plain --single-file -o d >&2; rm -r assets; ./d"#
    );
    assert_eq!(project().sh(&script).ok(), "packed\n".repeat(3) + "again\n");
}
