//! How results and failures cross into C.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lpak_reader::ErrorKind;
pub use rustix::io::{Errno, Result};

/// A type that a libc function returns, with the value that means "see errno".
pub trait Returned: Copy + PartialEq {
    const FAILED: Self;
}

impl Returned for i32 {
    const FAILED: i32 = -1;
}

impl Returned for i64 {
    const FAILED: i64 = -1;
}

impl Returned for isize {
    const FAILED: isize = -1;
}

impl<T> Returned for *mut T {
    const FAILED: *mut T = std::ptr::null_mut();
}

pub fn get() -> i32 {
    // SAFETY: glibc gives every thread a valid errno.
    unsafe { *libc::__errno_location() }
}

pub fn set(code: i32) {
    // SAFETY: as in `get`.
    unsafe { *libc::__errno_location() = code }
}

pub fn last() -> Errno {
    Errno::from_raw_os_error(get().clamp(1, 4095))
}

pub fn fail<R: Returned>(cause: Errno) -> R {
    set(cause.raw_os_error());
    R::FAILED
}

pub fn reply<R: Returned>(outcome: Result<R>) -> R {
    outcome.unwrap_or_else(fail)
}

/// Runs the shim's own logic, so that a panic in it is an error and never reaches the program.
/// No callback may run inside: it can unwind too, and must not be caught.
#[inline]
pub fn contained<T>(logic: impl FnOnce() -> Result<T>) -> Result<T> {
    lpak::uncancelled(|| catch_unwind(AssertUnwindSafe(logic))).unwrap_or(Err(Errno::IO))
}

/// A program may ignore errno, so what is wrong with a pack is also said on stderr.
#[cold]
pub fn of_reader(cause: lpak_reader::Error) -> Errno {
    match (cause.raw_os_error(), cause.kind()) {
        (Some(code), _) => Errno::from_raw_os_error(code),
        (_, ErrorKind::NotFound) => Errno::NOENT,
        (_, ErrorKind::IsADirectory) => Errno::ISDIR,
        (_, ErrorKind::NotADirectory) => Errno::NOTDIR,
        (_, ErrorKind::ReadOnly) => Errno::ROFS,
        (_, ErrorKind::InvalidName) => Errno::ACCESS,
        _ => {
            super::kernel::complain(format_args!("{cause}"));
            Errno::IO
        }
    }
}

pub fn of_io(cause: std::io::Error) -> Errno {
    of_reader(cause.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_io_error() {
        assert_eq!(contained::<()>(|| panic!("a fault in the shim")), Err(Errno::IO));
    }
}
