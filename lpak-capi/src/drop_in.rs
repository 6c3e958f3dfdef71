//! The functions that fall back to the disk.

use std::ffi::{CStr, CString, c_int};
use std::io;
use std::path::Path;

use libc::FILE;
use lpak_reader::internal::{Keep, error, open_packed, path_to_write};
use lpak_reader::{Error, ErrorKind, Result, fs};

use crate::arguments::Text;
use crate::errors::{attempt, count};
use crate::file_stream;

fn plain_fopen(path: &CStr, mode: &CStr) -> io::Result<*mut FILE> {
    // SAFETY: both are C strings.
    let stream = unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) };
    if stream.is_null() { Err(io::Error::last_os_error()) } else { Ok(stream) }
}

fn open(path: &Path, raw_path: &CStr, mode: &CStr) -> Result<*mut FILE> {
    let letters = mode.to_bytes().split(|letter| *letter == b',').next().unwrap_or_default();
    if letters.starts_with(b"r") && !letters.contains(&b'+') {
        return match open_packed(path, file_stream::over, || plain_fopen(raw_path, mode)) {
            // fopen opens a folder.
            Err(cause) if cause.kind() == io::ErrorKind::IsADirectory => {
                Ok(plain_fopen(raw_path, mode).map_err(|_| cause)?)
            }
            opened => Ok(opened?),
        };
    }
    let keep = if letters.starts_with(b"w") && !letters.contains(&b'x') { Keep::Nothing } else { Keep::Contents };
    let in_home =
        path_to_write(path, keep)?.and_then(|path| CString::new(path.into_os_string().into_encoded_bytes()).ok());
    Ok(plain_fopen(in_home.as_deref().unwrap_or(raw_path), mode)?)
}

fn set_errno(cause: &Error) {
    let code = cause.raw_os_error().filter(|_| cfg!(unix)).unwrap_or(match cause.kind() {
        ErrorKind::NotFound => libc::ENOENT,
        ErrorKind::IsADirectory => libc::EISDIR,
        ErrorKind::NotADirectory => libc::ENOTDIR,
        ErrorKind::ReadOnly => libc::EROFS,
        ErrorKind::InvalidInput | ErrorKind::InvalidName => libc::EINVAL,
        _ => libc::EIO,
    });
    unsafe extern "C" {
        #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
        #[cfg_attr(target_os = "android", link_name = "__errno")]
        #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__error")]
        #[cfg_attr(windows, link_name = "_errno")]
        fn errno_location() -> *mut c_int;
    }
    // SAFETY: the C library gives every thread a valid errno.
    unsafe { *errno_location() = code };
}

/// As [`attempt`], and a failure sets errno too.
pub fn with_errno<T>(call: impl FnOnce() -> Result<T>) -> Option<T> {
    attempt(call).inspect_err(set_errno).ok()
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_fopen(path: Text, mode: Text) -> *mut FILE {
    with_errno(|| open(path.path()?, path.raw()?, mode.raw()?)).unwrap_or_default()
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_exists(path: Text) -> c_int {
    attempt(|| Ok(fs::exists(path.path()?)?)).unwrap_or(false).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_size(path: Text) -> i64 {
    count(|| match fs::metadata(path.path()?)? {
        found if found.is_dir() => {
            Err(error(ErrorKind::IsADirectory, format_args!("{} is a folder", path.path()?.display())))
        }
        found => Ok(found.len()),
    })
}
