use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::error::error;
use crate::fetching::Fetched;
use crate::{ErrorKind, Progress, Result};

/// Hears of the progress, and says whether to go on.
type Note = Box<dyn Fn(&Progress) -> ControlFlow<()> + Send>;

#[derive(Debug, Default)]
struct Shared {
    progress: Mutex<(u64, u64)>,
    is_cancelled: AtomicBool,
}

/// A fetch in the background, from [`Client::begin`](crate::Client::begin). Dropping it cancels it.
#[derive(Debug)]
pub struct Update {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<Result<Fetched>>>,
}

impl Update {
    pub(crate) fn start(work: impl FnOnce(Note) -> Result<Fetched> + Send + 'static) -> Result<Update> {
        let shared = Arc::<Shared>::default();
        let own = shared.clone();
        let note: Note = Box::new(move |progress| {
            *own.progress.lock().unwrap_or_else(PoisonError::into_inner) =
                (progress.overall_done, progress.overall_total);
            if own.is_cancelled.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let thread = std::thread::Builder::new().name("lpak-update".into()).spawn(move || work(note));
        Ok(Update { shared, thread: Some(thread.map_err(|cause| error(ErrorKind::Io, cause))?) })
    }

    /// The bytes that are done, and about how many there are in all. Both are 0 until that is known.
    pub fn progress(&self) -> (u64, u64) {
        *self.shared.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether [`wait`](Update::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Makes it end soon, with [`ErrorKind::Cancelled`] unless it is done by then. The next one resumes the download.
    pub fn cancel(&self) {
        self.shared.is_cancelled.store(true, Relaxed);
    }

    /// Waits for it to end.
    pub fn wait(mut self) -> Result<Fetched> {
        let outcome = self.thread.take().and_then(|thread| thread.join().ok());
        outcome.unwrap_or_else(|| Err(error(ErrorKind::Io, "a callback panicked")))
    }
}

impl Drop for Update {
    fn drop(&mut self) {
        self.cancel();
        let _no_one_wants_the_outcome = self.thread.take().map(JoinHandle::join);
    }
}
