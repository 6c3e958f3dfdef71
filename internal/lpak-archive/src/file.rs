//! The handle to one file of an archive.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use lpak_format::{FormatError, LARGE_BLOB, PAGE, Reference};

#[cfg(feature = "zip")]
use crate::blob::streams::{self, Streams};
use crate::blob::{Blob, Extent, stored, whole};
#[cfg(feature = "zstd")]
use crate::blob::{cost, frames};
use crate::buffer::resize;
use crate::byte_source::ByteSource;
use crate::bytes::copy;
use crate::cache::Block;
use crate::checksum::Checksum;
use crate::codec::Codec;
use crate::names::FileId;
use crate::opened::{Cover, Opened};
use crate::{Bytes, Error, Result};

/// So much of a range that is to be mapped is in memory at once for its check.
const MAPPED_STEP: u64 = 4 << 20;

/// One file of an archive. Any number of threads can read it at once, and it keeps its archive alive.
///
/// Opening it reads and checks nothing of the file. Errors name the archive and the file.
pub struct ArchiveFile {
    /// The archive that has its name.
    archive: Arc<Opened>,
    id: FileId,
    /// For a copy, the pack beneath that has its bytes.
    original: Option<Arc<Opened>>,
    extent: Extent,
    /// Never waited for. A thread that finds it busy goes through the cache.
    cursor: Mutex<Cursor>,
    #[cfg(feature = "zip")]
    streams: Streams,
}

/// Where the last read ended.
#[derive(Default)]
struct Cursor {
    position: u64,
    block: Option<Arc<Block>>,
}

impl ArchiveFile {
    #[inline]
    pub(crate) fn new(archive: &Arc<Opened>, id: FileId, blob: Blob<'_>) -> ArchiveFile {
        ArchiveFile {
            archive: archive.clone(),
            id,
            original: blob.is_beneath.then(|| blob.archive.clone()),
            extent: blob.extent,
            cursor: Mutex::default(),
            #[cfg(feature = "zip")]
            streams: Streams::default(),
        }
    }

