//! PhysicsFS's rule for names, and a list of them.

use std::borrow::Cow;
use std::ffi::CString;

use crate::error::{Code, Result, fail};

fn is_dots(part: &[u8]) -> bool {
    matches!(part, b"." | b"..")
}

/// Drops leading, repeated and trailing slashes. The root is the empty name.
///
/// `:`, `\`, `.` and `..` are refused, except that PhysicsFS lets the dots pass as the very end of a longer name.
pub fn clean(typed: &[u8]) -> Result<Cow<'_, [u8]>> {
    let name = &typed[typed.iter().take_while(|byte| **byte == b'/').count()..];
    // With no early exit, this compiles to vector code.
    if name.iter().fold(false, |any, byte| any | (*byte == b':') | (*byte == b'\\')) {
        return fail(Code::BadFilename);
    }
    if lpak_format::name::is_resolved(name) {
        return Ok(Cow::Borrowed(name));
    }
    let mut parts = Vec::from_iter(name.split(|byte| *byte == b'/'));
    if is_dots(name) || parts.iter().rev().skip(1).any(|part| is_dots(part)) {
        return fail(Code::BadFilename);
    }
    parts.retain(|part| !part.is_empty());
    Ok(Cow::Owned(parts.join(&b'/')))
}

/// What `name` is called inside `folder`: empty for the folder itself, `None` if it is elsewhere.
pub fn strip_folder<'a>(name: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    if folder.is_empty() {
        return Some(name);
    }
    let rest = name.strip_prefix(folder)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }
}

/// `folder/name`, where either may be the root.
pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    let slash: &[u8] = if folder.is_empty() || name.is_empty() { b"" } else { b"/" };
    [folder, slash, name].concat()
}

/// The folders above `name`, outermost first, and then `name`.
pub fn steps(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    lpak_format::name::ancestors(name).chain([name])
}

/// For bytes that came from C strings or paths, and so hold no NUL.
pub fn c_string(bytes: impl Into<Vec<u8>>) -> CString {
    CString::new(bytes).unwrap_or_default()
}

/// Names in one allocation, each followed by a NUL.
#[derive(Default)]
pub struct Listing {
    bytes: Vec<u8>,
    spans: Vec<std::ops::Range<usize>>,
}

impl Listing {
    /// Most folders then need no growing, and `malloc` has blocks of up to this size at hand.
    pub fn with_room() -> Listing {
        Listing { bytes: Vec::with_capacity(1024), spans: Vec::with_capacity(48) }
    }

    pub fn push(&mut self, name: &[u8]) {
        self.spans.push(self.bytes.len()..self.bytes.len() + name.len());
        self.bytes.extend_from_slice(name);
        self.bytes.push(0);
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&[u8]) -> bool) {
        self.spans.retain(|span| keeps(&self.bytes[span.clone()]));
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.spans.iter().map(|span| &self.bytes[span.clone()])
    }

    pub fn c_names(&self) -> impl Iterator<Item = *const std::ffi::c_char> {
        self.spans.iter().map(|span| self.bytes[span.start..].as_ptr().cast())
    }
}
