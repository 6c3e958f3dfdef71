//! Frames that are coded against a part of an older file.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use lpak_format::{DeltaStart, FormatError, MAX_PART_IN_FRAMES, Reference};

use super::blob::{Bases, Blob, Codec};
use super::decoder::{Decoder, Window, copy_start, fill};
use super::frame;
use crate::Result;

const WRONG_BASE: FormatError = FormatError::Damaged("its bytes are not those that the delta was made from");
/// All that the range of one frame can touch, and one more.
const KEPT_BLOCKS: usize = MAX_PART_IN_FRAMES as usize + 2;

pub(super) struct Delta {
    bases: Option<Arc<dyn Bases>>,
    /// Gives a decoder for the old file, which may be a delta in its turn.
    start: fn(&Blob) -> Box<dyn Decoder>,
    old: Option<Old>,
}

/// The old file, decoded in blocks of the delta's frame size.
struct Old {
    reference: Reference,
    blob: Blob,
    decoder: Box<dyn Decoder>,
    block_size: u64,
    /// The blocks that were used last, the latest first. The ranges of neighbouring frames overlap, and one may start
    /// before the last. If that meant decoding again, each patch of a chain would multiply the work.
    kept: VecDeque<Window>,
}

impl Old {
    /// The bytes from `offset`, which is inside the file, to the end of its block.
    fn block_from(&mut self, offset: u64) -> Result<&[u8]> {
        let position = self.kept.iter().position(|block| !block.from(offset).is_empty());
        let block = match position.and_then(|position| self.kept.remove(position)) {
            Some(block) => block,
            None => self.decode_block(offset - offset % self.block_size)?,
        };
        self.kept.push_front(block);
        Ok(self.kept[0].from(offset))
    }

    fn decode_block(&mut self, start: u64) -> Result<Window> {
        let mut bytes = self.kept.remove(KEPT_BLOCKS - 1).unwrap_or_default().bytes;
        bytes.resize(self.block_size.min(self.blob.size - start) as usize, 0);
        if fill(&mut *self.decoder, &mut bytes, start)? < bytes.len() {
            return Err(self.blob.blame(WRONG_BASE));
        }
        Ok(Window { start, bytes })
    }

    fn range(&mut self, offset: u64, size: usize) -> Result<Cow<'_, [u8]>> {
        if offset.checked_add(size as u64).is_none_or(|end| end > self.blob.size) {
            return Err(FormatError::Damaged("a frame refers to bytes that the old file lacks").into());
        }
        if size == 0 || self.blob.codec == Codec::Stored {
            return self.blob.bytes.get(offset, size as u64);
        }
        if offset % self.block_size + size as u64 <= self.block_size {
            return Ok(self.block_from(offset)?[..size].into());
        }
        let mut joined = Vec::with_capacity(size);
        while joined.len() < size {
            let bytes = self.block_from(offset + joined.len() as u64)?;
            joined.extend_from_slice(&bytes[..bytes.len().min(size - joined.len())]);
        }
        Ok(joined.into())
    }
}

impl Delta {
    pub(super) fn new(bases: Option<Arc<dyn Bases>>, start: fn(&Blob) -> Box<dyn Decoder>) -> Delta {
        Delta { bases, start, old: None }
    }

    fn old(&mut self, reference: Reference, block_size: u64) -> Result<&mut Old> {
        let old = match self.old.take().filter(|old| old.reference == reference) {
            Some(old) => old,
            None => {
                let blob = self.bases.as_ref().ok_or(WRONG_BASE)?.blob(reference)?;
                Old { reference, decoder: (self.start)(&blob), blob, block_size, kept: VecDeque::new() }
            }
        };
        Ok(self.old.insert(old))
    }

    pub(super) fn decode(&mut self, frame: &[u8], frame_size: u64, out: &mut [u8]) -> Result<()> {
        let (start, coded) = DeltaStart::parse(frame, frame_size)?;
        let (old, offset) = (self.old(start.old, frame_size)?, start.old_offset.get());
        if coded.is_empty() {
            copy_start(&old.range(offset, out.len())?, out);
        } else {
            frame::decode_after(&old.range(offset, start.old_size.get() as usize)?, coded, out)?;
        }
        if start.crc == crc32fast::hash(out) { Ok(()) } else { Err(old.blob.blame(WRONG_BASE)) }
    }
}
