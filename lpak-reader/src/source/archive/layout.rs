//! Tells the kinds of archive apart. Version 2 packs carry an index; the others get one when they are opened.

use lpak_format::{FormatError, HEADER_SIZE, Header, Index, OwnedIndex, v1};

use crate::byte_source::ByteSource;
use crate::error::error;
use crate::source::foreign::Intake;
use crate::source::table::TableFormat;
use crate::source::{descent, grp, pak, wad};
use crate::{Bytes, Error, ErrorKind, Result};

const TABLE_FORMATS: [TableFormat; 6] =
    [pak::FORMAT, grp::FORMAT, descent::HOG, descent::HOG2, descent::MVL, wad::FORMAT];

pub(super) enum Layout {
    Version2(Header),
    Version1,
    /// Stored files with no checksums, in the format of this name.
    Table(&'static str),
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
pub(super) fn read(bytes: &mut ByteSource, intake: &mut Intake) -> Result<(Layout, HeldIndex)> {
    let start = bytes.get(0, HEADER_SIZE as u64)?;
    let (layout, owner) = match lpak_format::version_of(&start) {
        Some(1) => {
            let head = bytes.get(0, v1::index_size(&start)?.max(start.len() as u64))?;
            (Layout::Version1, IndexOwner::Built(intake.index_of(v1::parse(&head, bytes.size())?)?))
        }
        Some(_) => {
            let header = Header::parse(&start)?;
            if header.is_compressed() && cfg!(not(feature = "zstd")) {
                return Err(no_zstd());
            }
            let (actual, expected) = (bytes.size(), header.pack_size.get());
            if actual < expected {
                return Err(FormatError::Truncated { actual, expected }.into());
            }
            (Layout::Version2(header), IndexOwner::Pack(header, bytes.part(0, header.blobs_offset.get()).load()?))
        }
        None => match table_format(&start) {
            Some(format) => (Layout::Table(format.name), IndexOwner::Built((format.index_of)(bytes, intake)?)),
            None => zip(bytes, intake)?,
        },
    };
    let index = HeldIndex::try_new(owner, |owner| match owner {
        IndexOwner::Pack(header, bytes) => header.index(bytes),
        IndexOwner::Built(index) => Ok(index.view()),
    });
    Ok((layout, index?))
}

fn table_format(start: &[u8]) -> Option<TableFormat> {
    TABLE_FORMATS.into_iter().find(|format| format.signatures.iter().any(|signature| start.starts_with(signature)))
}

#[cfg(feature = "zip")]
fn zip(bytes: &mut ByteSource, intake: &mut Intake) -> Result<(Layout, IndexOwner)> {
    let (index, checksum) = crate::source::zip::parse(bytes, intake)?;
    Ok((Layout::Zip { checksum }, IndexOwner::Built(index)))
}

#[cfg(not(feature = "zip"))]
fn zip(bytes: &mut ByteSource, _: &mut Intake) -> Result<(Layout, IndexOwner)> {
    crate::source::other_kinds::refuse_holders(bytes)?;
    crate::source::other_kinds::refuse_others(bytes)?;
    let message = "not an .lpak or a game's table of files, and this build reads no zips (feature \"zip\" is off)";
    Err(error(ErrorKind::Unsupported, message))
}

pub(super) fn no_zstd() -> Error {
    error(ErrorKind::Unsupported, "it is compressed, and this build reads only stored packs (feature \"zstd\" is off)")
}
