//! The launcher: the program that a player starts, in a bundle's folder or at the front of a game in one file.
//!
//! **Unstable.** This crate serves the `lpak` command, and may change in any release.

#![warn(missing_docs)]

#[cfg(any(target_os = "linux", windows))]
mod environment;
#[cfg(any(target_os = "linux", windows))]
mod failure;
#[cfg(any(target_os = "linux", windows))]
mod inspecting;
#[cfg(any(target_os = "linux", windows))]
mod install;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "linux", windows))]
mod playing;
mod settings;
#[cfg(any(target_os = "linux", windows))]
mod telling;
#[cfg(target_os = "linux")]
mod unpacking;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(any(target_os = "linux", windows))]
pub use playing::main;
pub use settings::{LIBRARY_FOLDER_IN_PACK, SETTINGS_FILE, SHIM_FILE, Settings, Way, checksum, stored_name};
#[cfg(windows)]
use windows as system;
