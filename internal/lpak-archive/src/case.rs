//! Which names a tree takes for the same.
//!
//! Folding never changes a name's length in bytes, nor turns another character into an ASCII one. So prefixes can be
//! compared by length, and a pack's own index, which folds ASCII, finds every spelling of an ASCII name.

use std::borrow::Cow;

/// How letter case counts in a lookup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Case {
    /// It tells names apart.
    #[default]
    Exact,
    /// It is ignored in ASCII.
    Ascii,
    /// It is ignored in every letter that has one capital, as on NTFS.
    Unicode,
}

impl Case {
    /// Whether a name can have other spellings.
    #[inline]
    pub fn is_ignored(self) -> bool {
        self != Case::Exact
    }

    /// Whether this name has spellings that folding ASCII does not find.
    #[inline]
    pub fn goes_beyond_ascii(self, name: &[u8]) -> bool {
        self == Case::Unicode && !name.is_ascii()
    }

    /// What all the spellings of a name have in common.
    pub fn fold(self, name: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Case::Exact => Cow::Borrowed(name),
            _ if !self.goes_beyond_ascii(name) => Cow::Owned(name.to_ascii_lowercase()),
            _ => {
                let mut folded = Vec::with_capacity(name.len());
                for chunk in name.utf8_chunks() {
                    folded.extend(chunk.valid().chars().map(fold_letter).collect::<String>().bytes());
                    folded.extend(chunk.invalid());
                }
                Cow::Owned(folded)
            }
        }
    }

    /// Whether these are spellings of one name.
    #[inline]
    pub fn same(self, a: &[u8], b: &[u8]) -> bool {
        match self {
            Case::Exact => a == b,
            _ if self.goes_beyond_ascii(a) => a.len() == b.len() && self.fold(a) == self.fold(b),
            _ => a.eq_ignore_ascii_case(b),
        }
    }
}

fn fold_letter(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    let mut capitals = letter.to_uppercase();
    match (capitals.next(), capitals.next()) {
        (Some(capital), None) if capital.len_utf8() == letter.len_utf8() => capital,
        _ => letter,
    }
}