    #[inline]
    fn blob(&self) -> Blob<'_> {
        let archive = self.original.as_ref().unwrap_or(&self.archive);
        Blob { archive, extent: self.extent, is_beneath: self.original.is_some() }
    }

    #[cold]
    fn blame(&self, cause: Error) -> Error {
        let cause = self.blob().blame(cause);
        // An archive that has been overwritten has no names left.
        self.archive.blame(match self.archive.names.name_of(self.id) {
            Ok(name) => cause.within(name),
            Err(_) => cause,
        })
    }

    /// In bytes, after any decoding.
    #[inline]
    pub fn size(&self) -> u64 {
        self.extent.size
    }

    /// `None` if its archive keeps none.
    pub fn checksum(&self) -> Option<Checksum> {
        self.extent.checksum
    }

    /// Whether the two are the same file of the same opened archive.
    pub fn is_same(&self, other: &ArchiveFile) -> bool {
        Arc::ptr_eq(&self.archive, &other.archive) && self.id == other.id
    }

    /// Whether its bytes lie in memory as they are, so that reading it decodes and allocates nothing.
    #[inline]
    pub fn can_be_borrowed(&self) -> bool {
        self.blob().is_in_place()
    }

    /// About the most bytes of it that are decoded to read from a new place, once it has been read that far.
    pub fn seek_cost(&self) -> u64 {
        match self.extent.codec {
            Codec::Stored => 0,
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. } => frames.frame_size().min(self.size()),
            #[cfg(feature = "zip")]
            Codec::Stream(crate::codec::Method::Deflate) => streams::spacing(self.size()).min(self.size()),
            #[cfg(feature = "zip-codecs")]
            Codec::Stream(_) => self.size(),
        }
    }

    /// Fills `out` from `offset`, and returns how many bytes that was: fewer than fit only at the end of the file.
    #[inline]
    pub fn read_at(&self, out: &mut [u8], offset: u64) -> Result<usize> {
        let count = self.size().saturating_sub(offset).min(out.len() as u64) as usize;
        let (out, blob) = (&mut out[..count], self.blob());
        blob.expect(offset..offset.saturating_add(count as u64));
        let outcome = if offset == 0 && count as u64 == self.size() {
            whole::read_into(blob, out)
        } else if count == 0 {
            Ok(())
        } else if blob.is_in_place() {
            stored::read(&blob, out, offset)
        } else {
            self.read_in_blocks(&blob, out, offset)
        };
        outcome.map(|()| count).map_err(|cause| {
            // A program may ignore the failure, and must not find there what failed its check.
            out.fill(0);
            self.blame(cause)
        })
    }

    fn read_in_blocks(&self, blob: &Blob<'_>, mut out: &mut [u8], mut offset: u64) -> Result<()> {
        let (mut shared, mut own) = (self.cursor.try_lock().ok(), Cursor::default());
        let cursor = shared.as_deref_mut().unwrap_or(&mut own);
        let is_jump = offset != cursor.position;
        while !out.is_empty() {
            let held = cursor.block.as_ref().map_or(&[][..], |block| block.from(offset));
            let mut count = held.len().min(out.len());
            copy(&mut out[..count], &held[..count]);
            if count == 0 {
                count = read_directly(blob, out, offset)?;
            }
            if count == 0 {
                let buffer = cursor.block.take().and_then(Arc::into_inner).map(|unused| unused.bytes);
                cursor.block = Some(self.block(blob, offset, buffer.unwrap_or_default(), is_jump)?);
            }
            (out, offset) = (&mut out[count..], offset + count as u64);
        }
        cursor.position = offset;
        if offset == self.size() {
            blob.archive.awaited_files.remove(blob.extent.id);
        }
        Ok(())
    }

    /// The block that holds `offset`. `buffer` is used if it has to be made.
    #[cfg_attr(not(any(feature = "zip", feature = "zstd")), expect(unused_variables))]
    fn block(&self, blob: &Blob<'_>, offset: u64, mut buffer: Vec<u8>, is_jump: bool) -> Result<Arc<Block>> {
        if blob.is_small() {
            resize(&mut buffer, self.size())?;
            whole::read_into(*blob, &mut buffer)?;
            return Ok(Arc::new(Block { start: 0, bytes: buffer }));
        }
        match self.extent.codec {
            Codec::Stored => {
                let Range { start, end } = stored::block_around(blob, offset);
                resize(&mut buffer, end - start)?;
                stored::read(blob, &mut buffer, start)?;
                Ok(Arc::new(Block { start, bytes: buffer }))
            }
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. } => frames::block(blob, &frames, frames.number_at(offset), buffer, is_jump),
            #[cfg(feature = "zip")]
            Codec::Stream(method) => self.streams.block(blob, method, offset, buffer, is_jump),
        }
    }

    /// How many frames it has. 0 unless it is compressed in a pack.
    pub fn frame_count(&self) -> u64 {
        match self.extent.codec {
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. } => frames.count(),
            _ => 0,
        }
    }

    /// Lets [`decode_ahead`](ArchiveFile::decode_ahead) work, until a reader begins to read it whole or comes to its end.
    pub fn await_reader(&self) {
        self.blob().archive.awaited_files.insert(self.extent.id);
    }

    /// Decodes one frame into the cache, if the file still awaits its reader. Returns how many bytes that was.
    #[cfg_attr(not(feature = "zstd"), expect(unused_variables))]
    pub fn decode_ahead(&self, number: u64) -> Result<usize> {
        match self.extent.codec {
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. }
                if number < frames.count() && self.blob().archive.awaited_files.contains(self.extent.id) =>
            {
                Ok(frames::block(&self.blob(), &frames, number, Vec::new(), true)?.bytes.len())
            }
            _ => Ok(0),
        }
    }

    /// For a file that has whole pages of a pack's private mapping to itself, with zeros after its end: all of its
    /// bytes, of which `range` has been checked. `None` for any other file.
    pub fn own_pages(&self, range: Range<u64>) -> Result<Option<Bytes>> {
        let blob = self.blob();
        let is_mapped_pack = blob.archive.layout.header().is_some() && blob.archive.source.is_mapped();
        let has_pages = is_mapped_pack && blob.is_in_place() && self.size() >= LARGE_BLOB;
        let Some(pack) = blob.archive.source.in_memory().filter(|_| has_pages) else { return Ok(None) };
        let check = || {
            let inside = range.start.min(self.size())..range.end.min(self.size());
            blob.expect(inside.clone());
            for offset in inside.clone().step_by(MAPPED_STEP as usize) {
                let Range { start, end } = stored::check(&blob, offset..inside.end.min(offset + MAPPED_STEP))?;
                pack.guarded(start as usize..end as usize, |_| Ok(()))?;
                // A program that maps a huge file may use little of it.
                if end - start == MAPPED_STEP {
                    blob.archive.source.part(start, MAPPED_STEP).release();
                }
            }
            if range.end <= self.size() {
                return Ok(());
            }
            let end = blob.range().end;
            blob.archive.source.with(end, end.next_multiple_of(PAGE) - end, |padding| {
                let is_zero = padding.iter().all(|byte| *byte == 0);
                if is_zero { Ok(()) } else { Err(FormatError::Damaged("padding is not zero").into()) }
            })
        };
        check().map_err(|cause| self.blame(cause))?;
        Ok(Some(pack.part(blob.range().start as usize..blob.range().end as usize)))
    }

    /// Calls `each` with every range that reading the file needs, and with the path and the bytes of the archive that
    /// it is in. For a delta, the older file's come after its own, since finding those takes the start of these.
    pub fn each_range(&self, mut each: impl FnMut(&Path, &ByteSource, Range<u64>)) -> Result<()> {
        let mut next = Some(self.blob());
        while let Some(blob) = next {
            let (archive, own) = (blob.archive, blob.range());
            let blocks = archive.blocks_for(if blob.is_small() { Cover::OwnChecksum } else { Cover::None });
            each(&archive.path, &archive.source, blocks.map_or(own.clone(), |blocks| blocks.around(&own)));
            if let Some(sums) = blocks.and_then(|blocks| blocks.sums_for(&own)) {
                each(&archive.path, &archive.source, sums);
            }
            next = blob.older().map_err(|cause| self.blame(cause))?;
        }
        Ok(())
    }

    /// Whether reading it cannot have to wait for a download. It does not wait itself.
    pub fn is_downloaded(&self) -> Result<bool> {
        let mut next = Some(self.blob());
        while let Some(blob) = next {
            if !blob.source().is_downloaded() {
                return Ok(false);
            }
            next = blob.older().map_err(|cause| self.blame(cause))?;
        }
        Ok(true)
    }

    /// How a delta patch names it. `None` unless it is in a version 2 pack.
    pub fn reference(&self) -> Option<Reference> {
        Some(Reference { pack: self.archive.id()?, position: self.id.0.into() })
    }

    /// If it is a delta, the file beneath that it is decoded from.
    pub fn older(&self) -> Result<Option<ArchiveFile>> {
        let older = self.blob().older().map_err(|cause| self.blame(cause))?;
        Ok(older.map(|blob| ArchiveFile::new(blob.archive, blob.extent.id, Blob { is_beneath: false, ..blob })))
    }

    /// About how many bytes are decoded, in all the packs that it needs, to read it straight through.
    #[cfg(feature = "zstd")]
    pub fn read_cost(&self) -> Result<u64> {
        cost::decoded_bytes(&self.blob()).map_err(|cause| self.blame(cause))
    }
}

