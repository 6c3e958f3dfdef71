//! Unicode, in the encodings that PhysicsFS converts between. What is malformed becomes `?`.

use std::cmp::Ordering;

use caseless::Caseless;

const MALFORMED: char = '?';

pub fn from_number(number: u32) -> char {
    char::from_u32(number).filter(|letter| !matches!(letter, '\u{fffe}' | '\u{ffff}')).unwrap_or(MALFORMED)
}

pub fn from_utf8(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(|letter| from_number(letter.into()));
        valid.chain(chunk.invalid().iter().map(|_| MALFORMED))
    })
}

pub fn from_utf16(units: &[u16]) -> impl Iterator<Item = char> {
    char::decode_utf16(units.iter().copied())
        .map(|letter| letter.map_or(MALFORMED, |letter| from_number(letter.into())))
}

pub fn to_ucs2(letter: char) -> u16 {
    u16::try_from(letter).unwrap_or(MALFORMED as u16)
}

/// One to three letters.
pub fn folded(letter: char) -> impl Iterator<Item = char> {
    std::iter::once(letter).default_case_fold()
}

pub fn compare_folded(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> Ordering {
    left.default_case_fold().cmp(right.default_case_fold())
}

pub fn is_same_in_any_case(left: &[u8], right: &[u8]) -> bool {
    compare_folded(from_utf8(left), from_utf8(right)).is_eq()
}
