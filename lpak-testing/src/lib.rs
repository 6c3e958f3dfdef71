//! What the tests of lpak's crates share. Everything here panics on failure.

#![cfg(unix)]

mod archives;
mod scratch;
pub mod server;
mod trees;

pub use archives::{Zip, quake_pak, zip};
pub use scratch::{Ran, Scratch, run};
pub use trees::{Node, Tree, noise, random_name, random_tree};

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct ThePageOnRust;

/// Asserts that a message has each of these words.
#[track_caller]
pub fn mentions(message: impl std::fmt::Display, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
}
