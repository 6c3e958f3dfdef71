//! The calls on an open file. None but closing takes the library's lock.

use std::ffi::{c_int, c_void};

use crate::boundary::{guarded, status};
use crate::error::{Code, Result};
use crate::handles::Handle;
use crate::library::Library;
use crate::stream::{Buffered, bytes_at, room_at};

#[inline]
pub fn with_file<T>(file: Option<&Handle>, work: impl FnOnce(&mut Buffered) -> Result<T>) -> Result<T> {
    guarded(|| file.ok_or_else(|| Code::InvalidArgument.record())?.with(work))
}

/// A file whose last bytes cannot be written stays open, so that the game can try again.
#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_close(file: *const Handle) -> c_int {
    status(|| {
        let handle = Handle::find(file)?;
        // Other threads need not wait for the disk.
        handle.with(Buffered::finish)?;
        let _library = Library::lock();
        handle.discard();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_readBytes(file: Option<&Handle>, out: *mut c_void, size: u64) -> i64 {
    // SAFETY: the game passes room for that many bytes.
    with_file(file, |file| file.read(unsafe { room_at(out, size) }?)).map_or(-1, |count| count as i64)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_writeBytes(file: Option<&Handle>, bytes: *const c_void, size: u64) -> i64 {
    // SAFETY: the game passes that many bytes.
    with_file(file, |file| file.write(unsafe { bytes_at(bytes, size) }?)).map_or(-1, |count| count as i64)
}

fn whole_objects(bytes: i64, size: u32) -> i64 {
    if bytes > 0 { bytes / i64::from(size) } else { bytes }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_read(file: Option<&Handle>, out: *mut c_void, size: u32, count: u32) -> i64 {
    // SAFETY: the game passes room for that many objects.
    whole_objects(unsafe { PHYSFS_readBytes(file, out, u64::from(size) * u64::from(count)) }, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_write(file: Option<&Handle>, bytes: *const c_void, size: u32, count: u32) -> i64 {
    // SAFETY: the game passes that many objects.
    whole_objects(unsafe { PHYSFS_writeBytes(file, bytes, u64::from(size) * u64::from(count)) }, size)
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_eof(file: Option<&Handle>) -> c_int {
    with_file(file, Buffered::is_at_end).unwrap_or(false).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_tell(file: Option<&Handle>) -> i64 {
    with_file(file, Buffered::tell).map_or(-1, |position| position as i64)
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_seek(file: Option<&Handle>, position: u64) -> c_int {
    with_file(file, |file| file.seek(position)).is_ok().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_fileLength(file: Option<&Handle>) -> i64 {
    with_file(file, Buffered::length).map_or(-1, |length| length as i64)
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_setBuffer(file: Option<&Handle>, size: u64) -> c_int {
    with_file(file, |file| file.set_buffer(size)).is_ok().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_flush(file: Option<&Handle>) -> c_int {
    with_file(file, Buffered::flush_and_commit).is_ok().into()
}
