//! Locks that keep no one from reading or writing the file.

#[cfg(not(windows))]
use crate::PortableFile;
#[cfg(windows)]
pub(crate) use crate::windows::{try_lock, unlock};

#[cfg(not(windows))]
pub(crate) fn try_lock(file: &std::fs::File) -> Result<(), std::fs::TryLockError> {
    file.try_lock_exclusively()
}

#[cfg(not(windows))]
pub(crate) fn unlock(file: &std::fs::File) {
    file.release_lock();
}
