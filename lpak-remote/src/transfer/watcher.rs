//! What the caller hears of a transfer.

use std::ops::ControlFlow;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use crate::error::{cancelled, error};
use crate::pace::Pace;
use crate::{ErrorKind, Result};

/// How often the progress callback is asked while nothing arrives.
pub(super) const TICK: Duration = Duration::from_millis(100);

/// How far the current file has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// An archive or a metadata file.
    pub name: String,
    /// Bytes of it that are here, whether they were downloaded or reused.
    pub done: u64,
    /// Its size, or that of the delta or compressed copy that stands for it. 0 if that is not known.
    pub total: u64,
    /// Whether the archive is being made from such a download. Nothing comes over the network meanwhile.
    pub is_rebuilding: bool,
    /// Which of the archives to download this is, counted from 1. 0 for metadata.
    pub number: usize,
    /// How many archives there are to download.
    pub count: usize,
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

    pub(super) fn start(&mut self, name: &str, total: u64) {
        self.progress = Progress { name: name.into(), done: 0, total, is_rebuilding: false, ..self.progress };
    }

    /// Sleeps, and can be cancelled.
    pub(crate) fn wait(&mut self, time: Duration) -> Result<()> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()) {
            self.report()?;
            std::thread::sleep(left.min(TICK));
        }
        Ok(())
    }

    /// Runs `work` on another thread, and reports meanwhile.
    pub(super) fn during(&mut self, work: impl FnOnce(&Pace) -> Result<()> + Send) -> Result<()> {
        let (pace, (sender, outcome)) = (Pace::default(), channel());
        std::thread::scope(|scope| {
            let pace = &pace;
            let started = std::thread::Builder::new().spawn_scoped(scope, move || sender.send(work(pace)).is_ok());
            started.map_err(|cause| error(ErrorKind::Io, cause))?;
            loop {
                self.progress.done = pace.done();
                self.report().inspect_err(|_| pace.cancel())?;
                match outcome.recv_timeout(TICK) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(cause) => return Err(error(ErrorKind::Io, cause)),
                }
            }
        })
    }

    pub(super) fn report(&mut self) -> Result<()> {
        match (self.on_progress)(&self.progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(cancelled()),
        }
    }
}
