use lpak_testing::{Node, Scratch, Tree, random_tree};

use crate::Shell;
use crate::player::{System, WITH_FUSE, play};

/// The variable `SEEDS` asks for a longer run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[track_caller]
fn assert_same_lines(expected: &str, actual: &str, case: &str) {
    let pairs: Vec<_> = expected.lines().zip(actual.lines()).collect();
    if let Some(at) = pairs.iter().position(|(expected, actual)| expected != actual) {
        panic!("{case}; (real, shim): {:#?}", &pairs[at.saturating_sub(6)..=at]);
    }
    assert_eq!(actual.len(), expected.len(), "{case}");
}

#[test]
fn random_calls_give_what_they_give_on_a_real_tree() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $TESTS/random_calls.c -o program").ok();
    for seed in seeds(25) {
        let tree = random_tree(&mut fastrand::Rng::with_seed(seed));
        scratch.write_tree("game/tree", &tree);
        let names: String = tree.keys().map(|name| format!(" '{name}'")).collect();
        let program = format!("../program {seed} 1500{names}");
        let expected = scratch.sh(&format!("cd game; {program}; lpak pack tree -o ../game.lpak >&2; rm -r tree")).ok();
        for tier in ["served", "real"] {
            let actual = scratch.sh(&format!("cd game; LPAK_FD={tier} lpak run --pack ../game.lpak -- {program}")).ok();
            assert_same_lines(&expected, &actual, &format!("seed {seed}, {tier}"));
        }
        assert_eq!(scratch.list("game"), [""; 0]);
    }
}

/// What can lie beneath a home. Each script makes `game` from `start`.
const BENEATH: [(&str, &str); 3] = [
    ("a pack", "lpak pack -C start tree -o game/game.lpak >&2; printf 'game.lpak\\nhome-first\\n' > game/packs.index"),
    ("a folder source", "printf '../start\\nhome-first\\n' > game/packs.index"),
    ("real files", "cp -a start/tree game"),
];

fn run_with_home(scratch: &Scratch, setup: &str, program: &str) -> lpak_testing::Ran {
    scratch.sh(&format!(
        "umask 22; rm -rf game data-home; mkdir game; {setup}; cd game
        printf 'home game\\nroot .\\n' >> packs.index; lpak run -- {program}"
    ))
}

#[test]
fn random_writes_under_a_home_give_what_they_give_in_a_real_folder() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $TESTS/random_writes.c -o program").ok();
    for seed in seeds(8) {
        let mut tree: Tree = random_tree(&mut fastrand::Rng::with_seed(seed));
        tree.retain(|_, node| *node != Node::Folder);
        scratch.write_tree("start/tree", &tree);
        let names: String = tree.keys().map(|name| format!(" '{name}'")).collect();
        let program = format!("../program {seed} 400{names}");
        let plain = "umask 22; chmod -R go=u-w start; rm -rf game; cp -a start game; cd game";
        let expected = scratch.sh(&format!("{plain}; {program}")).ok();
        for (beneath, setup) in BENEATH {
            let actual = run_with_home(&scratch, setup, &program).ok();
            assert_same_lines(&expected, &actual, &format!("seed {seed}, over {beneath}"));
            assert_eq!(scratch.read_tree("start/tree"), tree);
        }
        assert_eq!(scratch.read_tree("game/tree"), tree);
        scratch.remove("start");
    }
}

#[test]
fn writers_side_by_side_lose_no_acknowledged_write_even_when_killed() {
    const FILES: usize = 8;
    const SIZE: usize = 300_000;
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror -pthread $TESTS/killed_writers.c -o program").ok();
    for file in 0..FILES {
        scratch.write(format!("start/tree/{file}"), Vec::from_iter((0..SIZE).map(|at| (at % 251) as u8)));
    }
    scratch.write("start/tree/spare", "");
    for seed in seeds(8) {
        for (beneath, setup) in BENEATH {
            let program = format!("sh -ec '../program {seed} {FILES} {SIZE}; touch tree/*'");
            let ran = run_with_home(&scratch, setup, &program);
            assert!(ran.status.success(), "seed {seed}, over {beneath}: {}", ran.stderr);
            // The next first copy has swept up after those that were killed.
            assert_eq!(scratch.list("data-home/game"), ["tree"], "seed {seed}, over {beneath}");
            assert_eq!(scratch.list("data-home/game/tree"), scratch.list("start/tree"), "seed {seed}, over {beneath}");
        }
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn random_calls_through_a_mount_give_what_they_give_on_a_real_tree() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $TESTS/random_calls.c -o program").ok();
    for (seed, system) in seeds(10).zip(WITH_FUSE.into_iter().cycle()) {
        let tree = random_tree(&mut fastrand::Rng::with_seed(seed));
        scratch.write_tree("game/tree", &tree);
        let names: String = tree.keys().map(|name| format!(" '{name}'")).collect();
        let program = format!("../program {seed} 1500{names}");
        let expected =
            play(&scratch, system, &format!("cd game; {program}; lpak pack tree -o ../game.lpak >&2; rm -r tree")).ok();
        let actual =
            play(&scratch, system, &format!("cd game; lpak run --mount --pack ../game.lpak -- {program}")).ok();
        assert_same_lines(&expected, &actual, &format!("seed {seed}, {system:?}"));
    }
}

fn play_with_home(scratch: &Scratch, system: System, setup: &str, program: &str) -> lpak_testing::Ran {
    let script =
        format!("rm -rf game data-home; mkdir game; {setup}; cd game; printf 'home game\\nroot .\\n' >> packs.index");
    play(scratch, system, &format!("{script}; lpak run --mount -- {program}"))
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn random_writes_through_a_mount_give_what_they_give_in_a_real_folder() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $TESTS/random_writes.c -o program").ok();
    for (seed, system) in seeds(6).zip(WITH_FUSE.into_iter().cycle()) {
        let mut tree: Tree = random_tree(&mut fastrand::Rng::with_seed(seed));
        tree.retain(|_, node| *node != Node::Folder);
        scratch.write_tree("start/tree", &tree);
        let names: String = tree.keys().map(|name| format!(" '{name}'")).collect();
        let program = format!("../program {seed} 400{names}");
        let plain = format!("chmod -R go=u-w start; rm -rf game; cp -a start game; cd game; {program}");
        let expected = play(&scratch, system, &plain).ok();
        for (beneath, setup) in BENEATH {
            let actual = play_with_home(&scratch, system, setup, &program).ok();
            assert_same_lines(&expected, &actual, &format!("seed {seed}, {system:?}, over {beneath}"));
        }
        scratch.remove("start");
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn writers_side_by_side_through_a_mount_lose_no_acknowledged_write() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror -pthread $TESTS/killed_writers.c -o program").ok();
    for file in 0..8 {
        scratch.write(format!("start/tree/{file}"), Vec::from_iter((0..300_000).map(|at| (at % 251) as u8)));
    }
    for (seed, (_, setup)) in seeds(2).flat_map(|seed| BENEATH.map(|beneath| (seed, beneath))) {
        play_with_home(&scratch, System::UserNamespaces, setup, &format!("../program {seed} 8 300000")).ok();
    }
}
