//! The lock that comes before all others but an open file's own.
//!
//! A mounted io may call the library as it reads. So whoever reads one takes this first, as a call that opens a file does.

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

static TURN: ReentrantMutex<()> = ReentrantMutex::new(());

pub type Turn = ReentrantMutexGuard<'static, ()>;

pub fn take() -> Turn {
    TURN.lock()
}
