//! How results and failures cross into C.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use lpak::unstable::{errno as get, set_errno as set};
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
    lpak::unstable::uncancelled(|| catch_unwind(AssertUnwindSafe(logic))).unwrap_or(Err(Errno::IO))
}

/// A program may ignore errno, so what is wrong with a pack is also said on stderr.
#[cold]
pub fn of_reader(cause: lpak_reader::Error) -> Errno {
    lpak_posix::errno_of(&cause).map(Errno::from_raw_os_error).unwrap_or_else(|| {
        super::kernel::complain(format_args!("{cause}"));
        Errno::IO
    })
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
