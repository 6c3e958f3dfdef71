//! The shim: libc hooks that show lpak's tree to an unmodified program. It has no Rust API.
//!
//! `hooks` has one file for each libc family, and each hook is thin. `view` decides what a path means, `files` makes
//! descriptors, streams and listings, `children` starts other code, and `base` is what all of them stand on.
//!
//! A hook can be called from a signal handler, from a `vfork` child, during `fork` in another thread, and before the
//! constructor. So a hook takes a lock or calls `malloc` only where the function that it stands for does, and the
//! kernel is called directly, through rustix.

#![cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
#![allow(unsafe_code)]
// Unit tests would call the hooks themselves, so nothing is exported there.
#![cfg_attr(test, allow(dead_code))]

// Exports the C API over the same tree.
extern crate lpak;

#[macro_use]
mod base;
mod children;
mod files;
mod hooks;
mod view;
