//! Finds a name in a folder on disk when case is ignored.
//!
//! Only reading the whole folder shows that it has no other spelling of a name, and a game that saves thousands of files
//! would read it for each. So a large folder's names are kept while its stamp stays the same, and our own changes are
//! added to them. A stamp can hide a change that someone else makes at the same moment as ours, or within one tick of a
//! coarse clock. Names that may have missed one are therefore read again soon: after a fixed multiple of the time that
//! reading them took, which keeps the total cost linear.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use lpak_archive::Case;
use lpak_files::Stamp;

use crate::{Error, Result};

const MIN_NAMES: usize = 128;
const MAX_FOLDERS: usize = 1024;
const DOUBT_IN_READINGS: u32 = 16;
/// FAT's, the coarsest there is.
const CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Spellings {
    folders: Mutex<HashMap<PathBuf, Names>>,
    /// Set by a change that could not be noted.
    is_spoiled: AtomicBool,
}

struct Names {
    /// By the folded name. Some may have been removed since.
    spellings: HashMap<Vec<u8>, Vec<OsString>>,
    stamp: Stamp,
    reading_time: Duration,
    expiry: Option<Instant>,
    changes_under_way: usize,
}

impl Names {
    fn is_current(&self, stamp: Stamp) -> bool {
        (self.stamp == stamp || self.changes_under_way > 0) && self.expiry.is_none_or(|expiry| Instant::now() < expiry)
    }

    fn add(&mut self, name: &OsStr) {
        let spellings = self.spellings.entry(folded(name)).or_default();
        if !spellings.iter().any(|known| known == name) {
            spellings.push(name.to_owned());
        }
    }

    fn doubt(&mut self) {
        self.expiry.get_or_insert_with(|| Instant::now() + self.reading_time * DOUBT_IN_READINGS);
    }
}

/// In the widest way, so that it serves each `Case`.
fn folded(name: &OsStr) -> Vec<u8> {
    Case::Unicode.fold(name.as_encoded_bytes()).into_owned()
}

fn stamp_of(folder: &Path) -> io::Result<Stamp> {
    Ok(Stamp::of(&folder.metadata()?))
}

impl Spellings {
    /// `None` in place of a long wait, which in the child of a `fork` would never end.
    fn folders(&self) -> Option<MutexGuard<'_, HashMap<PathBuf, Names>>> {
        for _ in 0..100 {
            if let Ok(mut folders) = self.folders.try_lock() {
                if self.is_spoiled.swap(false, SeqCst) {
                    folders.clear();
                }
                return Some(folders);
            }
            std::thread::yield_now();
        }
        None
    }

    /// The paths in `folder` that may be spellings of `name`, in byte order.
    pub(crate) fn of(&self, folder: &Path, name: &OsStr, case: Case) -> Result<Vec<PathBuf>> {
        let mut names = match self.names_like(folder, name) {
            Ok(names) => names,
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            // A folder that can be entered but not read still has its exact names.
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => vec![name.to_owned()],
            Err(cause) => return Err(Error::io("list", folder, cause)),
        };
        names.retain(|other| case.same(other.as_encoded_bytes(), name.as_encoded_bytes()));
        names.sort();
        Ok(names.into_iter().map(|name| folder.join(name)).collect())
    }

    /// The spellings of `name`, and perhaps other names too.
    fn names_like(&self, folder: &Path, name: &OsStr) -> io::Result<Vec<OsString>> {
        let stamp = stamp_of(folder)?;
        if let Some(folders) = self.folders()
            && let Some(names) = folders.get(folder).filter(|names| names.is_current(stamp))
        {
            return Ok(names.spellings.get(&folded(name)).cloned().unwrap_or_default());
        }
        let began = Instant::now();
        let all = lpak_files::names_in(folder)?;
        if all.len() >= MIN_NAMES {
            self.keep(folder, &all, stamp, began);
        }
        Ok(all)
    }

    fn keep(&self, folder: &Path, all: &[OsString], stamp: Stamp, began: Instant) {
        let spellings = HashMap::with_capacity(all.len());
        let mut names = Names { spellings, stamp, reading_time: Duration::ZERO, expiry: None, changes_under_way: 0 };
        all.iter().for_each(|name| names.add(name));
        names.reading_time = began.elapsed();
        let age = stamp.modified().and_then(|modified| modified.elapsed().ok());
        if age.is_none_or(|age| age < CLOCK_TICK + names.reading_time) {
            names.doubt();
        }
        if let Some(mut folders) = self.folders() {
            if folders.len() >= MAX_FOLDERS {
                folders.clear();
            }
            let old = folders.insert(folder.to_owned(), names);
            // Freeing many names takes a while, and others should not wait for it.
            drop(folders);
            drop(old);
        }
    }

    /// Runs `change`, which may make or remove `path`, and keeps the names of its folder current.
    pub(crate) fn while_changing<T>(&self, path: &Path, change: impl FnOnce() -> T) -> T {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return change() };
        let mut is_noted = false;
        self.update(folder, |names, stamp| {
            is_noted = names.is_current(stamp);
            names.add(name);
            if is_noted {
                names.changes_under_way += 1;
                names.doubt();
            }
        });
        let outcome = change();
        self.update(folder, |names, stamp| {
            names.add(name);
            if is_noted && names.changes_under_way > 0 {
                names.changes_under_way -= 1;
                names.stamp = stamp;
            }
        });
        outcome
    }

    fn update(&self, folder: &Path, update: impl FnOnce(&mut Names, Stamp)) {
        let Some(mut folders) = self.folders() else { return self.is_spoiled.store(true, SeqCst) };
        if let Some(names) = folders.get_mut(folder)
            && let Ok(stamp) = stamp_of(folder)
        {
            update(names, stamp);
        }
    }
}
