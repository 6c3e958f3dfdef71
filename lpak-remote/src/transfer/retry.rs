//! Trying again.

use std::time::Duration;

use super::{Http, Watcher};
use crate::{Error, Result};

/// Attempts in a row that get no further.
const ATTEMPTS: u32 = 3;
/// The same, for a host that says when to come back.
const INVITED_ATTEMPTS: u32 = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// An attempt that adds fewer bytes than this got no further.
const PROGRESS: u64 = 256;

/// Counts the failures of one download.
#[derive(Default)]
pub(super) struct Retries {
    failures: u32,
    furthest: u64,
}

impl Retries {
    /// Waits until the next attempt is due, or else gives `cause` back. `kept` is how many bytes are here to resume from.
    pub(super) fn after(&mut self, cause: Error, kept: u64, watcher: &mut Watcher) -> Result<()> {
        self.failures = if kept >= self.furthest + PROGRESS { 0 } else { self.failures + 1 };
        self.furthest = self.furthest.max(kept);
        let attempts = if cause.wait().is_some() { INVITED_ATTEMPTS } else { ATTEMPTS };
        if !cause.is_transient() || self.failures >= attempts {
            return Err(cause);
        }
        let wait = cause.wait().unwrap_or_default();
        if wait > LONGEST_WAIT {
            return Err(cause.and(format_args!("it asks to be tried again in {} s", wait.as_secs())));
        }
        if !wait.is_zero() {
            watcher.warn(format_args!("{cause}; waiting {} s, as it asks", wait.as_secs()));
        }
        watcher.wait(wait.max(Duration::from_millis(100) * self.failures))
    }
}

/// For what cannot be resumed.
pub(crate) fn with_retries<T>(http: &mut Http, mut attempt: impl FnMut(&mut Http) -> Result<T>) -> Result<T> {
    let mut retries = Retries::default();
    loop {
        match attempt(http) {
            Ok(outcome) => return Ok(outcome),
            Err(cause) => retries.after(cause, 0, &mut http.watcher)?,
        }
    }
}
