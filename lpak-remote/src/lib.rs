//! Publishes a folder of archives on any static host, and downloads only what is needed.
//!
//! [`publish`] writes two JSON files beside the archives. A [`Client`] then either [fetches](Client::fetch) archives
//! into a folder, or [connects](Client::connect) and gets each one on first use:
//!
//! ```no_run
//! # fn main() -> Result<(), lpak_remote::Error> {
//! let remote = lpak_remote::Client::new("https://example.com/game/", "downloads").connect()?;
//! let map = remote.read("maps/dm1.bsp")?;
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(target_arch = "wasm32", allow(dead_code))]

mod catalogue;
#[cfg(not(target_arch = "wasm32"))]
mod client;
mod contents;
mod description;
mod error;
mod hash;
#[cfg(not(target_arch = "wasm32"))]
mod local;
mod manifest;
#[cfg(not(target_arch = "wasm32"))]
mod metadata;
#[cfg(not(target_arch = "wasm32"))]
mod pace;
#[cfg(not(target_arch = "wasm32"))]
mod publish;
#[cfg(not(target_arch = "wasm32"))]
mod recipe;
#[cfg(not(target_arch = "wasm32"))]
mod remote;
#[cfg(not(target_arch = "wasm32"))]
mod session;
mod signature;
#[cfg(not(target_arch = "wasm32"))]
mod transfer;
mod trust;
pub mod unstable;

#[cfg(not(target_arch = "wasm32"))]
pub use client::{Client, Fetched};
pub use error::{Error, ErrorKind, Result};
/// For the types that a [`Remote`] returns.
pub use lpak_reader as reader;
/// For [`Extras::sign`].
#[cfg(not(target_arch = "wasm32"))]
pub use lpak_writer::SigningKey;
#[cfg(not(target_arch = "wasm32"))]
pub use publish::{Extras, Published, publish, publish_with};
#[cfg(not(target_arch = "wasm32"))]
pub use remote::Remote;
#[cfg(not(target_arch = "wasm32"))]
pub use transfer::{Deadlines, Planned, Progress, Way};
