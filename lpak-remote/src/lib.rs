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
#![cfg_attr(not(feature = "transfer"), allow(dead_code))]

mod catalogue;
#[cfg(feature = "transfer")]
mod client;
mod contents;
mod description;
mod error;
mod hash;
#[cfg(feature = "transfer")]
mod local;
mod manifest;
#[cfg(feature = "transfer")]
mod metadata;
#[cfg(feature = "transfer")]
mod pace;
#[cfg(feature = "transfer")]
mod publish;
#[cfg(feature = "transfer")]
mod recipe;
#[cfg(feature = "transfer")]
mod remote;
#[cfg(feature = "transfer")]
mod session;
mod signature;
#[cfg(feature = "transfer")]
mod transfer;
mod trust;
pub mod unstable;

#[cfg(feature = "transfer")]
pub use client::{Client, Fetched};
pub use error::{Error, ErrorKind, Result};
/// For the types that a [`Remote`] returns.
pub use lpak_reader as reader;
/// For [`Extras::sign`].
#[cfg(feature = "transfer")]
pub use lpak_writer::SigningKey;
#[cfg(feature = "transfer")]
pub use publish::{Extras, Published, publish, publish_with};
#[cfg(feature = "transfer")]
pub use remote::Remote;
#[cfg(feature = "transfer")]
pub use transfer::{Deadlines, Planned, Progress, Way};
