//! What the standard library makes the same on every system.

use std::ffi::{OsStr, c_int};
use std::path::{MAIN_SEPARATOR_STR, Path, is_separator};
use std::{fs, io};

use crate::abi::{DIRECTORY, OTHER, REGULAR, SYMLINK};

pub fn bytes(name: &OsStr) -> &[u8] {
    name.as_encoded_bytes()
}

/// With a separator at the end.
pub fn as_folder(path: &[u8]) -> Vec<u8> {
    let has_one = path.last().is_some_and(|last| is_separator(char::from(*last)));
    if has_one { path.to_vec() } else { [path, MAIN_SEPARATOR_STR.as_bytes()].concat() }
}

pub fn kind_of(kind: fs::FileType) -> c_int {
    match kind {
        _ if kind.is_file() => REGULAR,
        _ if kind.is_dir() => DIRECTORY,
        _ if kind.is_symlink() => SYMLINK,
        _ => OTHER,
    }
}

/// A file, a link or an empty folder.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(_) if path.symlink_metadata().is_ok_and(|found| found.is_dir()) => fs::remove_dir(path),
        outcome => outcome,
    }
}
