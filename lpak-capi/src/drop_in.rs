//! The functions that fall back to the disk.

use std::ffi::{CStr, CString, c_int};
use std::io;
use std::path::Path;

use libc::FILE;
use lpak_posix::{change_of, flags_of};
use lpak_reader::unstable::error;
use lpak_reader::unstable::process::{open_to_read, open_to_write};
use lpak_reader::{ErrorKind, Result, fs};

use crate::arguments::Text;
use crate::errors::{attempt, count, with_errno};
use crate::file_stream;
use crate::host::unhooked;

/// An open stream, which is closed unless it is given to the caller.
struct Stream(*mut FILE);

impl Stream {
    fn open(path: &Path, mode: &CStr) -> io::Result<Stream> {
        let path = CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: both are C strings.
        let stream = unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) };
        if stream.is_null() { Err(io::Error::last_os_error()) } else { Ok(Stream(stream)) }
    }

    fn give(self) -> *mut FILE {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: it is open, and no one else has it.
        unsafe { libc::fclose(self.0) };
    }
}

fn open(path: &Path, mode: &CStr) -> Result<Stream> {
    let on_disk = |path: &Path| Stream::open(path, mode);
    if let Some(change) = change_of(flags_of(mode.to_bytes()).ok_or(io::Error::from_raw_os_error(libc::EINVAL))?) {
        return open_to_write(path, change, on_disk);
    }
    match open_to_read(path, |file| file_stream::over(file).map(Stream), on_disk) {
        // fopen opens a folder.
        Err(cause) if cause.kind() == io::ErrorKind::IsADirectory => Ok(on_disk(path).map_err(|_| cause)?),
        opened => Ok(opened?),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_fopen(path: Text, mode: Text) -> *mut FILE {
    with_errno(|| unhooked(|| open(path.path()?, mode.raw()?))).map(Stream::give).unwrap_or_default()
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_exists(path: Text) -> c_int {
    attempt(|| unhooked(|| Ok(fs::exists(path.path()?)?))).unwrap_or(false).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_size(path: Text) -> i64 {
    count(|| match unhooked(|| Ok(fs::metadata(path.path()?)?))? {
        found if found.is_dir() => {
            Err(error(ErrorKind::IsADirectory, format_args!("{} is a folder", path.path()?.display())))
        }
        found => Ok(found.len()),
    })
}
