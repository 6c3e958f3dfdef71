//! How a path ends. Tidying drops that, but the kernel's answer depends on it.

use std::ffi::CString;
use std::path::Path;

use crate::base::kernel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    Name,
    /// `name/`
    Slash,
    /// `name/.`
    Dot,
    /// `name/..`
    DotDot,
}

impl Tail {
    #[inline]
    pub fn of(path: &[u8]) -> Tail {
        if !matches!(path.last(), Some(b'/' | b'.')) {
            return Tail::Name;
        }
        match path.rsplit(|byte| *byte == b'/').find(|part| !part.is_empty()) {
            Some(b".") => Tail::Dot,
            Some(b"..") => Tail::DotDot,
            _ if path.ends_with(b"/") => Tail::Slash,
            _ => Tail::Name,
        }
    }

    /// A tidy `path` that ends so. Both kinds of dot name a folder without naming its entry, so it cannot be removed.
    pub fn append_to(self, path: &Path) -> CString {
        let ending: &[u8] = match self {
            Tail::Name => b"",
            Tail::Slash => b"/",
            Tail::Dot | Tail::DotDot => b"/.",
        };
        kernel::c_string(&[kernel::as_bytes(path), ending].concat())
    }
}
