//! A lock that a `fork` cannot leave locked.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

/// Lets threads take turns. It holds the number of the process that took it, so the child of a `fork` can tell that the
/// holder is a thread that it does not have. It guards no data: what a turn changes must be replaced in one step.
#[derive(Default)]
pub struct Turns(AtomicU32);

/// One thread's turn, until this is dropped.
pub struct Turn<'a>(&'a Turns);

impl Turns {
    /// With no turn taken.
    pub const fn new() -> Turns {
        Turns(AtomicU32::new(0))
    }

    /// Waits until no other thread of this process has the turn.
    pub fn take(&self) -> Turn<'_> {
        let process = if cfg!(unix) { std::process::id() } else { 1 };
        let mut tries = 0u32;
        while self.0.fetch_update(Acquire, Relaxed, |holder| (holder != process).then_some(process)).is_err() {
            tries = tries.saturating_add(1);
            if tries < 100 { std::thread::yield_now() } else { std::thread::sleep(Duration::from_micros(100)) }
        }
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.0.store(0, Release);
    }
}
