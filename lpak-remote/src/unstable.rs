//! What the `lpak` command, `lpak-web` and the fuzzers build on. **It may change in any release.**

#[cfg(not(target_arch = "wasm32"))]
use std::path::Path;

use crate::Result;
use crate::catalogue::Catalogue;
use crate::contents::NameIndex;

pub use crate::description::{Described, Description, admit, index_fingerprint};
use crate::manifest::Manifest;
#[cfg(not(target_arch = "wasm32"))]
use crate::{pace::Pace, transfer::Site};

/// `url` itself, if a [`Client`](crate::Client) would take it.
#[cfg(not(target_arch = "wasm32"))]
pub fn check_url(url: &str) -> Result<String> {
    Site::new(url).map(|_| url.into())
}

/// Reads published metadata as a client would, and counts its files.
pub fn count_files(manifest: &[u8], index: &[u8]) -> Result<usize> {
    let manifest = Manifest::parse(manifest)?;
    let catalogue = Catalogue::new(&manifest, &NameIndex::parse(index)?.archives)?;
    catalogue.with_needs(manifest.archives.iter().map(|archive| archive.name.clone()), &mut |_| {});
    Ok(catalogue.names.files("")?.len())
}

/// Rebuilds a pack of `size` bytes, from a recipe that needs no base, with `scratch` as a folder to work in.
#[cfg(not(target_arch = "wasm32"))]
pub fn follow_recipe(recipe: &Path, size: u64, scratch: &Path, out: &mut Vec<u8>) -> Result<()> {
    crate::recipe::follow(recipe, None, size, scratch, &Pace::default(), &mut |bytes| {
        out.extend_from_slice(bytes);
        Ok(())
    })
}
