//! What the flags of `open`, and the mode of `fopen`, ask for.

use std::ffi::c_int;

use lpak_reader::unstable::view::Change;

/// The flags that `fopen` opens with. `None` for a mode that it will refuse.
pub fn flags_of(mode: &[u8]) -> Option<c_int> {
    let (first, rest) = mode.split(|byte| *byte == b',').next()?.split_first()?;
    let mut flags = match first {
        b'r' => libc::O_RDONLY,
        b'w' => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        b'a' => libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        _ => return None,
    };
    for letter in rest {
        match letter {
            b'+' => flags = flags & !libc::O_WRONLY | libc::O_RDWR,
            b'x' => flags |= libc::O_EXCL,
            #[cfg(unix)]
            b'e' => flags |= libc::O_CLOEXEC,
            _ => {}
        }
    }
    Some(flags)
}

/// Whether the file is opened to be written, or is emptied.
#[inline]
pub fn writes(flags: c_int) -> bool {
    flags & (libc::O_WRONLY | libc::O_RDWR | libc::O_TRUNC) != 0
}

/// What opening with these flags may change. `None` if it only reads.
#[inline]
pub fn change_of(flags: c_int) -> Option<Change> {
    let (creates, truncates) = (flags & libc::O_CREAT != 0, flags & libc::O_TRUNC != 0);
    if creates && flags & libc::O_EXCL != 0 {
        return Some(Change::Add);
    }
    (creates || writes(flags)).then_some(Change::Open { creates, truncates })
}
