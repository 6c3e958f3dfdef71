//! Sets of archives that `lpak fetch` has replaced, and keeps for the children of a game that still runs.
//!
//! A set is known by its index file, on which each process that uses it has a shared lock. Before fetch replaces that
//! file, it links it into a folder named for it. Before it replaces an archive, it links that into each such folder
//! that lacks the name. So a set is its own folder, laid over the fetched one. `spec/published.md` has the layout.
//!
//! Links are made whether or not anyone holds the set, because a game may start at any moment. Failing to make one is
//! no reason to stop an update: the child that misses it says so.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::source::Stamp;

/// The folder beside an index in which `lpak fetch` has its own files.
pub const FETCH_FOLDER: &str = ".lpak-fetch";
/// The file in [`FETCH_FOLDER`] that a fetch keeps locked.
pub const FETCH_LOCK: &str = "lock";
/// The folder in [`FETCH_FOLDER`] that holds the kept sets.
pub const KEPT_FOLDER: &str = "kept";

/// The kept sets of one fetched folder. Only the holder of its [`FETCH_LOCK`] may change them.
pub struct KeptSets<'a>(
    /// The fetched folder.
    pub &'a Path,
);

#[derive(Clone)]
pub(super) struct KeptSet {
    fetched: PathBuf,
    own: PathBuf,
}

impl KeptSets<'_> {
    fn folder(&self) -> PathBuf {
        self.0.join(FETCH_FOLDER).join(KEPT_FOLDER)
    }

    pub(super) fn get(&self, index_id: u64) -> KeptSet {
        KeptSet { fetched: self.0.to_owned(), own: self.folder().join(format!("{index_id:016x}")) }
    }

    fn all(&self) -> Vec<KeptSet> {
        let children = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        children.map(|child| KeptSet { fetched: self.0.to_owned(), own: child.path() }).collect()
    }

    /// Keeps the set of an index that is about to be replaced, and the files that only this set uses.
    pub fn keep_index(&self, index: &Path, own_files: &[String]) {
        // Only the shim holds a set.
        let Some(found) = index.metadata().ok().filter(|_| cfg!(target_os = "linux")) else { return };
        let set = self.get(Stamp::of(&found).digest());
        let _best_effort = link(index, &set.index());
        own_files.iter().for_each(|name| set.keep(name));
    }

    /// Keeps, for every set, the archives that are about to come, change or go.
    pub fn keep_archives(&self, names: &[String]) {
        for set in self.all() {
            names.iter().for_each(|name| set.keep(name));
        }
    }

    /// Removes the sets that no process holds. What cannot be removed costs only space.
    pub fn sweep(&self) {
        for set in self.all().iter().filter(|set| !set.is_held()) {
            let _ = fs::remove_dir_all(&set.own);
        }
        let _unless_one_is_held = fs::remove_dir(self.folder());
    }

    /// As [`sweep`](KeptSets::sweep), for a caller that does not have the lock. It never waits.
    pub fn sweep_unless_fetching(&self) {
        if self.folder().exists()
            && let Ok(lock) = File::options().write(true).open(self.0.join(FETCH_FOLDER).join(FETCH_LOCK))
            && lock.try_lock().is_ok()
        {
            self.sweep();
        }
    }
}

impl KeptSet {
    pub(super) fn index(&self) -> PathBuf {
        self.own.join("index")
    }

    fn place_of(&self, name: &Path) -> PathBuf {
        self.own.join("files").join(name)
    }

    /// Where the file is that this set had at `path`. `None` if it had none there.
    pub(super) fn locate(&self, path: &Path) -> Option<PathBuf> {
        let kept = path.strip_prefix(&self.fetched).ok().map(|name| self.place_of(name));
        match kept.as_ref().and_then(|kept| kept.metadata().ok()).filter(|found| found.is_file()) {
            Some(found) if found.len() == 0 => None,
            Some(_) => kept,
            None => Some(path.to_owned()),
        }
    }

    /// Neither call overwrites, so the set keeps what it had first.
    fn keep(&self, name: &str) {
        let (path, kept) = (self.fetched.join(name), self.place_of(name.as_ref()));
        if link(&path, &kept).is_err() && !path.exists() {
            let _best_effort = File::create_new(&kept);
        }
    }

    fn is_held(&self) -> bool {
        File::open(self.index()).is_ok_and(|index| matches!(index.try_lock(), Err(TryLockError::WouldBlock)))
    }
}

fn link(original: &Path, new: &Path) -> io::Result<()> {
    new.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A relative symlink would lead nowhere from the new place.
    fs::hard_link(original.canonicalize()?, new)
}
