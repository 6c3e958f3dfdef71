//! Tells the kinds of archive apart. Version 2 packs carry an index; the others get one when they are opened.

use lpak_format::{FormatError, Header, Index, OwnedIndex, v1};

use crate::source::{foreign, pak};
use crate::{Bytes, Result};

pub(super) enum Layout {
    Version2(Header),
    Version1,
    Pak,
    #[cfg(feature = "zip")]
    Zip {
        checksum: u32,
    },
}

pub(super) enum IndexOwner {
    Pack(Header, Bytes),
    Built(OwnedIndex),
}

self_cell::self_cell! {
    /// Its sections are located once, not on every lookup.
    pub(super) struct HeldIndex {
        owner: IndexOwner,
        #[covariant]
        dependent: Index,
    }
}

/// For a zip, `bytes` is narrowed to the zip itself.
pub(super) fn read(bytes: &mut Bytes, warnings: &mut Vec<String>) -> Result<(Layout, HeldIndex)> {
    let (layout, owner) = match lpak_format::version_of(bytes) {
        Some(1) => (Layout::Version1, IndexOwner::Built(foreign::index_of(v1::parse(bytes)?, warnings)?)),
        Some(_) => {
            whole_pack(bytes).map(|header| (Layout::Version2(header), IndexOwner::Pack(header, bytes.clone())))?
        }
        None if bytes.starts_with(pak::MAGIC) => {
            (Layout::Pak, IndexOwner::Built(foreign::index_of(pak::parse(bytes)?, warnings)?))
        }
        None => zip(bytes, warnings)?,
    };
    let index = HeldIndex::try_new(owner, |owner| match owner {
        IndexOwner::Pack(header, bytes) => header.index(bytes),
        IndexOwner::Built(index) => Ok(index.view()),
    });
    Ok((layout, index?))
}

fn whole_pack(bytes: &[u8]) -> Result<Header, FormatError> {
    let header = Header::parse(bytes)?;
    let (actual, expected) = (bytes.len() as u64, header.pack_size.get());
    if actual < expected { Err(FormatError::Truncated { actual, expected }) } else { Ok(header) }
}

#[cfg(feature = "zip")]
fn zip(bytes: &mut Bytes, warnings: &mut Vec<String>) -> Result<(Layout, IndexOwner)> {
    let (index, checksum) = crate::source::zip::parse(bytes, warnings)?;
    Ok((Layout::Zip { checksum }, IndexOwner::Built(index)))
}

#[cfg(not(feature = "zip"))]
fn zip(_: &mut Bytes, _: &mut Vec<String>) -> Result<(Layout, IndexOwner)> {
    let message = "not an .lpak or a PAK, and this build reads no zips (feature \"zip\" is off)";
    Err(crate::error::error(crate::ErrorKind::Unsupported, message))
}
