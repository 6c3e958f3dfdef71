//! The lock that comes before all others but an open file's own.
//!
//! A mounted io may call the library as it reads. So whoever reads one takes this first, as a call that opens a file does.

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

static CALL_LOCK: ReentrantMutex<()> = ReentrantMutex::new(());

pub type CallGuard = ReentrantMutexGuard<'static, ()>;

pub fn lock() -> CallGuard {
    CALL_LOCK.lock()
}
