//! The shim's own allocator. It takes no lock, so it works in a signal handler, across `fork`, and while the
//! program's `malloc` is still starting up.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use rustix::mm::{MapFlags, ProtFlags};

use super::machine;

const SMALLEST: usize = 16;
const LARGEST: usize = 1 << 18;
const MAX_ALIGNMENT: usize = 128;
const CHUNK: usize = 1 << 20;
/// A list head holds an address over 16 in its low bits, and above them a count that tells a reused block from itself.
const ADDRESS_BITS: u32 = machine::ADDRESS_BITS - SMALLEST.ilog2();

pub struct Heap {
    free: [AtomicU64; LARGEST.ilog2() as usize + 1],
    /// The next unused byte. Chunks are aligned to their size, so this also says where the chunk ends.
    cursor: AtomicUsize,
}

#[cfg(not(test))]
#[global_allocator]
static HEAP: Heap = Heap::new();

fn block_size(layout: Layout) -> Option<usize> {
    (layout.size() <= LARGEST && layout.align() <= MAX_ALIGNMENT)
        .then(|| layout.size().max(layout.align()).max(SMALLEST).next_power_of_two())
}

fn map(size: usize) -> *mut u8 {
    // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
    let mapped =
        unsafe { rustix::mm::mmap_anonymous(null_mut(), size, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE) };
    mapped.map_or(null_mut(), |start| start.cast())
}

fn address_in(head: u64) -> usize {
    (head as usize & ((1 << ADDRESS_BITS) - 1)) * SMALLEST
}

fn succeeding(head: u64, address: usize) -> u64 {
    ((head >> ADDRESS_BITS) + 1) << ADDRESS_BITS | ((address / SMALLEST) as u64 & ((1 << ADDRESS_BITS) - 1))
}

/// # Safety
/// `block` came from `carve`. Chunks are never unmapped, so its first word can always be read.
unsafe fn link_of<'a>(block: usize) -> &'a AtomicUsize {
    // SAFETY: blocks are aligned, and at least a word long.
    unsafe { AtomicUsize::from_ptr(block as *mut usize) }
}

impl Heap {
    const fn new() -> Heap {
        Heap { free: [const { AtomicU64::new(0) }; _], cursor: AtomicUsize::new(0) }
    }

    fn carve(&self, size: usize) -> *mut u8 {
        let start_after = |cursor: usize| cursor.next_multiple_of(size.min(MAX_ALIGNMENT));
        let fits = |cursor: usize| start_after(cursor) + size <= cursor.next_multiple_of(CHUNK);
        match self.cursor.fetch_update(Relaxed, Relaxed, |cursor| fits(cursor).then(|| start_after(cursor) + size)) {
            Ok(cursor) => start_after(cursor) as *mut u8,
            Err(_) => {
                let chunk = (map(2 * CHUNK) as usize).next_multiple_of(CHUNK);
                if chunk != 0 {
                    self.cursor.store(chunk + size, Relaxed);
                }
                chunk as *mut u8
            }
        }
    }
}

// SAFETY: a block is handed out once by `carve`, and after that only by winning the exchange that takes it off its list.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(size) = block_size(layout) else {
            return if layout.align() <= machine::page_size() { map(layout.size()) } else { null_mut() };
        };
        let pop = |head: u64| {
            let block = Some(address_in(head)).filter(|block| *block != 0)?;
            // SAFETY: only carved blocks are on a list. If this one was taken meanwhile, the exchange fails.
            Some(succeeding(head, unsafe { link_of(block) }.load(Relaxed)))
        };
        let head = self.free[size.ilog2() as usize].fetch_update(AcqRel, Acquire, pop);
        head.map_or_else(|_| self.carve(size), |head| address_in(head) as *mut u8)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some(size) = block_size(layout) else {
            // SAFETY: `alloc` mapped exactly this.
            return unsafe { rustix::mm::munmap(block.cast(), layout.size()) }.unwrap_or(());
        };
        let push = |head: u64| {
            // SAFETY: the caller gives back a block from `alloc`.
            unsafe { link_of(block as usize) }.store(address_in(head), Relaxed);
            Some(succeeding(head, block as usize))
        };
        let _always_succeeds = self.free[size.ilog2() as usize].fetch_update(AcqRel, Acquire, push);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_never_get_the_same_block() {
        let heap = Heap::new();
        std::thread::scope(|scope| {
            for mark in 1..=8u8 {
                let heap = &heap;
                scope.spawn(move || {
                    for round in 0..20_000usize {
                        let size = if round % 500 == 0 { LARGEST + round } else { 1 + round % 300 };
                        let layout = Layout::from_size_align(size, 1 << (round % 8)).unwrap();
                        // SAFETY: the block is used within its size, and given back once.
                        unsafe {
                            let block = heap.alloc(layout);
                            assert!(block.addr().is_multiple_of(layout.align()));
                            block.write_bytes(mark, size);
                            assert!(std::slice::from_raw_parts(block, size).iter().all(|byte| *byte == mark));
                            heap.dealloc(block, layout);
                        }
                    }
                });
            }
        });
    }
}