/// The same file, with nothing decoded yet.
impl Clone for ArchiveFile {
    fn clone(&self) -> ArchiveFile {
        ArchiveFile::new(&self.archive, self.id, self.blob())
    }
}

/// Fills the start of `out` with no block in between, if it is large enough. Returns how many bytes that was.
fn read_directly(blob: &Blob<'_>, out: &mut [u8], offset: u64) -> Result<usize> {
    match blob.extent.codec {
        _ if blob.is_small() => Ok(0),
        Codec::Stored => {
            // It stops where a block ends, so that no block is read twice.
            let end = stored::block_around(blob, offset + out.len() as u64).start;
            let count = end.saturating_sub(offset) as usize;
            if count == 0 { Ok(0) } else { stored::read(blob, &mut out[..count], offset).map(|()| count) }
        }
        #[cfg(feature = "zstd")]
        Codec::Frames { frames, .. } => {
            let number = frames.number_at(offset);
            let part = frames.decoded(number);
            match out.get_mut(..(part.end - part.start) as usize).filter(|_| offset == part.start) {
                Some(room) => frames::decode_or_take(blob, &frames, number, Cover::None, room).map(|()| room.len()),
                None => Ok(0),
            }
        }
        #[cfg(feature = "zip")]
        Codec::Stream(_) => Ok(0),
    }
}
