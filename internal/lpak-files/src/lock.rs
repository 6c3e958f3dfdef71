//! Taking turns in a folder, across threads and processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{advisory, temporary};

/// An exclusive lock on a folder, until this is dropped or the process ends.
///
/// It locks a temporary file, because a game may lock the folder itself to keep a second copy from starting.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Waits for the lock. Fails with `TimedOut` after `patience`, and otherwise if nothing can be locked there.
    pub fn take(folder: &Path, patience: Duration) -> io::Result<Lock> {
        Lock::take_named(folder, "lock", patience)
    }

    pub(crate) fn take_named(folder: &Path, word: &str, patience: Duration) -> io::Result<Lock> {
        let (path, began) = (temporary::named(folder, word), Instant::now());
        while began.elapsed() <= patience {
            let file = match open_or_create(&path) {
                Ok(Some(file)) => file,
                Ok(None) => continue,
                Err(cause) if may_be_going(&cause) && began.elapsed() < patience.min(Duration::from_secs(2)) => {
                    pause_since(began);
                    continue;
                }
                Err(cause) => return Err(cause),
            };
            match advisory::try_lock(&file) {
                // The last holder may have removed the file since it was opened.
                Ok(()) if temporary::is_at(&file, &path) => return Ok(Lock { file, path }),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    #[cfg_attr(target_family = "wasm", expect(clippy::drop_non_drop))]
                    drop(file);
                    pause_since(began);
                }
                Err(TryLockError::Error(cause)) => {
                    let _of_no_use = fs::remove_file(&path);
                    return Err(cause);
                }
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    /// The file that is locked.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes the file of a holder that was killed, without the cost of a [`sweep`](crate::sweep).
    pub fn clear_if_abandoned(folder: &Path) {
        temporary::remove_if_unused(&temporary::named(folder, "lock"));
    }
}

fn pause_since(began: Instant) {
    std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_micros(50), Duration::from_millis(20)));
}

/// Windows keeps the name of a file that has been removed until its last handle is closed, and denies access to it.
fn may_be_going(cause: &io::Error) -> bool {
    cfg!(windows) && cause.kind() == io::ErrorKind::PermissionDenied
}

/// `None` if it came and went meanwhile.
fn open_or_create(path: &Path) -> io::Result<Option<File>> {
    match File::options().read(true).write(true).create_new(true).open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
        created => return created.map(Some),
    }
    // NFS locks only what is open for writing, and the umask of whoever made the file may forbid that.
    match File::options().read(true).write(true).open(path).or_else(|_| File::open(path)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        opened => opened.map(Some),
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays is swept, or used by the next holder.
        let _ = fs::remove_file(&self.path);
        // Closing is not enough: a child that was forked meanwhile has the descriptor too.
        advisory::unlock(&self.file);
    }
}
