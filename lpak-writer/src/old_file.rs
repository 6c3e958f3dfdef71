//! The older file that a delta is coded against, and the part of it that suits each frame.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use lpak_format::{MAX_PART_IN_FRAMES, Reference};

use crate::anchors::{REACH, each_anchor};

pub(crate) const DELTA_FRAME_SIZE_LOG: u8 = 21;
const FRAME_SIZE: u64 = 1 << DELTA_FRAME_SIZE_LOG;
const MAX_PART: u64 = MAX_PART_IN_FRAMES * FRAME_SIZE;
const MAX_ANCHORS: u64 = 1 << 17;

type ReadAt = Box<dyn Fn(&mut [u8], u64) -> io::Result<usize> + Send + Sync>;

/// A file in a pack beneath the one that is being written.
pub struct OldFile {
    pub(crate) reference: Reference,
    pub(crate) base_number: u16,
    size: u64,
    read_at: ReadAt,
    /// Offsets, by hash. Found only for a large file that has changed in more than one place.
    anchors: OnceLock<HashMap<u64, u64>>,
}

/// What a frame can take from the old file.
pub(crate) enum Source {
    /// Exactly its bytes lie here.
    Copy(u64),
    Similar(u64, Vec<u8>),
}

impl OldFile {
    /// `read_at` fills its buffer, unless the file ends first.
    #[cfg(feature = "patch")]
    pub(crate) fn new(reference: Reference, base_number: u16, size: u64, read_at: ReadAt) -> OldFile {
        OldFile { reference, base_number, size, read_at, anchors: OnceLock::new() }
    }

    /// Whether it is a pack's header and index, and takes several frames.
    pub(crate) fn is_large_index(&self) -> bool {
        self.reference.position.get() == Reference::HEAD && self.size > FRAME_SIZE
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.size).saturating_sub(range.start) as usize];
        let count = (self.read_at)(&mut bytes, range.start)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    fn holds_at(&self, offset: u64, bytes: &[u8]) -> io::Result<bool> {
        // Most guesses are wrong from the start.
        for part in [&bytes[..bytes.len().min(64)], bytes] {
            if self.read(offset..offset + part.len() as u64)? != part {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// For the frame at `offset` of a file of `new_size` bytes.
    pub(crate) fn source_for(&self, frame: &[u8], offset: u64, new_size: u64) -> io::Result<Source> {
        let from_end = (offset + self.size).checked_sub(new_size);
        for guess in [Some(offset), from_end].into_iter().flatten() {
            if self.holds_at(guess, frame)? {
                return Ok(Source::Copy(guess));
            }
        }
        if self.size <= MAX_PART {
            return Ok(Source::Similar(0, self.read(0..self.size)?));
        }
        let likeliest = self.likeliest_offset(frame)?.unwrap_or(offset);
        if self.holds_at(likeliest, frame)? {
            return Ok(Source::Copy(likeliest));
        }
        let start = likeliest.saturating_sub((MAX_PART - FRAME_SIZE) / 2).min(self.size - MAX_PART);
        Ok(Source::Similar(start, self.read(start..start + MAX_PART)?))
    }

    fn spacing(&self) -> u64 {
        (self.size / MAX_ANCHORS).clamp(4096, FRAME_SIZE / 8)
    }

    /// The median of where each of its anchors says that the frame started.
    fn likeliest_offset(&self, frame: &[u8]) -> io::Result<Option<u64>> {
        let mut failure = None;
        let anchors = self.anchors.get_or_init(|| {
            self.find_anchors().unwrap_or_else(|cause| {
                failure = Some(cause);
                HashMap::new()
            })
        });
        failure.map_or(Ok(()), Err)?;
        let mut votes = Vec::new();
        each_anchor(frame, self.spacing(), |at, hash| {
            votes.extend(anchors.get(&hash).map(|old| old.saturating_sub(at as u64)))
        });
        votes.sort_unstable();
        Ok(votes.get(votes.len() / 2).copied())
    }

    fn find_anchors(&self) -> io::Result<HashMap<u64, u64>> {
        let mut anchors = HashMap::new();
        for start in (0..self.size).step_by(MAX_PART as usize - REACH) {
            each_anchor(&self.read(start..start + MAX_PART)?, self.spacing(), |at, hash| {
                anchors.entry(hash).or_insert(start + at as u64);
            });
        }
        Ok(anchors)
    }
}
