//! Taking turns in a folder, across threads and processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::temporary;

/// A turn in a folder, until this is dropped or the process ends.
///
/// It locks a temporary file, because a game may lock the folder itself to keep a second copy from starting.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Waits for the turn. Fails with `TimedOut` after `patience`, and otherwise if nothing can be locked there.
    pub fn take(folder: &Path, patience: Duration) -> io::Result<Lock> {
        let (path, began) = (temporary::named(folder, "lock"), Instant::now());
        while began.elapsed() <= patience {
            let Some(file) = open_or_create(&path)? else { continue };
            match file.try_lock() {
                // The last holder may have removed the file since it was opened.
                Ok(()) if temporary::is_at(&file, &path) => return Ok(Lock { file, path }),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    let pause = (began.elapsed() / 8).clamp(Duration::from_micros(50), Duration::from_millis(20));
                    std::thread::sleep(pause);
                }
                Err(TryLockError::Error(cause)) => {
                    let _of_no_use = fs::remove_file(&path);
                    return Err(cause);
                }
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    /// Removes the file of a holder that was killed, without the cost of a [`sweep`](crate::sweep).
    pub fn clear_if_abandoned(folder: &Path) {
        temporary::remove_if_unused(&temporary::named(folder, "lock"));
    }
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
        let _ = self.file.unlock();
    }
}
