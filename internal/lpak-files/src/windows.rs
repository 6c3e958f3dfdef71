//! The calls that the standard library lacks on Windows, or makes in a way that does not suit.

#![allow(unsafe_code)]

use std::fs::{File, TryLockError};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    GetFileInformationByHandle, LockFile, MoveFileExW, UnlockFile,
};
use windows_sys::Win32::System::IO::DeviceIoControl;

/// Both halves of the offset of the one byte that is locked. No other handle can read or write a locked byte, so it
/// lies far past the end of any file.
const LOCKED_BYTE: u32 = 0x7fff_fffe;

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn is(cause: &io::Error, code: u32) -> bool {
    cause.raw_os_error() == Some(code as i32)
}

/// Whether a call may have failed only because some program has the file open.
pub(crate) fn may_be_in_use(cause: &io::Error) -> bool {
    is(cause, ERROR_ACCESS_DENIED) || is(cause, ERROR_SHARING_VIOLATION)
}

pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    // SAFETY: the handle is open, and the call takes no pointer.
    match checked(unsafe { LockFile(file.as_raw_handle(), LOCKED_BYTE, LOCKED_BYTE, 1, 0) }) {
        Err(cause) if is(&cause, ERROR_LOCK_VIOLATION) => Err(TryLockError::WouldBlock),
        outcome => outcome.map_err(TryLockError::Error),
    }
}

pub(crate) fn unlock(file: &File) {
    // SAFETY: the handle is open, and the call takes no pointer.
    let _closing_the_file_releases_it_too = unsafe { UnlockFile(file.as_raw_handle(), LOCKED_BYTE, LOCKED_BYTE, 1, 0) };
}

/// The volume's number, and the file's on it.
pub(crate) fn identity(file: &File) -> io::Result<(u64, u64)> {
    let mut found = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `found` is valid to write to.
    checked(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut found) })?;
    Ok((found.dwVolumeSerialNumber.into(), u64::from(found.nFileIndexHigh) << 32 | u64::from(found.nFileIndexLow)))
}

/// Opens a file, folder or link only to ask about it, which no other opener can forbid.
pub(crate) fn open_to_inspect(path: &Path) -> io::Result<File> {
    File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

/// Fails if some program has the file open, and does not let it be renamed.
pub(crate) fn check_movable(path: &Path) -> io::Result<()> {
    File::options().access_mode(DELETE).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path).map(drop)
}

/// In the form that starts with `\\?\`, which lifts the limit of 260 characters.
fn unlimited(path: &Path) -> io::Result<Vec<u16>> {
    let path = std::path::absolute(path)?;
    let (start, replaced) = match path.components().next() {
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::Disk(_)) => (r"\\?\", 0),
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::UNC(..)) => (r"\\?\UNC\", 2),
        _ => ("", 0),
    };
    Ok(start.encode_utf16().chain(path.as_os_str().encode_wide().skip(replaced)).chain([0]).collect())
}

pub(crate) fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (unlimited(from)?, unlimited(to)?);
    // SAFETY: both end in NUL.
    checked(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), 0) })
}

/// A filesystem that has no holes, such as FAT, refuses, and is only slower.
pub(crate) fn set_sparse(file: &File) {
    const FSCTL_SET_SPARSE: u32 = 0x0009_00c4;
    let (nothing, mut returned) = (std::ptr::null_mut(), 0);
    // SAFETY: the handle is open and not overlapped, and this request needs no buffers.
    unsafe {
        DeviceIoControl(file.as_raw_handle(), FSCTL_SET_SPARSE, nothing, 0, nothing, 0, &mut returned, nothing.cast())
    };
}
