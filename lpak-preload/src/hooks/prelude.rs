//! What most hooks use.

pub use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

pub use libc::{AT_FDCWD, mode_t};
pub use lpak_hook::hook;
pub use lpak_reader::unstable::trace::Operation;
pub use lpak_reader::unstable::view::{Place, What};

pub use crate::base::c_path::CPath;
pub use crate::base::errno::{self, Errno, Result, contained, fail, of_reader, reply};
pub use crate::base::machine::{Arguments, version};
pub use crate::base::{bypass, kernel, old_glibc};
pub use crate::files::{served, status};
pub use crate::paths::answer::{Answer, on_disk};
pub use crate::routing::Request;
pub(crate) use crate::{start, state};

unsafe extern "C" {
    /// How a fortified call ends the program when a buffer is too small.
    pub safe fn __chk_fail() -> !;
}

/// Makes `fd` real, then makes the real call.
#[inline]
pub fn promoted<R: errno::Returned>(fd: c_int, real: impl FnOnce() -> R) -> R {
    served::promote(fd).map_or_else(fail, |()| real())
}
