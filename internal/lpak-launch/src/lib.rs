//! How `lpak run` and a bundle's launcher tell the shim what to mount, and how the shim tells its children.
//!
//! **Unstable.** This crate serves lpak's other crates, and may change in any release.

#![warn(missing_docs)]

#[cfg(target_os = "linux")]
mod any_loader;
#[cfg(target_os = "linux")]
mod beginning;
#[cfg(target_os = "linux")]
pub mod helper;
#[cfg(target_os = "linux")]
mod launch;
mod obstacle;
#[cfg(target_os = "linux")]
mod preload;

#[cfg(target_os = "linux")]
pub use any_loader::{entry_for_any_loader, shim_behind_entry};
#[cfg(target_os = "linux")]
pub use launch::{HELD_VARIABLE, Launch, Launched, PROGRAM_IN_MEMORY, Set, TREE_VARIABLE};
pub use obstacle::{Obstacle, interpreter_of};
#[cfg(target_os = "linux")]
pub use preload::preload_spelling;
