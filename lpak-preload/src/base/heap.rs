//! The shim's own allocator. It takes no lock, so it works in a signal handler, across `fork`, and while the
//! program's `malloc` is still starting up.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

use rustix::mm::{MapFlags, ProtFlags};

use super::blocks::{CHUNK, Cursor, FreeList, MAX_ALIGNMENT, SMALLEST};
use super::machine;

const LARGEST: usize = 1 << 18;

pub struct Heap {
    free: [FreeList; LARGEST.ilog2() as usize + 1],
    cursor: Cursor,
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

impl Heap {
    const fn new() -> Heap {
        Heap { free: array_of!(FreeList::new()), cursor: Cursor::new() }
    }
}

// SAFETY: a block is handed out once by `carve`, and after that only by winning the exchange that takes it off its list.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(size) = block_size(layout) else {
            return if layout.align() <= machine::page_size() { map(layout.size()) } else { null_mut() };
        };
        let carve = || self.cursor.carve(size, || (map(2 * CHUNK) as usize).next_multiple_of(CHUNK));
        self.free[size.ilog2() as usize].pop().unwrap_or_else(carve) as *mut u8
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some(size) = block_size(layout) else {
            // SAFETY: `alloc` mapped exactly this.
            return unsafe { rustix::mm::munmap(block.cast(), layout.size()) }.unwrap_or(());
        };
        // SAFETY: it was carved, and its owner has given it back.
        unsafe { self.free[size.ilog2() as usize].push(block as usize) }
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
