//! The blocks that a pack is checked in: by its own checksums, or by the hashes of its signature.

use core::ops::Range;

pub use crate::header::{BLOCK, CHECKSUM_SIZE};
use crate::{HEADER_SIZE, PackId};

/// The part of a pack's first `size` bytes that is in a block. Signing changes the header, so that is left out.
pub fn block_of_pack(number: u64, size: u64) -> Range<u64> {
    (number * BLOCK).max(HEADER_SIZE as u64).min(size)..(number * BLOCK).saturating_add(BLOCK).min(size)
}

/// The size of the checksums for a pack whose blobs end at `size`.
pub fn checksums_size(size: u64) -> u64 {
    size.div_ceil(BLOCK) * CHECKSUM_SIZE
}

/// It depends on the id, so that a block and its checksum that are both left from another version do not pass.
pub fn block_checksum(id: PackId, block: &[u8]) -> [u8; CHECKSUM_SIZE as usize] {
    let [a, b, c, d, ..] = id;
    (crc32fast::hash(block) ^ u32::from_le_bytes([a, b, c, d])).to_le_bytes()
}
