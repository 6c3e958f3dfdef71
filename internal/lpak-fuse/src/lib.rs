//! Shows the view through FUSE, to any program at all.
//!
//! **Unstable.** This crate serves the `lpak` command, and may change in any release.
//!
//! The server reads real files by their paths, so it must not see its own mount. Either the mount is in a namespace that
//! only the program has ([`enter`]), or the server goes round it, through descriptors that it opened first
//! ([`SharedMount`], which `enter` falls back on).

#![cfg(target_os = "linux")]
#![warn(missing_docs)]

mod callers;
mod changing;
mod entering;
mod errors;
mod handles;
mod held;
mod locks;
mod namespace;
mod nodes;
mod pins;
mod reading;
mod requests;
mod server;
mod shared;
mod status;

pub use entering::{Entered, enter};
pub use shared::SharedMount;
