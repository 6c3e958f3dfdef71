//! With a home, every way of changing a file leaves the install alone, and what was changed stays so.

use lpak_testing::Scratch;

use super::{Shell, passes_everywhere};

/// `game` has a pack, a folder source and a real file, and `plain` has the same as loose files.
fn game(lines: &str) -> Scratch {
    let scratch = Scratch::with(&[
        ("plain/assets/a", "packed\n"),
        ("plain/assets/deep/b", "packed\n"),
        ("plain/real/c", "real\n"),
        ("game/real/c", "real\n"),
        ("source/loose", "loose\n"),
        ("game/packs.index", &format!("game.lpak\n../source\nroot .\nhome ../home\n{lines}")),
    ]);
    scratch.sh("lpak pack -C plain assets -o game/game.lpak").ok();
    scratch
}

const STATE: &str = "find game source -printf '%p %m %T@ %s\\n' | sort";

#[test]
fn removing_is_as_in_a_plain_folder() {
    for lines in ["home-first", "home-first\nignorecase"] {
        let scratch = game(lines);
        let before = scratch.sh(STATE).ok();
        let expected = scratch.sh("cd plain; sh $SHARED_TESTS/removing.sh").ok();
        assert_eq!(scratch.sh("cd game; lpak run -- sh $SHARED_TESTS/removing.sh").ok(), expected);
        assert_eq!(scratch.sh("lpak ls game/packs.index").ok(), "assets/deep/x\nloose\n");
        assert_eq!(scratch.sh(STATE).ok(), before);
    }
}

#[test]
fn a_change_through_a_descriptor_goes_to_home_or_is_refused() {
    for (lines, changed) in [("", "001"), ("home-first", "101")] {
        let scratch = game(lines);
        let before = scratch.sh(STATE).ok();
        let script =
            "cc $SHARED_TESTS/through_descriptors.c -o program; cd game; lpak run ../program assets/a loose real/c";
        assert_eq!((&*scratch.sh(script).ok(), scratch.sh(STATE).ok()), (changed, before));
    }
}

#[test]
fn a_save_by_any_link_to_the_root_is_the_one_that_is_read() {
    let scratch = game("");
    scratch.sh("ln -s game link; ln -s game/real inner; ln -s game/real/c file; ln -s . game/self; ln -s . above").ok();
    let before = scratch.sh(STATE).ok();
    let script = r#"cd game; lpak run -- sh -ec 'T=$0
        for path in $T/link/real/c ../link/real/c $T/inner/c $T/file self/real/c $T/above/game/real/c /proc/self/cwd/real/c; do
            echo $path > $path; test "$(cat real/c)" = $path; echo back > real/c; test "$(cat $path)" = back
        done
        cd $T; echo new > link/draft; mv link/draft link/real/c; cat game/real/c; rm inner/c; ls game/real' $(dirname $PWD)"#;
    assert_eq!((&*scratch.sh(script).ok(), scratch.sh(STATE).ok()), ("new\n", before));
}

#[test]
fn a_descriptor_that_is_named_by_a_path_stays_that_file() {
    let scratch = game("");
    scratch.sh("cd game; lpak run -- sh -c 'echo told > /dev/stdout' > log").ok();
    assert_eq!(scratch.text("game/log"), "told\n");
}

#[test]
fn rules_for_resolving_a_path_are_kept() {
    passes_everywhere("resolving");
}

#[test]
fn a_helper_that_cannot_reach_the_packs_still_starts() {
    let script = "cd game; lpak run -- sh -c 'mv game.lpak ../hidden; cat real/c'";
    let scratch = game("");
    scratch.write("game/packs.index", "game.lpak");
    assert_eq!(scratch.sh(script).ends(0, &["warning", "runs without", "game.lpak"]).text(), "real\n");
}
