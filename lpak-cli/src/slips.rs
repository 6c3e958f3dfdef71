//! Mistakes in a command line that parse as something else, so that the failure alone would not name them.

use std::ffi::OsString;
use std::path::Path;

/// What to type instead, for a command line that has failed.
pub fn advice(words: &[OsString]) -> Option<String> {
    let own = words.split(|word| word == "--").next()?;
    let is_level = |word: &OsString| ["fast", "default", "max"].iter().any(|level| word.eq_ignore_ascii_case(level));
    if let Some([_, level]) = own.array_windows().find(|[flag, level]| flag == "--compress" && is_level(level))
        && !Path::new(level).exists()
    {
        return Some(format!("a level is joined to its flag: write --compress={}", level.display()));
    }
    let takes_the_program = own.len() == words.len()
        && own.iter().rfind(|word| word.as_encoded_bytes().starts_with(b"--")).is_some_and(|flag| flag == "--pack");
    (words.first()? == "run" && takes_the_program).then(|| {
        "--pack takes every word up to the next flag, so put -- before the program: --pack game.lpak -- ./game".into()
    })
}
