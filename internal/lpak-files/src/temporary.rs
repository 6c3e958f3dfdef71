//! Temporary names, and clearing those that a killed process left.
//!
//! Whoever has a use for a temporary file keeps it locked. The system drops the lock when that process ends, however it
//! ends, so a temporary file that can be locked is litter.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::advisory::{try_lock, unlock};
use crate::folders::names_in;
use crate::identity::Identity;

const PREFIX: &str = ".lpak-";
const SUFFIX: &str = ".tmp";

/// Whether this file name is one of lpak's temporary ones.
pub fn is_temporary(name: &OsStr) -> bool {
    let middle = || name.as_encoded_bytes().strip_prefix(PREFIX.as_bytes())?.strip_suffix(SUFFIX.as_bytes());
    middle().is_some_and(|middle| !middle.is_empty() && middle.iter().all(u8::is_ascii_alphanumeric))
}

pub(crate) fn named(folder: &Path, word: &str) -> PathBuf {
    folder.join([PREFIX, word, SUFFIX].concat())
}

pub(crate) fn fresh_name(folder: &Path) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let mut hasher = DefaultHasher::new();
    (std::process::id(), COUNT.fetch_add(1, Relaxed), std::time::SystemTime::now()).hash(&mut hasher);
    named(folder, &format!("{:016x}", hasher.finish()))
}

/// Whether `path` still leads to `file`.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    matches!((Identity::of(file), Identity::at(path)), (Ok(own), Ok(there)) if own == there)
}

/// Marks `file` as in use. False if a sweep has it. Where nothing can be locked, nothing is swept either.
pub(crate) fn claim(file: &File) -> bool {
    !matches!(try_lock(file), Err(TryLockError::WouldBlock))
}

/// Removes the temporary files in `folder` that no one is using. What cannot be removed costs only space.
pub fn sweep(folder: &Path) {
    for name in names_in(folder).unwrap_or_default().iter().filter(|name| is_temporary(name)) {
        remove_if_unused(&folder.join(name));
    }
}

pub(crate) fn remove_if_unused(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_file())
        && let Ok(file) = File::open(path)
        && try_lock(&file).is_ok()
    {
        if is_at(&file, path) {
            let _ = fs::remove_file(path);
        }
        unlock(&file);
    }
}

/// Removes a file, or else leaves it in `folder` to be swept. Either way its name is free at once, which on Windows it
/// would not be while the file is open.
pub fn discard_into(path: &Path, folder: &Path) -> std::io::Result<()> {
    let litter = fresh_name(folder);
    fs::rename(path, &litter)?;
    let _stays_if_it_is_mapped = fs::remove_file(litter);
    Ok(())
}
