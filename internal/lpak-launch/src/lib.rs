//! How `lpak run` tells the shim what to mount, and how the shim tells its children.
//!
//! **Unstable.** This crate serves lpak's other crates, and may change in any release.

#![cfg(target_os = "linux")]
#![warn(missing_docs)]

mod any_loader;
mod beginning;
mod launch;
mod obstacle;
mod own_game;
mod preload;

pub use any_loader::{entry_for_any_loader, shim_behind_entry};
pub use launch::{Launch, Launched, Set, TREE_VARIABLE};
pub use obstacle::Obstacle;
pub use own_game::OwnGame;
pub use preload::preload_spelling;
