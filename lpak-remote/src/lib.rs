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

mod catalogue;
mod client;
mod contents;
mod error;
mod hash;
mod local;
mod manifest;
mod metadata;
mod pace;
mod publish;
mod recipe;
mod remote;
mod session;
mod signature;
mod transfer;
pub mod unstable;

pub use client::{Client, Fetched};
pub use error::{Error, ErrorKind, Result};
/// For the types that a [`Remote`] returns.
pub use lpak_reader as reader;
/// For [`Extras::sign`].
pub use lpak_writer::SigningKey;
pub use publish::{Extras, Published, publish, publish_with};
pub use remote::Remote;
pub use transfer::{Deadlines, Planned, Progress, Way};
