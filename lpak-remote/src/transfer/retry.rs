//! Trying again.

use std::time::Duration;

use crate::Result;

/// A download is tried once, and again twice.
const ATTEMPTS: usize = 3;

/// Runs `attempt` until it succeeds, fails for good, or has used its attempts.
pub(crate) fn with_retries<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    for pause in 1..ATTEMPTS as u32 {
        match attempt() {
            Err(cause) if cause.is_passing() => std::thread::sleep(Duration::from_millis(100) * pause),
            outcome => return outcome,
        }
    }
    attempt()
}
