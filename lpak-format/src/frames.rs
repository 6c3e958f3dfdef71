//! Where the frames of a compressed blob lie.

use core::ops::{Range, RangeInclusive};

use crate::error::require;
use crate::{Entry, FormatError};

/// The sizes that a frame may decode to, as powers of two.
const SIZE_LOGS: RangeInclusive<u8> = 12..=22;
const CHECKSUM_SIZE: usize = 4;
const START_SIZE: u64 = 8;

/// The shape of one compressed blob: frames, each with its checksum, then where each but the first starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frames {
    size_log: u8,
    size: u64,
    table_offset: u64,
}

impl Frames {
    pub fn of(entry: &Entry) -> Result<Frames, FormatError> {
        let (size_log, size) = (entry.reserved[0], entry.size.get());
        require(SIZE_LOGS.contains(&size_log) && size > 0, "a compressed entry has an illegal size")?;
        let table_size = ((size - 1) >> size_log) * START_SIZE;
        let table_offset = entry.stored_size.get().checked_sub(table_size);
        Ok(Frames { size_log, size, table_offset: table_offset.ok_or(BAD_TABLE)? })
    }

    /// The most that one frame decodes to.
    pub fn frame_size(&self) -> u64 {
        1 << self.size_log
    }

    pub fn count(&self) -> u64 {
        self.size.div_ceil(self.frame_size())
    }

    /// The number of the frame that holds this offset of the file.
    #[inline]
    pub fn number_at(&self, offset: u64) -> u64 {
        offset >> self.size_log
    }

    /// The part of the file that a frame decodes to.
    #[inline]
    pub fn decoded(&self, number: u64) -> Range<u64> {
        let start = number << self.size_log;
        start..start.saturating_add(1 << self.size_log).min(self.size)
    }

    /// The part of the blob that a frame and its checksum take. `read` gives the 8-byte number at an offset of the blob.
    pub fn stored<E: From<FormatError>>(
        &self,
        number: u64,
        read: impl Fn(u64) -> Result<u64, E>,
    ) -> Result<Range<u64>, E> {
        let is_last = self.decoded(number).end == self.size;
        let start = if number == 0 { 0 } else { read(self.table_offset + (number - 1) * START_SIZE)? };
        let end = if is_last { self.table_offset } else { read(self.table_offset + number * START_SIZE)? };
        if start >= end || end > self.table_offset || end - start > 2 << self.size_log {
            return Err(BAD_TABLE.into());
        }
        Ok(start..end)
    }
}

const BAD_TABLE: FormatError = FormatError::Damaged("its seek table is wrong");

/// What follows a frame. It depends on the frame's number, so that one in the wrong place is noticed too.
pub fn frame_checksum(number: u64, frame: &[u8]) -> [u8; CHECKSUM_SIZE] {
    (crc32fast::hash(frame) ^ number as u32).to_le_bytes()
}

/// The frame without its checksum, if that holds.
pub fn checked_frame(number: u64, stored: &[u8]) -> Result<&[u8], FormatError> {
    match stored.split_last_chunk() {
        Some((frame, checksum)) if *checksum == frame_checksum(number, frame) => Ok(frame),
        _ => Err(FormatError::Damaged("a frame's checksum is wrong")),
    }
}
