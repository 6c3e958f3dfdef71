//! Checks a signed pack's blocks against their digests, as they are read.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lpak_format::signature::{BLOCK, DIGEST_SIZE, digest_of};

use crate::byte_source::{ByteSource, Checker, ReadAt};
use crate::error::error;
use crate::{Error, ErrorKind, Result};

pub(super) fn altered(what: impl std::fmt::Display) -> Error {
    error(ErrorKind::Damaged, format_args!("it was altered after it was signed: {what}"))
}

/// Bytes, and a digest for each block of them.
pub(super) struct Blocks {
    pub(super) bytes: ByteSource,
    /// What the digests are of. Blocks still count from the start of `bytes`.
    pub(super) covered: Range<u64>,
    pub(super) digests: ByteSource,
}

impl Blocks {
    /// A source that gives no byte of `covered` or beyond unless its block has the right digest.
    pub(super) fn into_source(self) -> ByteSource {
        let Some(memory) = self.bytes.unchecked().cloned() else { return ByteSource::over(self) };
        let words = self.covered.end.div_ceil(BLOCK).div_ceil(64) as usize;
        let passed = std::iter::repeat_with(AtomicU64::default).take(words).collect();
        ByteSource::Checked(memory, Arc::new(InMemory { blocks: self, passed }), 0)
    }

    /// `block` is all of it.
    fn check(&self, number: u64, block: &[u8]) -> Result<()> {
        let skipped = self.covered.start.saturating_sub(number * BLOCK) as usize;
        let expected = self.digests.get(number * DIGEST_SIZE as u64, DIGEST_SIZE as u64)?;
        if block.get(skipped..).is_some_and(|bytes| digest_of(bytes) == *expected) {
            return Ok(());
        }
        Err(altered("a block does not match its hash"))
    }

    fn block(&self, number: u64) -> Result<std::borrow::Cow<'_, [u8]>> {
        let block = self.bytes.get(number * BLOCK, BLOCK.min(self.covered.end.saturating_sub(number * BLOCK)))?;
        self.check(number, &block).map(|()| block)
    }
}

/// What is read on request may come out differently each time, so each read is checked.
impl ReadAt for Blocks {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let block = self.block(offset / BLOCK)?;
        Ok(crate::codec::copy_start(block.get((offset % BLOCK) as usize..).unwrap_or_default(), buffer))
    }
}

struct InMemory {
    blocks: Blocks,
    /// A bit for each block.
    passed: Box<[AtomicU64]>,
}

fn numbers_of(range: &Range<u64>) -> Range<u64> {
    if range.is_empty() { 0..0 } else { range.start / BLOCK..range.end.div_ceil(BLOCK) }
}

impl InMemory {
    fn word(&self, number: u64) -> &AtomicU64 {
        &self.passed[(number / 64) as usize]
    }

    fn is_passed(&self, number: u64) -> bool {
        self.word(number).load(Relaxed) & 1 << (number % 64) != 0
    }
}

impl Checker for InMemory {
    fn has_passed(&self, range: Range<u64>) -> bool {
        range.end <= self.blocks.covered.end && numbers_of(&range).all(|number| self.is_passed(number))
    }

    fn check(&self, range: Range<u64>) -> Result<()> {
        if range.end > self.blocks.covered.end {
            return Err(altered("a file lies outside what is signed"));
        }
        for number in numbers_of(&range).filter(|number| !self.is_passed(*number)) {
            self.blocks.block(number)?;
            self.word(number).fetch_or(1 << (number % 64), Relaxed);
        }
        Ok(())
    }
}
