//! The exported functions, one file for each libc family.
//!
//! Each is `unsafe` with the contract of the libc function of its name, and uses its arguments only as that one would.

mod attributes;
mod control;
mod fts;
mod ftw;
mod gettext;
mod io;
mod loader;
mod memory;
mod modify;
mod open;
mod paths;
mod prelude;
mod process;
mod readdir;
mod rename;
mod scan;
mod share;
mod signal;
mod socket;
mod stat;
mod stdio;
mod syscall;
mod temporary;
