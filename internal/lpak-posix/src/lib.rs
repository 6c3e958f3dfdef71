//! What the C API, the shim and the mount share of POSIX.
//!
//! **Unstable.** This crate serves lpak's other crates, and may change in any release.

#![warn(missing_docs)]

mod errno;
mod open_mode;

pub use errno::errno_of;
pub use open_mode::{change_of, flags_of, writes};
