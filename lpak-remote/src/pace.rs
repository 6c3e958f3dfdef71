use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::Result;
use crate::error::cancelled;

/// Shared by a thread that works and one that watches it.
#[derive(Clone, Default)]
pub(crate) struct Pace {
    done: Arc<AtomicU64>,
    is_cancelled: Arc<AtomicBool>,
}

impl Pace {
    /// Fails once the work is cancelled.
    pub(crate) fn advance(&self, bytes: u64) -> Result<()> {
        self.done.fetch_add(bytes, Relaxed);
        if self.is_cancelled.load(Relaxed) { Err(cancelled()) } else { Ok(()) }
    }

    pub(crate) fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub(crate) fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }
}
