//! A lock between threads that a `fork` cannot leave locked.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

/// It holds the number of the process that took it, so the child of a `fork` can tell that the holder is a thread that
/// it does not have. It wraps no data: what is changed under it must be replaced in one step.
#[derive(Default)]
pub struct ForkSafeLock(AtomicU32);

/// Holds a [`ForkSafeLock`] until it is dropped.
pub struct ForkSafeGuard<'a>(&'a ForkSafeLock);

impl ForkSafeLock {
    /// Unlocked.
    pub const fn new() -> ForkSafeLock {
        ForkSafeLock(AtomicU32::new(0))
    }

    /// Waits until no other thread of this process holds it.
    pub fn lock(&self) -> ForkSafeGuard<'_> {
        let process = if cfg!(unix) { std::process::id() } else { 1 };
        let mut tries = 0u32;
        while self.0.fetch_update(Acquire, Relaxed, |holder| (holder != process).then_some(process)).is_err() {
            tries = tries.saturating_add(1);
            if tries < 100 { std::thread::yield_now() } else { std::thread::sleep(Duration::from_micros(100)) }
        }
        ForkSafeGuard(self)
    }
}

impl Drop for ForkSafeGuard<'_> {
    fn drop(&mut self) {
        self.0.0.store(0, Release);
    }
}
