//! The shim: libc hooks that show lpak's tree to an unmodified program. It has no Rust API.
//!
//! Each module uses only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | `base` | the allocator, errno, direct system calls, and all that is particular to the processor |
//! | `stand_ins` | what the kernel is given in place of a folder, file or library that it does not have |
//! | `bundled`, `inheritance`, `state` | what a bundled program is called, what children are told, and the view as it is now |
//! | `paths` | from a path as a program spells it to one that the view can look up |
//! | `files` | descriptors, streams, listings and status |
//! | `start` | the constructor |
//! | `routing` | the one way in which a call that takes a path is handled |
//! | `children` | starting programs, and loading libraries and catalogues |
//! | `hooks` | the exported functions, one file for each libc family |
//!
//! A hook can be called from a signal handler, from a `vfork` child, during `fork` in another thread, and before the
//! constructor. So a hook takes a lock or calls `malloc` only where the function that it stands for does, and the
//! kernel is called directly, through rustix. The view uses `std::fs`, so it runs inside a `bypass`.

#![cfg(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]
#![allow(unsafe_code)]
// Unit tests would call the hooks themselves, so nothing is exported there.
#![cfg_attr(test, allow(dead_code))]

#[macro_use]
mod base;
mod bundled;
mod children;
mod files;
mod hooks;
mod inheritance;
mod paths;
mod routing;
mod stand_ins;
mod start;
mod state;
