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

mod catalogue;
mod client;
mod contents;
mod error;
mod hash;
mod local;
mod manifest;
mod publish;
mod remote;
mod session;
mod transfer;

pub use client::{Client, Fetched};
pub use error::{Error, ErrorKind, Result};
/// For the types that a [`Remote`] returns.
pub use lpak_reader as reader;
pub use publish::{Published, publish};
pub use remote::Remote;
pub use transfer::{Deadlines, Progress};

/// For lpak's own crates. Not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub fn check_url(url: &str) -> crate::Result<String> {
        crate::transfer::Site::new(url).map(|_| url.into())
    }

    /// Reads published metadata as a client would, and counts its files.
    pub fn count_files(manifest: &[u8], index: &[u8]) -> crate::Result<usize> {
        let manifest = crate::manifest::Manifest::parse(manifest)?;
        let catalogue =
            crate::catalogue::Catalogue::new(&manifest, &crate::contents::NameIndex::parse(index)?.archives)?;
        catalogue.with_needs(manifest.archives.iter().map(|archive| archive.name.clone()), &mut |_| {});
        Ok(catalogue.names.files("")?.len())
    }
}
