//! Where a file's bytes lie, in its own archive or in a pack beneath.

use std::ops::Range;
use std::sync::Arc;

use lpak_format::{COPY, FormatError, Reference};

use crate::byte_source::ByteSource;
use crate::cache::BlockKey;
use crate::checksum::Checksum;
use crate::codec::Codec;
use crate::mapping::Urgency;
use crate::names::FileId;
use crate::opened::Opened;
use crate::{Error, Result};

/// A file of up to this size is read and checked whole, however little of it is asked for.
const SMALL_FILE: u64 = 256 << 10;
/// So much after a read is downloaded with it, if it is not here, so that music and video do not wait at each block.
const READ_AHEAD: u64 = 1 << 20;
const NO_SUCH_FILE: FormatError = FormatError::Damaged("it refers to a file that the packs beneath it lack");

/// What an archive says of a blob. It lies inside the archive; the rest is not believed until the bytes bear it out.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) id: FileId,
    pub(crate) offset: u64,
    pub(crate) stored_size: u64,
    pub(crate) codec: Codec,
    pub(crate) size: u64,
    pub(crate) checksum: Option<Checksum>,
}

#[derive(Clone, Copy)]
pub(crate) struct Blob<'a> {
    pub(crate) archive: &'a Arc<Opened>,
    pub(crate) extent: Extent,
    /// Whether a patch led to it.
    pub(crate) is_beneath: bool,
}

impl<'a> Blob<'a> {
    /// For a copy, that of its original.
    #[inline]
    pub(crate) fn of(archive: &'a Arc<Opened>, id: FileId) -> Result<Blob<'a>> {
        let entry = archive.names.entry(id)?;
        let (size, checksum) = (entry.size.get(), archive.layout.checksum_of(&entry));
        if archive.layout.header().is_some() && entry.base_number().is_some() {
            archive.bases()?;
            if entry.codec == COPY {
                let original = Blob::referred_to(archive, archive.reference_of(&entry)?)?;
                let is_alike = (original.extent.size, original.extent.checksum) == (size, checksum);
                return if is_alike { Ok(original) } else { Err(NO_SUCH_FILE.into()) };
            }
        }
        let (offset, codec) = archive.layout.locate(&archive.source, &entry)?;
        let extent = Extent { id, offset, stored_size: entry.stored_size.get(), codec, size, checksum };
        Ok(Blob { archive, extent, is_beneath: false })
    }

    /// The blob in a pack beneath `patch`.
    pub(crate) fn referred_to(patch: &'a Opened, reference: Reference) -> Result<Blob<'a>> {
        let pack = patch.bases()?.iter().find(|pack| pack.id() == Some(reference.pack)).ok_or(NO_SUCH_FILE)?;
        let id = FileId(reference.position.get());
        let blob = match pack.layout.header() {
            Some(header) if id.0 == Reference::HEAD => {
                let size = header.blobs_offset.get();
                let extent = Extent { id, offset: 0, stored_size: size, codec: Codec::Stored, size, checksum: None };
                Blob { archive: pack, extent, is_beneath: true }
            }
            _ => Blob::of(pack, id).map_err(|cause| pack.blame(cause))?,
        };
        Ok(Blob { is_beneath: true, ..blob })
    }

    /// For a delta, the older file that its first frame refers to. lpak makes all of its frames refer to that one.
    #[cfg(feature = "zstd")]
    pub(crate) fn older(&self) -> Result<Option<Blob<'a>>> {
        let Codec::Frames { kind: crate::codec::FrameKind::Delta, .. } = self.extent.codec else { return Ok(None) };
        let reference = self.archive.glance_at_reference(&self.archive.names.entry(self.extent.id)?)?;
        Blob::referred_to(self.archive, reference).map(Some)
    }

    #[cfg(not(feature = "zstd"))]
    pub(crate) fn older(&self) -> Result<Option<Blob<'a>>> {
        Ok(None)
    }

    /// Where it lies in the archive.
    #[inline]
    pub(crate) fn range(&self) -> Range<u64> {
        self.extent.offset..self.extent.offset + self.extent.stored_size
    }

    /// Call before this range of its file is read. If its pack is still being downloaded, that is then asked for in one
    /// go, with what follows it.
    #[inline]
    pub(crate) fn expect(&self, wanted: Range<u64>) {
        let Some((partial, archive)) = self.archive.source.in_partial() else { return };
        let Extent { offset, stored_size, size, .. } = self.extent;
        // Where a frame lies is known only from the seek table, which may not be here either. So this is a guess.
        let place = |at: u64| (u128::from(at.min(size)) * u128::from(stored_size) / u128::from(size.max(1))) as u64;
        let (start, end) = match self.is_small() {
            true => (0, stored_size),
            false => (place(wanted.start), stored_size.min(place(wanted.end) + READ_AHEAD)),
        };
        let base = archive.start + offset;
        partial.table.request(&(base + start..base + end), Urgency::ReadAhead);
    }

    /// Its bytes, unchecked.
    pub(crate) fn source(&self) -> ByteSource {
        self.archive.source.part(self.extent.offset, self.extent.stored_size)
    }

    #[inline]
    pub(crate) fn is_small(&self) -> bool {
        match self.extent.codec {
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. } if frames.count() == 1 => true,
            _ => self.extent.size <= SMALL_FILE,
        }
    }

    /// Whether its file lies in memory as it is.
    #[inline]
    pub(crate) fn is_in_place(&self) -> bool {
        self.extent.codec == Codec::Stored && self.archive.source.in_memory().is_some()
    }

    /// The checksum that the whole file must be checked against, if any.
    #[inline]
    pub(crate) fn checksum_to_check(&self) -> Option<Checksum> {
        self.extent.checksum.filter(|_| self.archive.checks_files())
    }

    /// The same, unless it has passed already.
    #[inline]
    pub(crate) fn checksum_left_to_check(&self) -> Option<Checksum> {
        self.checksum_to_check().filter(|_| !self.archive.passed_files.contains(self.extent.id))
    }

    pub(crate) fn key(&self, start: u64) -> BlockKey {
        BlockKey { archive: self.archive.number, file: self.extent.id.0, start }
    }

    /// Names the pack beneath, since it is that file, and not the patch, that must be replaced.
    #[cold]
    pub(crate) fn blame(&self, cause: impl Into<Error>) -> Error {
        if self.is_beneath { self.archive.blame(cause) } else { cause.into() }
    }
}
