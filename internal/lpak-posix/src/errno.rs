//! The one mapping from lpak's errors to errno.

use std::error::Error as _;
use std::ffi::c_int;
use std::io;

use lpak_reader::{Error, ErrorKind};

/// The code that a filesystem would give. `None` for what a filesystem has no word for, such as a damaged pack.
pub fn errno_of(cause: &Error) -> Option<c_int> {
    if let Some(code) = cause.raw_os_error().filter(|_| cfg!(unix)) {
        return Some(code);
    }
    let system_kind = cause.source().and_then(|source| source.downcast_ref()).map(io::Error::kind);
    Some(match (system_kind, cause.kind()) {
        (Some(io::ErrorKind::AlreadyExists), _) => libc::EEXIST,
        (Some(io::ErrorKind::DirectoryNotEmpty), _) => libc::ENOTEMPTY,
        (Some(io::ErrorKind::InvalidFilename), _) => libc::ENAMETOOLONG,
        (Some(io::ErrorKind::InvalidInput), _) => libc::EINVAL,
        (Some(io::ErrorKind::StorageFull), _) => libc::ENOSPC,
        (Some(io::ErrorKind::OutOfMemory), _) => libc::ENOMEM,
        (Some(io::ErrorKind::PermissionDenied), _) => libc::EACCES,
        (_, ErrorKind::NotFound) => libc::ENOENT,
        (_, ErrorKind::IsADirectory) => libc::EISDIR,
        (_, ErrorKind::NotADirectory) => libc::ENOTDIR,
        (_, ErrorKind::ReadOnly) => libc::EROFS,
        (_, ErrorKind::InvalidInput | ErrorKind::InvalidName) => libc::EINVAL,
        _ => return None,
    })
}
