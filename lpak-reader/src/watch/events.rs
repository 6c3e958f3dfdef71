//! The paths that the system says have changed, each given once its changes have stopped.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// Longer than an editor takes between the steps of one save, and too short to be noticed.
const QUIET: Duration = Duration::from_millis(100);
/// Past this, all that is watched counts as changed.
const MAX_PENDING: usize = 100_000;

/// How much of a folder is watched. No link is followed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// What is directly in it.
    Children,
    /// All that is in it.
    Inside,
}

/// What happened to a path. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Happened {
    /// Its mode or its times changed.
    Attributes,
    /// It was written to.
    Written,
    /// It came, went or was renamed.
    Moved,
}

#[derive(Default)]
struct Pending {
    /// With the time of the last event.
    paths: HashMap<PathBuf, (Instant, Happened)>,
    failure: Option<Error>,
}

/// Watches some folders.
#[derive(Default)]
pub struct Events {
    pending: Arc<Mutex<Pending>>,
    watcher: Option<RecommendedWatcher>,
}

fn lock(pending: &Mutex<Pending>) -> MutexGuard<'_, Pending> {
    pending.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` for a folder that has gone or is not ours to read. Nothing in that can be loaded anyway.
fn failure(cause: notify::Error) -> Option<Error> {
    let is_harmless = match &cause.kind {
        notify::ErrorKind::Io(own) => matches!(own.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied),
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    };
    (!is_harmless).then(|| error(ErrorKind::Io, format_args!("cannot watch for changes: {cause}")))
}

impl Pending {
    fn note(&mut self, event: notify::Result<Event>, folders: &[PathBuf]) {
        let event = match event {
            Ok(event) => event,
            Err(cause) => return self.failure = self.failure.take().or(failure(cause)),
        };
        let (paths, happened) = match event.kind {
            _ if event.need_rescan() || self.paths.len() >= MAX_PENDING => (folders, Happened::Moved),
            EventKind::Access(_) => return,
            EventKind::Modify(ModifyKind::Metadata(_)) => (&event.paths[..], Happened::Attributes),
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any) => (&event.paths[..], Happened::Written),
            _ => (&event.paths[..], Happened::Moved),
        };
        for path in paths {
            let earlier = self.paths.get(path).map_or(happened, |(_, earlier)| *earlier);
            self.paths.insert(path.clone(), (Instant::now(), happened.max(earlier)));
        }
    }
}

impl Events {
    /// Watches these folders from now on, and no others. They are absolute. One that is missing is passed over.
    pub fn watch(&mut self, folders: impl IntoIterator<Item = (PathBuf, Reach)>) -> Result<()> {
        let mut wanted: BTreeMap<PathBuf, Reach> = BTreeMap::new();
        for (folder, reach) in folders {
            let widest = wanted.entry(folder).or_insert(reach);
            *widest = reach.max(*widest);
        }
        wanted.retain(|folder, _| folder.is_dir());
        // A new watcher even for the same paths, since a folder may have been replaced.
        let (pending, all) = (self.pending.clone(), Vec::from_iter(wanted.keys().cloned()));
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |event| lock(&pending).note(event, &all), config);
        let mut watcher =
            watcher.map_err(|cause| error(ErrorKind::Io, format_args!("cannot watch for changes: {cause}")))?;
        for (folder, reach) in wanted {
            let mode = if reach == Reach::Children { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
            if let Some(cause) = watcher.watch(&folder, mode).err().and_then(failure) {
                return Err(cause.about(&folder));
            }
        }
        // The old one goes only now, so that nothing is missed.
        self.watcher = Some(watcher);
        Ok(())
    }

    /// Takes the paths that have come to rest, or else a failure, such as too many folders to watch.
    pub fn take_settled(&self) -> Result<HashMap<PathBuf, Happened>> {
        let mut pending = lock(&self.pending);
        pending.failure.take().map_or(Ok(()), Err)?;
        let settled = pending.paths.extract_if(|_, (last, _)| last.elapsed() >= QUIET);
        Ok(settled.map(|(path, (_, happened))| (path, happened)).collect())
    }

    /// The paths that are still changing.
    pub fn unsettled(&self) -> Vec<PathBuf> {
        lock(&self.pending).paths.keys().cloned().collect()
    }
}
