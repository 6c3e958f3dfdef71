//! Checks a pack block by block as it is read, so that a few bytes of a large file can be checked alone.

use std::ops::Range;

use lpak_format::blocks::{BLOCK, CHECKSUM_SIZE, block_checksum};
use lpak_format::{FormatError, HEADER_SIZE, Header, PackId};

use crate::Result;
use crate::bits::{Bits, blocks_of};
use crate::byte_source::ByteSource;

/// Bytes, and what each block of them is checked against.
pub(crate) struct Blocks {
    bytes: ByteSource,
    /// What is checked. Blocks still count from the start of `bytes`.
    covered: Range<u64>,
    sums: Sums,
    /// What is read on request may come out differently each time, so this is used only for bytes in memory.
    passed: Bits,
}

pub(crate) enum Sums {
    /// A pack's own checksums, at this offset of it.
    Checksums(u64, PackId),
    /// The hashes of a signature, which have been checked already.
    #[cfg(feature = "signatures")]
    Hashes(ByteSource),
    /// The same, checked as they are read.
    #[cfg(feature = "signatures")]
    HashesInBlocks(Box<Blocks>),
}

#[cfg(feature = "signatures")]
pub(crate) fn altered(what: impl std::fmt::Display) -> crate::Error {
    crate::error::error(crate::ErrorKind::Damaged, format_args!("it was altered after it was signed: {what}"))
}

impl Blocks {
    pub(crate) fn new(bytes: ByteSource, covered: Range<u64>, sums: Sums) -> Blocks {
        let remembered = if bytes.in_memory().is_some() { covered.end.min(bytes.size()).div_ceil(BLOCK) } else { 0 };
        Blocks { bytes, covered, sums, passed: Bits::new(remembered) }
    }

    /// By the pack's own checksums, if it has any.
    pub(crate) fn of_checksums(pack: &ByteSource, header: &Header) -> Option<Blocks> {
        let start = header.checksums()?.start;
        Some(Blocks::new(pack.clone(), HEADER_SIZE as u64..start, Sums::Checksums(start, header.id)))
    }

    /// The whole blocks that `range` lies in.
    pub(crate) fn around(&self, range: &Range<u64>) -> Range<u64> {
        let numbers = blocks_of(range);
        numbers.start * BLOCK..numbers.end.saturating_mul(BLOCK).min(self.covered.end)
    }

    /// The part of the pack that `range` is checked against. A signature's hashes are read when the pack is opened.
    pub(crate) fn sums_for(&self, range: &Range<u64>) -> Option<Range<u64>> {
        let numbers = blocks_of(range);
        match self.sums {
            Sums::Checksums(start, _) => {
                Some(start + numbers.start * CHECKSUM_SIZE..start + numbers.end * CHECKSUM_SIZE)
            }
            #[cfg(feature = "signatures")]
            _ => None,
        }
    }

    /// `block` is all of it.
    fn check_block(&self, number: u64, block: &[u8]) -> Result<()> {
        let block = block.get(self.covered.start.saturating_sub(number * BLOCK) as usize..).unwrap_or_default();
        #[cfg(feature = "signatures")]
        let (hash_size, has_hash) = (lpak_format::signature::DIGEST_SIZE as u64, |hash: &[u8]| {
            if lpak_format::signature::digest_of(block) == hash {
                return Ok(());
            }
            Err(altered("a block does not match its hash"))
        });
        match &self.sums {
            Sums::Checksums(start, id) => {
                let mut expected = [0; CHECKSUM_SIZE as usize];
                self.bytes.read_at(&mut expected, start + number * CHECKSUM_SIZE)?;
                if block_checksum(*id, block) == expected {
                    return Ok(());
                }
                Err(FormatError::Damaged("a block's checksum is wrong").into())
            }
            #[cfg(feature = "signatures")]
            Sums::Hashes(hashes) => hashes.with(number * hash_size, hash_size, has_hash),
            #[cfg(feature = "signatures")]
            Sums::HashesInBlocks(hashes) => {
                hashes.check(&(number * hash_size..(number + 1) * hash_size))?;
                hashes.bytes.with(number * hash_size, hash_size, has_hash)
            }
        }
    }

    fn require_covered(&self, range: &Range<u64>) -> Result<()> {
        if range.end <= self.covered.end {
            Ok(())
        } else {
            Err(FormatError::Damaged("a file lies past the blobs").into())
        }
    }

    fn read_and_check(&self, number: u64) -> Result<()> {
        let size = BLOCK.min(self.covered.end - number * BLOCK);
        self.bytes.with(number * BLOCK, size, |block| self.check_block(number, block))
    }

    pub(crate) fn has_passed(&self, range: &Range<u64>) -> bool {
        blocks_of(range).all(|number| self.passed.contains(number))
    }

    /// For bytes in memory. Checks each block of `range` that has not passed yet.
    #[inline]
    pub(crate) fn check(&self, range: &Range<u64>) -> Result<()> {
        self.require_covered(range)?;
        for number in blocks_of(range).filter(|number| !self.passed.contains(*number)) {
            self.read_and_check(number)?;
            self.passed.insert(number);
        }
        Ok(())
    }

    /// Checks every block, whether or not it has passed before.
    pub(crate) fn check_all(&self) -> Result<()> {
        blocks_of(&self.covered).try_for_each(|number| self.read_and_check(number))
    }

    /// Calls `read` with the bytes of `range`, once their blocks have passed.
    pub(crate) fn with<T>(&self, range: Range<u64>, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        if self.bytes.in_memory().is_some() {
            self.check(&range)?;
            return self.bytes.with(range.start, range.end - range.start, read);
        }
        read(&self.get(range)?)
    }

    /// A copy of the bytes of `range`, once their blocks have passed.
    pub(crate) fn get(&self, range: Range<u64>) -> Result<Vec<u8>> {
        self.require_covered(&range)?;
        let whole = self.around(&range);
        let mut bytes = self.bytes.get(whole.start, whole.end - whole.start)?;
        for (number, block) in blocks_of(&range).zip(bytes.chunks(BLOCK as usize)) {
            self.check_block(number, block)?;
        }
        bytes.truncate((range.end - whole.start) as usize);
        bytes.drain(..bytes.len().min((range.start - whole.start) as usize));
        Ok(bytes)
    }
}
