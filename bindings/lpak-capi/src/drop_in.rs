//! The functions that fall back to the disk.

use std::ffi::{CStr, c_int};
use std::io;
use std::path::Path;

use libc::FILE;
use lpak_archive::error;
use lpak_posix::{change_of, flags_of};
use lpak_reader::unstable::process::{open_to_read, open_to_write};
use lpak_reader::{ErrorKind, Result, fs};

use crate::arguments::Text;
use crate::errors::{attempt, count, invalid, with_errno};
#[cfg(windows)]
use crate::file_stream::Runtime;
use crate::file_stream::Stream;
use crate::host::unhooked;

fn open(path: &Path, mode: &CStr) -> Result<Stream> {
    let on_disk = |path: &Path| Stream::on_disk(path, mode);
    let flags = flags_of(mode.to_bytes()).ok_or_else(|| invalid("the mode must start with r, w or a"))?;
    if let Some(change) = change_of(flags) {
        return open_to_write(path, change, on_disk);
    }
    match open_to_read(path, Stream::over, on_disk) {
        // fopen opens a folder.
        Err(cause) if cause.kind() == io::ErrorKind::IsADirectory => Ok(on_disk(path).map_err(|_| cause)?),
        opened => Ok(opened?),
    }
}

#[cfg(windows)]
#[unsafe(no_mangle)]
pub extern "C" fn lpak_fopen_in_(runtime: &mut Runtime, path: Text, mode: Text) -> *mut FILE {
    let stream = with_errno(|| Ok(open(path.path()?, mode.raw()?)?.give(mode.raw()?, runtime)?));
    runtime.error = crate::errno::get();
    stream.unwrap_or_default()
}

/// For a caller that does not use the header.
#[cfg(windows)]
#[unsafe(no_mangle)]
pub extern "C" fn lpak_fopen(path: Text, mode: Text) -> *mut FILE {
    lpak_fopen_in_(&mut Runtime::own(), path, mode)
}

#[cfg(unix)]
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
