#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use lpak_reader::{Mount, Options, Vfs};
use lpak_testing::Scratch;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it only forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub fn allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

#[test]
fn lookups_and_stored_reads_allocate_nothing() {
    let scratch = Scratch::default();
    for options in [Options::new(), Options::new().ignore_case(true)] {
        let vfs = Vfs::with_options(options);
        for number in 0..8 {
            vfs.mount(Mount::new(scratch.pack(&number.to_string(), &[(&*format!("maps/Dm{number}.bsp"), "map")])))
                .unwrap();
            let look = || {
                assert!(
                    vfs.exists("maps/Dm0.bsp") && !vfs.exists("maps/none") && vfs.metadata("maps").unwrap().is_dir()
                );
                assert_eq!(vfs.read("maps/Dm0.bsp").unwrap().len(), 3);
            };
            // The first lookups in many packs build their merged directory.
            (0..10).for_each(|_| look());
            assert_eq!(allocated_by(look), 0);
        }
    }
}
