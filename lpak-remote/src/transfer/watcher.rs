//! What the caller hears of a transfer.

use std::ops::ControlFlow;

use crate::error::error;
use crate::{ErrorKind, Result};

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

    pub(super) fn start(&mut self, name: &str, total: u64) {
        self.progress = Progress { name: name.into(), done: 0, total };
    }

    pub(super) fn report(&mut self) -> Result<()> {
        match (self.on_progress)(&self.progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(error(ErrorKind::Cancelled, "cancelled")),
        }
    }
}
