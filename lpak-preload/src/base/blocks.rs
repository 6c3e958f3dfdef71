//! The two lock-free parts of the heap: lists of free blocks, and cutting new ones from a chunk.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::machine;
use super::sync::{AtomicU64, AtomicUsize};

/// The size and the alignment of the smallest block.
pub const SMALLEST: usize = 16;
pub const MAX_ALIGNMENT: usize = 128;
pub const CHUNK: usize = 1 << 20;
const ADDRESS_BITS: u32 = machine::ADDRESS_BITS - SMALLEST.ilog2();

/// The head holds an address over 16 in its low bits, and above them a count that tells a reused block from itself.
pub struct FreeList(AtomicU64);

fn address_in(head: u64) -> usize {
    (head as usize & ((1 << ADDRESS_BITS) - 1)) * SMALLEST
}

fn succeeding(head: u64, address: usize) -> u64 {
    ((head >> ADDRESS_BITS) + 1) << ADDRESS_BITS | ((address / SMALLEST) as u64 & ((1 << ADDRESS_BITS) - 1))
}

/// # Safety
/// `block` has been given to a list.
unsafe fn link_of<'a>(block: usize) -> &'a AtomicUsize {
    // SAFETY: blocks are aligned, at least a word long, and never unmapped.
    unsafe { &*(block as *const AtomicUsize) }
}

impl FreeList {
    constructor! {
        pub fn new() -> FreeList {
            FreeList(AtomicU64::new(0))
        }
    }

    #[inline]
    pub fn pop(&self) -> Option<usize> {
        let next = |head: u64| {
            let block = Some(address_in(head)).filter(|block| *block != 0)?;
            // SAFETY: it was on the list. If it was taken meanwhile, the exchange fails.
            Some(succeeding(head, unsafe { link_of(block) }.load(Relaxed)))
        };
        self.0.fetch_update(AcqRel, Acquire, next).ok().map(address_in)
    }

    /// # Safety
    /// `block` is no longer used, is aligned to [`SMALLEST`], and stays mapped for ever.
    #[inline]
    pub unsafe fn push(&self, block: usize) {
        let link = |head: u64| {
            // SAFETY: the caller's promise.
            unsafe { link_of(block) }.store(address_in(head), Relaxed);
            Some(succeeding(head, block))
        };
        let _always_succeeds = self.0.fetch_update(AcqRel, Acquire, link);
    }
}

/// The next unused byte. Chunks are aligned to their size, so this also says where the chunk ends.
pub struct Cursor(AtomicUsize);

impl Cursor {
    constructor! {
        pub fn new() -> Cursor {
            Cursor(AtomicUsize::new(0))
        }
    }

    /// A new block, or 0 if it takes a new chunk and `new_chunk` gives 0.
    pub fn carve(&self, size: usize, new_chunk: impl FnOnce() -> usize) -> usize {
        let start_after = |cursor: usize| cursor.next_multiple_of(size.min(MAX_ALIGNMENT));
        let fits = |cursor: usize| start_after(cursor) + size <= cursor.next_multiple_of(CHUNK);
        match self.0.fetch_update(Relaxed, Relaxed, |cursor| fits(cursor).then(|| start_after(cursor) + size)) {
            Ok(cursor) => start_after(cursor),
            Err(_) => {
                let chunk = new_chunk();
                if chunk != 0 {
                    let _abandoned = self.0.swap(chunk + size, Relaxed);
                }
                chunk
            }
        }
    }
}
