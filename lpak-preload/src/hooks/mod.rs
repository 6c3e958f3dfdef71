//! The exported functions, one file for each libc family.

mod attributes;
pub mod control;
mod fts;
mod ftw;
pub mod gettext;
pub mod io;
pub mod loader;
mod modify;
mod open;
mod paths;
mod process;
mod readdir;
mod scan;
mod share;
mod stat;
pub mod stdio;
mod syscall;

mod prelude {
    pub use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

    pub use libc::{AT_FDCWD, mode_t};

    pub use crate::base::errno::{self, Errno, Result, contained, fail, reply};
    pub use crate::base::hook::CPath;
    pub use crate::base::kernel;
    pub use crate::files::{served, status};
    pub use crate::view::route::{Answer, Operation, Request};
    pub use crate::view::spot::{Spot, What};
    pub use crate::view::start;

    unsafe extern "C" {
        /// How a fortified call ends the program when a buffer is too small.
        pub safe fn __chk_fail() -> !;
    }

    /// Makes `fd` real, then makes the real call.
    #[inline]
    pub fn promoted<R: errno::Returned>(fd: c_int, real: impl FnOnce() -> R) -> R {
        served::promote(fd).map_or_else(fail, |()| real())
    }
}
