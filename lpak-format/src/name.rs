//! The rule for names, and how a name as typed becomes one that obeys it.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

pub const MAX_NAME: usize = 4095;
pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("it is not UTF-8")]
    NotUtf8,
    #[error("it is longer than the limit of 4,095 bytes")]
    TooLong,
    #[error("it is deeper than the limit of 256 levels")]
    TooDeep,
    #[error("it is empty, or has an empty, \".\" or \"..\" part")]
    BadSegment,
    #[error("it has a backslash or a NUL")]
    BadCharacter,
    #[error("it starts with a drive letter")]
    Drive,
    #[error("it leads out of the root")]
    LeavesRoot,
}

/// A name that a pack may hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(String);

impl Name {
    /// Resolves `.`, `..` and repeated slashes, then applies the rule.
    pub fn new(typed: &str) -> Result<Name, NameError> {
        Ok(Name(check(&resolve(typed.as_bytes())?)?.into()))
    }

    /// Applies the rule to a name exactly as it stands.
    #[inline]
    pub fn exact(name: &str) -> Result<Name, NameError> {
        check_form(name.as_bytes()).map(|()| Name(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl core::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl core::fmt::Display for Name {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.fmt(out)
    }
}

/// Applies the rule to a name exactly as it stands.
pub fn check(name: &[u8]) -> Result<&str, NameError> {
    check_form(name)?;
    core::str::from_utf8(name).map_err(|_| NameError::NotUtf8)
}

/// All of the rule but UTF-8.
#[inline]
fn check_form(name: &[u8]) -> Result<(), NameError> {
    if name.len() > MAX_NAME {
        Err(NameError::TooLong)
    } else if any_pair(name, name, |byte, _| (byte == b'\\') | (byte == 0)) {
        Err(NameError::BadCharacter)
    } else if matches!(name, [drive, b':', ..] if drive.is_ascii_alphabetic()) {
        Err(NameError::Drive)
    } else if name.is_empty() || !is_resolved(name) && segments(name).any(|part| matches!(part, b"" | b"." | b"..")) {
        Err(NameError::BadSegment)
    } else if name.len() > MAX_DEPTH && segments(name).count() > MAX_DEPTH {
        Err(NameError::TooDeep)
    } else {
        Ok(())
    }
}

/// Removes `./`, `//`, `a/../` and a trailing slash. The root is the empty name.
#[inline]
pub fn resolve(typed: &[u8]) -> Result<Cow<'_, [u8]>, NameError> {
    if is_resolved(typed) { Ok(Cow::Borrowed(typed)) } else { resolve_segments(typed) }
}

#[cold]
fn resolve_segments(typed: &[u8]) -> Result<Cow<'_, [u8]>, NameError> {
    if typed.starts_with(b"/") {
        return Err(NameError::LeavesRoot);
    }
    if !segments(typed).any(|part| matches!(part, b"" | b"." | b"..")) {
        return Ok(Cow::Borrowed(typed));
    }
    let mut kept: Vec<&[u8]> = Vec::new();
    for part in segments(typed) {
        match part {
            b"" | b"." => {}
            b".." => drop(kept.pop().ok_or(NameError::LeavesRoot)?),
            _ => kept.push(part),
        }
    }
    Ok(Cow::Owned(kept.join(&b'/')))
}

/// True if no part is empty or starts with a dot, which is enough to need no resolving.
#[inline(always)]
pub fn is_resolved(name: &[u8]) -> bool {
    let (Some(first), Some(last)) = (name.first(), name.last()) else { return true };
    // '.' and '/' differ only in their lowest bit.
    let starts_oddly = |before: u8, byte: u8| (before == b'/') & (byte | 1 == b'/');
    *first | 1 != b'/' && *last != b'/' && !any_pair(&name[..name.len() - 1], &name[1..], starts_oddly)
}

/// Tests two equally long slices side by side. Whole blocks with no early exit compile to vector code.
#[inline(always)]
pub(crate) fn any_pair(left: &[u8], right: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    let Some(last) = left.len().checked_sub(16) else {
        return left.iter().zip(right).any(|(left, right)| test(*left, *right));
    };
    // Three blocks at a time, overlapping at the end, so that for most names no branch depends on the length.
    let mut start = 0;
    loop {
        let mut any = false;
        for at in [start, start + 16, start + 32] {
            let (left, right) = (&left[at.min(last)..][..16], &right[at.min(last)..][..16]);
            for i in 0..16 {
                any |= test(left[i], right[i]);
            }
        }
        start += 48;
        if any || start >= left.len() {
            return any;
        }
    }
}

fn segments(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| *byte == b'/')
}

/// The folders above `name`, outermost first, without the root.
pub fn ancestors(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    name.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(at, _)| &name[..at])
}

/// How many bytes the two start with alike.
#[inline]
pub(crate) fn shared_start(left: &[u8], right: &[u8]) -> usize {
    let words = left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
    words * 8 + left[words * 8..].iter().zip(&right[words * 8..]).take_while(|(a, b)| a == b).count()
}

/// True if `name` is somewhere inside `folder`.
#[inline]
pub fn is_inside(name: &[u8], folder: &[u8]) -> bool {
    name.get(folder.len()) == Some(&b'/') && name.starts_with(folder)
}

/// `folder/name`, where either may be the root.
pub fn join(folder: &str, name: &str) -> String {
    let slash = if folder.is_empty() || name.is_empty() { "" } else { "/" };
    [folder, slash, name].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_names_what_is_wrong() {
        for good in ["a", "..a/.b", "caf\u{e9}/x y", "ab:c", "a/c:d", &"x".repeat(4095), &["d"; 256].join("/")] {
            assert_eq!(check(good.as_bytes()), Ok(good));
        }
        for bad in ["", "/a", "a/", "a//b", ".", "a/../b", "0123456789abcdef0123456789/./x"] {
            assert_eq!(check(bad.as_bytes()), Err(NameError::BadSegment), "{bad}");
        }
        assert_eq!(check(b"a\\b"), Err(NameError::BadCharacter));
        assert_eq!(check(b"a\0"), Err(NameError::BadCharacter));
        assert_eq!(check(b"C:/x"), Err(NameError::Drive));
        assert_eq!(check(b"\xff"), Err(NameError::NotUtf8));
        assert_eq!(check(&[b'x'; 4096]), Err(NameError::TooLong));
        assert_eq!(check(["d"; 257].join("/").as_bytes()), Err(NameError::TooDeep));
    }

    #[test]
    fn a_shared_start_ends_at_the_first_difference_or_the_shorter_name() {
        let name = [b'a'; 30];
        for at in 0..name.len() {
            let mut other = name;
            other[at] = b'b';
            assert_eq!([shared_start(&name, &other), shared_start(&name, &name[..at])], [at, at]);
        }
    }

    #[test]
    fn dots_resolve_at_every_position_and_never_climb_out() {
        for length in 1..120 {
            let folder = "f".repeat(length);
            for typed in ["/./x", "//x", "/y/../x", "/x/", "/x/."] {
                assert_eq!(Name::new(&[&folder, typed].concat()).unwrap().as_str(), join(&folder, "x"));
            }
        }
        for typed in ["..", "a/../..", "/a"] {
            assert_eq!(resolve(typed.as_bytes()), Err(NameError::LeavesRoot));
        }
    }
}
