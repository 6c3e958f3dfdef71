use lpak_testing::comparing::{BENEATH, assert_same_lines, seeds};
use lpak_testing::{Node, Scratch, Tree, random_tree};

use super::Shell;

#[test]
fn random_calls_give_what_they_give_on_a_real_tree() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $SHARED_TESTS/random_calls.c -o program").ok();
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

fn run_with_home(scratch: &Scratch, setup: &str, program: &str) -> lpak_testing::Ran {
    scratch.sh(&format!(
        "umask 22; rm -rf game data-home; mkdir game; {setup}; cd game
        printf 'home game\\nroot .\\n' >> packs.index; lpak run -- {program}"
    ))
}

#[test]
fn random_writes_under_a_home_give_what_they_give_in_a_real_folder() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $SHARED_TESTS/random_writes.c -o program").ok();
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
    scratch.sh("cc -Wall -Werror -pthread $SHARED_TESTS/killed_writers.c -o program").ok();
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
