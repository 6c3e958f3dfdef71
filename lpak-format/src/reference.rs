//! How a delta patch refers to the files of the packs beneath it.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::error::require;
use crate::{FormatError, PackId};

/// How many delta patches may each refer to the one before.
pub const MAX_CHAIN: usize = 16;
/// How many times a frame's size the part of the old file may be.
pub const MAX_PART_IN_FRAMES: u64 = 4;
const CUT_SHORT: FormatError = FormatError::Damaged("its reference is cut short");

/// One file of another pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Reference {
    pub pack: PackId,
    pub position: U32,
}

impl Reference {
    /// In place of a position: the pack's own bytes, up to its blobs.
    pub const HEAD: u32 = u32::MAX;

    /// Reads the one at the start of a blob or a frame.
    pub fn parse(bytes: &[u8]) -> Result<Reference, FormatError> {
        Reference::read_from_prefix(bytes).map(|(reference, _)| reference).map_err(|_| CUT_SHORT)
    }

    pub fn bytes(&self) -> &[u8] {
        self.as_bytes()
    }
}

/// What a delta's frame starts with. Then comes zstd with the old part as its prefix, or nothing for an exact copy.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct DeltaStart {
    pub old: Reference,
    pub old_offset: U64,
    pub old_size: U32,
    /// Of what the frame decodes to. It is what shows a damaged base.
    pub crc: U32,
}

impl DeltaStart {
    /// Splits a frame of a blob whose frames decode to at most `frame_size`.
    pub fn parse(frame: &[u8], frame_size: u64) -> Result<(DeltaStart, &[u8]), FormatError> {
        let (start, rest) = DeltaStart::read_from_prefix(frame).map_err(|_| CUT_SHORT)?;
        require(u64::from(start.old_size) <= MAX_PART_IN_FRAMES * frame_size, "a frame refers to too much")?;
        Ok((start, rest))
    }

    pub fn bytes(&self) -> &[u8] {
        self.as_bytes()
    }
}
