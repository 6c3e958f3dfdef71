//! A set of numbers that threads share, and that a signal handler may add to.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

pub(crate) struct Bits(Box<[AtomicU64]>);

impl Bits {
    /// Empty, with room for the numbers below `count`. No other is ever in it.
    pub(crate) fn new(count: u64) -> Bits {
        Bits(std::iter::repeat_with(AtomicU64::default).take(count.div_ceil(64) as usize).collect())
    }

    #[inline]
    pub(crate) fn contains(&self, number: u64) -> bool {
        self.0.get((number / 64) as usize).is_some_and(|word| word.load(Acquire) & 1 << (number % 64) != 0)
    }

    #[inline]
    pub(crate) fn insert(&self, number: u64) {
        if let Some(word) = self.0.get((number / 64) as usize) {
            word.fetch_or(1 << (number % 64), Release);
        }
    }

    pub(crate) fn remove(&self, number: u64) {
        if let Some(word) = self.0.get((number / 64) as usize) {
            word.fetch_and(!(1 << (number % 64)), Release);
        }
    }
}

/// The numbers of the blocks that a range of bytes lies in.
#[inline]
pub(crate) fn blocks_of(range: &Range<u64>) -> Range<u64> {
    use lpak_format::blocks::BLOCK;
    if range.is_empty() { 0..0 } else { range.start / BLOCK..range.end.div_ceil(BLOCK) }
}
