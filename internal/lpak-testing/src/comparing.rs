//! For the tests that compare the shim, or the mount, with a real folder. Their programs are in `c/`.

/// The variable `SEEDS` asks for a longer run.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[track_caller]
pub fn assert_same_lines(expected: &str, actual: &str, case: &str) {
    let pairs: Vec<_> = expected.lines().zip(actual.lines()).collect();
    if let Some(at) = pairs.iter().position(|(expected, actual)| expected != actual) {
        panic!("{case}; (real, lpak): {:#?}", &pairs[at.saturating_sub(6)..=at]);
    }
    assert_eq!(actual.len(), expected.len(), "{case}");
}

/// What can lie beneath a home. Each script makes `game` from `start`.
pub const BENEATH: [(&str, &str); 3] = [
    ("a pack", "lpak pack -C start tree -o game/game.lpak >&2; printf 'game.lpak\\nhome-first\\n' > game/packs.index"),
    ("a folder source", "printf '../start\\nhome-first\\n' > game/packs.index"),
    ("real files", "cp -a start/tree game"),
];
