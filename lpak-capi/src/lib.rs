//! liblpak. `include/lpak.h` is the contract of every function here: each trusts its pointers as far as that says.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod arguments;
mod cancellation;
mod drop_in;
mod errors;
mod file_stream;
mod reading;
mod trees;
mod writing;

/// For the shim.
#[doc(hidden)]
pub use cancellation::uncancelled;

lpak_reader::mount_before_main!();
