//! Getting bytes from servers.

mod delta;
mod download;
mod http;
mod part;
mod site;
mod tables;

use std::ops::ControlFlow;
use std::time::Duration;

pub(crate) use http::Http;
use http::Request;
pub(crate) use site::Site;

use crate::error::error;
use crate::{ErrorKind, Result};

/// A download is tried once, and again twice.
const ATTEMPTS: usize = 3;

/// How long to wait for each request. Start from `Deadlines::default()`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Deadlines {
    /// For a response's headers, with connecting and redirects. 15 s.
    pub headers: Duration,
    /// Between two chunks of an archive. 60 s.
    pub archive_idle: Duration,
    /// For one attempt at an archive. 15 min.
    pub archive_total: Duration,
    /// Between two chunks of metadata. 15 s.
    pub metadata_idle: Duration,
    /// For one attempt at a metadata file. 60 s.
    pub metadata_total: Duration,
}

impl Default for Deadlines {
    fn default() -> Deadlines {
        let [headers, archive_idle, archive_total, metadata_idle, metadata_total] =
            [15, 60, 900, 15, 60].map(Duration::from_secs);
        Deadlines { headers, archive_idle, archive_total, metadata_idle, metadata_total }
    }
}

/// How far the current file has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// An archive or a metadata file.
    pub name: String,
    /// Bytes of it that are here, whether they were downloaded or reused.
    pub done: u64,
    /// Its size, or 0 if that is not known.
    pub total: u64,
}

type OnProgress = Box<dyn FnMut(&Progress) -> ControlFlow<()> + Send>;

/// The caller's callbacks.
pub(crate) struct Watcher {
    pub(crate) on_progress: OnProgress,
    pub(crate) on_warning: Box<dyn FnMut(&str) + Send>,
    pub(crate) progress: Progress,
}

impl Watcher {
    pub(crate) fn warn(&mut self, text: impl std::fmt::Display) {
        (self.on_warning)(&lpak_format::text::printable(&text.to_string()));
    }

    fn start(&mut self, name: &str, total: u64) {
        self.progress = Progress { name: name.into(), done: 0, total };
    }

    fn report(&mut self) -> Result<()> {
        match (self.on_progress)(&self.progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(error(ErrorKind::Cancelled, "cancelled")),
        }
    }
}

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
