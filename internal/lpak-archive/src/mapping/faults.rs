//! What a fault handler needs to know: which mappings this thread is reading, and where each has failed.

#![cfg_attr(not(unix), allow(dead_code))]

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{compiler_fence, fence};

use lpak_format::blocks::BLOCK;

use crate::bits::{Bits, blocks_of};

/// The addresses of one mapped file, and the faults that there have been at them.
pub(super) struct Faults {
    #[cfg_attr(not(windows), expect(dead_code))]
    pub(super) path: Box<Path>,
    addresses: Range<usize>,
    /// The page that holds the file's canary, if it has one.
    canary: Range<usize>,
    has_any: AtomicBool,
    /// By block, so that one bad sector does not cost all of a pack.
    lost: Bits,
}

/// A read that is under way. That of a delta lies inside that of its patch.
struct Reading {
    faults: *const Faults,
    outer: *const Reading,
}

thread_local! {
    static INNERMOST: Cell<*const Reading> = const { Cell::new(std::ptr::null()) };
}

impl Drop for Reading {
    #[inline]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        INNERMOST.set(self.outer);
    }
}

fn addresses_of(bytes: &[u8]) -> Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

impl Faults {
    pub(super) fn new(path: &Path, mapped: &[u8], canary: &[u8]) -> Faults {
        Faults {
            path: path.into(),
            addresses: addresses_of(mapped),
            canary: addresses_of(canary),
            has_any: AtomicBool::new(false),
            lost: Bits::new((mapped.len() as u64).div_ceil(BLOCK)),
        }
    }

    /// Runs `read`, and lets the handler answer for this file meanwhile.
    ///
    /// At any other time the fault is in bytes that the program has borrowed. Zeros would be wrong bytes there.
    #[inline]
    pub(super) fn while_reading<T>(&self, read: impl FnOnce() -> T) -> T {
        let reading = Reading { faults: self, outer: INNERMOST.get() };
        INNERMOST.set(&reading);
        compiler_fence(SeqCst);
        read()
    }

    /// Calls `answer` if this thread is reading a file that `address` is in.
    pub(super) fn at<T>(address: usize, answer: impl FnOnce(&Faults) -> T) -> Option<T> {
        let mut next = INNERMOST.get();
        // SAFETY: a `Reading` is on the list only while it, and what it points to, are on this thread's stack.
        while let Some((reading, faults)) = unsafe { next.as_ref().map(|reading| (reading, &*reading.faults)) } {
            if faults.addresses.contains(&address) || faults.canary.contains(&address) {
                return Some(answer(faults));
            }
            next = reading.outer;
        }
        None
    }

    /// Call before zeros take the place of the page at `address`.
    pub(super) fn note(&self, address: usize) {
        if self.addresses.contains(&address) {
            self.lost.insert((address - self.addresses.start) as u64 / BLOCK);
        }
        self.has_any.store(true, Release);
    }

    /// Whether zeros may have been read from `part`.
    #[inline]
    pub(super) fn has_lost(&self, part: &[u8]) -> bool {
        fence(Acquire);
        self.has_any.load(Acquire) && {
            let start = part.as_ptr().addr().wrapping_sub(self.addresses.start) as u64;
            blocks_of(&(start..start.saturating_add(part.len() as u64))).any(|block| self.lost.contains(block))
        }
    }
}
