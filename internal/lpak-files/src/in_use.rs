//! Renaming over, and removing, a file that a program may have open or mapped.
//!
//! Unix simply allows both. Windows refuses for a mapped file, and on FAT and under Wine for any open one, but it does
//! let such a file be renamed. So there the old file steps aside first, into a folder beside it where it keeps its name.
//! Whoever then misses the name waits for the writer, or puts the old file back if the writer was killed.

use std::io;
use std::path::Path;

pub use system::{remove_file, rename, settle};

use crate::folders::folder_of;

/// Calls `look`, and again if it may have missed `path` only because that was being replaced.
#[inline]
pub fn settled<T>(path: &Path, look: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match look(path) {
        Err(cause) if cfg!(windows) && cause.kind() == io::ErrorKind::NotFound => {
            let _no_other_file_steps_aside = settle(folder_of(path));
            look(path)
        }
        outcome => outcome,
    }
}

#[cfg(not(windows))]
mod system {
    use std::path::Path;
    use std::{fs, io};

    use crate::lock::Lock;

    /// As [`fs::rename`].
    pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    /// As [`fs::remove_file`].
    pub fn remove_file(path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    /// No file steps aside here.
    pub fn settle(_folder: &Path) -> Option<Lock> {
        None
    }
}

#[cfg(windows)]
mod system {
    use std::path::{Path, PathBuf};
    use std::time::{Duration, Instant};
    use std::{fs, io};

    use crate::folders::{folder_of, names_in};
    use crate::lock::Lock;
    use crate::temporary::{self, discard_into};
    use crate::windows::{check_movable, may_be_in_use, rename_if_free};

    /// A virus scanner or an indexer opens each new file for a moment, and lets no one rename it meanwhile.
    const PATIENCE: Duration = Duration::from_secs(2);

    fn aside_in(folder: &Path) -> PathBuf {
        temporary::named(folder, "aside")
    }

    fn lock_folder(folder: &Path) -> io::Result<Lock> {
        Lock::take_named(folder, "asidelock", 10 * PATIENCE)
    }

    fn is_file(path: &Path) -> bool {
        path.symlink_metadata().is_ok_and(|found| !found.is_dir())
    }

    fn patiently(call: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let began = Instant::now();
        loop {
            match call() {
                Err(cause) if may_be_in_use(&cause) && began.elapsed() < PATIENCE => {
                    std::thread::sleep((began.elapsed() / 4).max(Duration::from_millis(1)));
                }
                outcome => return outcome,
            }
        }
    }

    /// As [`fs::rename`].
    pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
        // An old file that a kill left aside must not come back once the name is free.
        drop(settle(folder_of(from)));
        patiently(|| match fs::rename(from, to) {
            Err(cause) if may_be_in_use(&cause) && is_file(to) && is_file(from) => replace_in_two_steps(from, to),
            outcome => outcome,
        })
    }

    fn replace_in_two_steps(from: &Path, to: &Path) -> io::Result<()> {
        // If it is the new file that is held, the old one need not step aside yet.
        check_movable(from)?;
        let folder = folder_of(to);
        let _lock = lock_folder(folder)?;
        put_back_or_discard(folder);
        let aside = aside_in(folder);
        fs::create_dir_all(&aside)?;
        let outcome =
            fs::rename(to, aside.join(to.file_name().unwrap_or_default())).and_then(|()| fs::rename(from, to));
        put_back_or_discard(folder);
        outcome
    }

    /// As [`fs::remove_file`].
    pub fn remove_file(path: &Path) -> io::Result<()> {
        drop(settle(folder_of(path)));
        if is_file(path) { patiently(|| discard_into(path, folder_of(path))) } else { fs::remove_file(path) }
    }

    /// Waits for a writer that has moved a file of `folder` aside, or undoes what a killed one began.
    pub fn settle(folder: &Path) -> Option<Lock> {
        let lock = aside_in(folder).exists().then(|| lock_folder(folder).ok()).flatten()?;
        put_back_or_discard(folder);
        Some(lock)
    }

    /// What fails here is tried again by the next to look.
    fn put_back_or_discard(folder: &Path) {
        let aside = aside_in(folder);
        for name in names_in(&aside).unwrap_or_default() {
            let old = aside.join(&name);
            if patiently(|| rename_if_free(&old, &folder.join(&name)))
                .is_err_and(|cause| cause.kind() == io::ErrorKind::AlreadyExists)
            {
                let _ = discard_into(&old, folder);
            }
        }
        let _ = fs::remove_dir(aside);
    }
}
