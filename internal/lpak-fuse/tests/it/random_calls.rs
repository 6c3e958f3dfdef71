use lpak_testing::comparing::{BENEATH, assert_same_lines, seeds};
use lpak_testing::{Node, Scratch, Tree, random_tree};

use crate::Shell;
use crate::player::{System, WITH_FUSE, play};

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn random_calls_through_a_mount_give_what_they_give_on_a_real_tree() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $SHARED_TESTS/random_calls.c -o program").ok();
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
    scratch.sh("cc -Wall -Werror $SHARED_TESTS/random_writes.c -o program").ok();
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
    scratch.sh("cc -Wall -Werror -pthread $SHARED_TESTS/killed_writers.c -o program").ok();
    for file in 0..8 {
        scratch.write(format!("start/tree/{file}"), Vec::from_iter((0..300_000).map(|at| (at % 251) as u8)));
    }
    for (seed, (_, setup)) in seeds(2).flat_map(|seed| BENEATH.map(|beneath| (seed, beneath))) {
        play_with_home(&scratch, System::UserNamespaces, setup, &format!("../program {seed} 8 300000")).ok();
    }
}
