//! The methods of `File` that fail on some system. `clippy.toml` forbids the standard ones.

#![allow(clippy::disallowed_methods)]

use std::fs::{File, TryLockError};
use std::io;

/// Locks that work on Android, and flushes that work on macOS's network shares.
pub trait PortableFile {
    /// As `File::lock`.
    fn lock_exclusively(&self) -> io::Result<()>;
    /// As `File::lock_shared`.
    fn lock_with_others(&self) -> io::Result<()>;
    /// As `File::try_lock`.
    fn try_lock_exclusively(&self) -> Result<(), TryLockError>;
    /// As `File::try_lock_shared`.
    fn try_lock_with_others(&self) -> Result<(), TryLockError>;
    /// As `File::unlock`, but with no result: Wine reports a failure even when it has worked.
    fn release_lock(&self);
    /// As `File::sync_all`.
    fn sync_to_disk(&self) -> io::Result<()>;
    /// As `File::sync_data`.
    fn sync_data_to_disk(&self) -> io::Result<()>;
}

impl PortableFile for File {
    fn lock_exclusively(&self) -> io::Result<()> {
        Locks::lock(self)
    }

    fn lock_with_others(&self) -> io::Result<()> {
        Locks::lock_shared(self)
    }

    fn try_lock_exclusively(&self) -> Result<(), TryLockError> {
        Locks::try_lock(self)
    }

    fn try_lock_with_others(&self) -> Result<(), TryLockError> {
        Locks::try_lock_shared(self)
    }

    fn release_lock(&self) {
        let _closing_the_file_releases_it_too = Locks::unlock(self);
    }

    fn sync_to_disk(&self) -> io::Result<()> {
        self.sync_all().or_else(|cause| sync_plainly(self, cause))
    }

    fn sync_data_to_disk(&self) -> io::Result<()> {
        self.sync_data().or_else(|cause| sync_plainly(self, cause))
    }
}

/// The standard library asks for `F_FULLFSYNC`, which a share may not have.
#[cfg(target_vendor = "apple")]
fn sync_plainly(file: &File, cause: io::Error) -> io::Result<()> {
    use rustix::io::Errno;
    match Errno::from_io_error(&cause) {
        Some(Errno::NOTSUP | Errno::OPNOTSUPP | Errno::NOTTY | Errno::INVAL) => Ok(rustix::fs::fsync(file)?),
        _ => Err(cause),
    }
}

#[cfg(not(target_vendor = "apple"))]
fn sync_plainly(_: &File, cause: io::Error) -> io::Result<()> {
    Err(cause)
}

#[cfg(not(target_os = "android"))]
type Locks = File;

#[cfg(target_os = "android")]
use android::Locks;

/// The standard library answers "unsupported" there, although the system has `flock`.
#[cfg(target_os = "android")]
mod android {
    use std::fs::{File, TryLockError};
    use std::io;

    use rustix::fs::{FlockOperation, flock};
    use rustix::io::Errno;

    pub(super) struct Locks;

    fn attempt(file: &File, operation: FlockOperation) -> Result<(), TryLockError> {
        flock(file, operation).map_err(|cause| match cause {
            Errno::WOULDBLOCK => TryLockError::WouldBlock,
            _ => TryLockError::Error(cause.into()),
        })
    }

    impl Locks {
        pub(super) fn lock(file: &File) -> io::Result<()> {
            Ok(flock(file, FlockOperation::LockExclusive)?)
        }

        pub(super) fn lock_shared(file: &File) -> io::Result<()> {
            Ok(flock(file, FlockOperation::LockShared)?)
        }

        pub(super) fn try_lock(file: &File) -> Result<(), TryLockError> {
            attempt(file, FlockOperation::NonBlockingLockExclusive)
        }

        pub(super) fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
            attempt(file, FlockOperation::NonBlockingLockShared)
        }

        pub(super) fn unlock(file: &File) -> io::Result<()> {
            Ok(flock(file, FlockOperation::Unlock)?)
        }
    }
}
