//! The paths that the system says have changed, each given once its changes have stopped.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::error::{cannot, error};
use crate::{ErrorKind, Result};

/// Longer than an editor takes between the steps of one save, and too short to be noticed.
const QUIET: Duration = Duration::from_millis(100);
/// Past this, all that is watched counts as changed.
const MAX_PENDING: usize = 100_000;

/// How much of a folder is watched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// What is directly in it.
    Children,
    /// All that is in it, but not through links.
    Inside,
    /// All that can be reached from it.
    ThroughLinks,
}

#[derive(Clone, Copy)]
struct Pending {
    last: Instant,
    is_written: bool,
}

type AllPending = HashMap<PathBuf, Pending>;

/// Watches some folders.
#[derive(Default)]
pub struct Events {
    pending: Arc<Mutex<AllPending>>,
    /// Whether links are followed is a setting of the whole watcher.
    watchers: Vec<RecommendedWatcher>,
}

fn lock(pending: &Mutex<AllPending>) -> MutexGuard<'_, AllPending> {
    pending.lock().unwrap_or_else(PoisonError::into_inner)
}

fn note(pending: &mut AllPending, event: notify::Result<Event>, folders: &[PathBuf]) {
    let (paths, is_written) = match &event {
        Ok(event) if event.kind.is_access() => return,
        Ok(event) if !event.need_rescan() && pending.len() < MAX_PENDING => {
            (&event.paths[..], !matches!(event.kind, EventKind::Modify(ModifyKind::Metadata(_))))
        }
        _ => (folders, false),
    };
    for path in paths {
        let was_written = pending.get(path).is_some_and(|earlier| earlier.is_written);
        pending.insert(path.clone(), Pending { last: Instant::now(), is_written: is_written || was_written });
    }
}

impl Events {
    /// Watches these folders from now on, and no others.
    ///
    /// They are absolute. One that is missing is passed over.
    pub fn watch(&mut self, folders: impl IntoIterator<Item = (PathBuf, Reach)>) -> Result<()> {
        let mut wanted: BTreeMap<PathBuf, Reach> = BTreeMap::new();
        for (folder, reach) in folders {
            let widest = wanted.entry(folder).or_insert(reach);
            *widest = reach.max(*widest);
        }
        // Even for the same paths: a folder may have been replaced. The old watchers go last, so that nothing is missed.
        let of_kind = |follows: bool| {
            let own = wanted.iter().filter(|(_, reach)| (**reach == Reach::ThroughLinks) == follows);
            self.start(own.map(|(folder, reach)| (&**folder, *reach)).collect(), follows).transpose()
        };
        self.watchers = [false, true].into_iter().filter_map(of_kind).collect::<Result<_>>()?;
        Ok(())
    }

    fn start(&self, folders: Vec<(&Path, Reach)>, follows_links: bool) -> Result<Option<RecommendedWatcher>> {
        let Some((first, _)) = folders.first() else { return Ok(None) };
        let failed = |folder: &Path, cause: notify::Error| cannot("watch", folder, error(ErrorKind::Io, cause));
        let (pending, all) =
            (self.pending.clone(), Vec::from_iter(folders.iter().map(|(folder, _)| folder.to_path_buf())));
        let config = Config::default().with_follow_symlinks(follows_links).with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |event| note(&mut lock(&pending), event, &all), config);
        let mut watcher = watcher.map_err(|cause| failed(first, cause))?;
        for (folder, reach) in folders {
            let mode = if reach == Reach::Children { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
            match watcher.watch(folder, mode) {
                Err(cause) if folder.is_dir() => return Err(failed(folder, cause)),
                _ => {}
            }
        }
        Ok(Some(watcher))
    }

    /// Takes the paths that have come to rest, each with whether more than its attributes changed.
    pub fn take_settled(&self) -> HashMap<PathBuf, bool> {
        let mut pending = lock(&self.pending);
        pending.extract_if(|_, path| path.last.elapsed() >= QUIET).map(|(path, own)| (path, own.is_written)).collect()
    }

    /// The paths that are still changing.
    pub fn unsettled(&self) -> Vec<PathBuf> {
        lock(&self.pending).keys().cloned().collect()
    }
}
