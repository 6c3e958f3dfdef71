#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use lpak_reader::{Mount, Options, Vfs};
use lpak_testing::{Scratch, lines, mentions};

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });
thread_local!(static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) });

struct Counting;

// SAFETY: it only forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST.get() {
            return std::ptr::null_mut();
        }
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

#[test]
fn a_delta_that_is_read_with_too_little_memory_gives_an_error() {
    let (scratch, old) = (Scratch::default(), lines(6 << 20));
    let new = [b"a new start", &old[..]].concat();
    scratch.compressed_pack("base", &[("a", &old)]);
    scratch.pack("new", &[("a", &new)]);
    scratch.delta("patch", "base", "new");
    for largest in [100 << 10, 1 << 20] {
        let vfs = crate::from_index(&scratch, "base\npatch").unwrap();
        let (file, mut part) = (vfs.open("a").unwrap(), [0; 100]);
        LARGEST.set(largest);
        let outcomes = (file.read_at(&mut part, 3 << 20), vfs.read("a"));
        LARGEST.set(usize::MAX);
        mentions(outcomes.0.unwrap_err(), &["memory"]);
        mentions(outcomes.1.unwrap_err(), &["memory"]);
        assert!(*vfs.read("a").unwrap() == new);
    }
}
