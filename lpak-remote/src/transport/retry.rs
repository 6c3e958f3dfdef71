//! Trying again.

use std::time::Duration;

use super::Http;
use crate::{Error, Result};

/// Attempts in a row that get no further, unless there is an outage to wait out.
const ATTEMPTS: u32 = 3;
/// The same, for a host that says when to come back.
const INVITED_ATTEMPTS: u32 = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);
/// An attempt that adds fewer bytes than this got no further.
const PROGRESS: u64 = 256;

/// Counts the failures of one download.
#[derive(Default)]
pub(crate) struct Retries {
    failures: u32,
    furthest: u64,
}

impl Retries {
    /// Waits until the next attempt is due, or else gives `cause` back. `kept` is how many bytes are here to resume from.
    pub(crate) fn after(&mut self, cause: Error, kept: u64, http: &mut Http) -> Result<()> {
        self.failures += 1;
        if kept >= self.furthest + PROGRESS {
            self.failures = 0;
            http.note_progress();
        }
        self.furthest = self.furthest.max(kept);
        let (outage, watcher) = (cause.is_outage().then(|| http.note_outage()).flatten(), &mut http.watcher);
        let attempts = if cause.wait().is_some() { INVITED_ATTEMPTS } else { ATTEMPTS };
        if !cause.is_transient() || (self.failures >= attempts && (outage.is_none() || cause.wait().is_some())) {
            return Err(cause);
        }
        if self.failures == ATTEMPTS && cause.wait().is_none() {
            watcher.warn(format_args!("{cause}; trying again"));
        }
        let wait = cause.wait().unwrap_or_default();
        if wait > LONGEST_WAIT {
            return Err(cause.and(format_args!("it asks to be tried again in {} s", wait.as_secs())));
        }
        if !wait.is_zero() {
            watcher.warn(format_args!("{cause}; waiting {} s, as it asks", wait.as_secs()));
        }
        let back_off = (outage.unwrap_or_default() / 2).max(Duration::from_millis(100) * self.failures.min(ATTEMPTS));
        watcher.wait(wait.max(back_off.min(LONGEST_BACK_OFF)))
    }
}

/// For what cannot be resumed.
pub(crate) fn with_retries<T>(http: &mut Http, mut attempt: impl FnMut(&mut Http) -> Result<T>) -> Result<T> {
    let mut retries = Retries::default();
    loop {
        match attempt(http) {
            Ok(outcome) => {
                http.note_progress();
                return Ok(outcome);
            }
            Err(cause) => retries.after(cause, 0, http)?,
        }
    }
}
