use lpak_testing::{Scratch, random_tree};

use crate::Shell;

/// The variable `SEEDS` asks for a longer run.
#[test]
fn random_calls_give_what_they_give_on_a_real_tree() {
    let scratch = Scratch::default();
    scratch.sh("cc -Wall -Werror $TESTS/random_calls.c -o program").ok();
    for seed in 0..std::env::var("SEEDS").map_or(25, |count| count.parse().unwrap()) {
        let tree = random_tree(&mut fastrand::Rng::with_seed(seed));
        scratch.write_tree("game/tree", &tree);
        let names: String = tree.keys().map(|name| format!(" '{name}'")).collect();
        let program = format!("../program {seed} 1500{names}");
        let expected = scratch.sh(&format!("cd game; {program}; lpak pack tree -o ../game.lpak >&2; rm -r tree")).ok();
        for tier in ["served", "real"] {
            let actual = scratch.sh(&format!("cd game; LPAK_FD={tier} lpak run --pack ../game.lpak -- {program}")).ok();
            let pairs: Vec<_> = expected.lines().zip(actual.lines()).collect();
            if let Some(at) = pairs.iter().position(|(expected, actual)| expected != actual) {
                panic!("seed {seed}, {tier}; (real, shim): {:#?}", &pairs[at.saturating_sub(6)..=at]);
            }
            assert_eq!(actual.len(), expected.len());
        }
        assert_eq!(scratch.list("game"), [""; 0]);
    }
}
