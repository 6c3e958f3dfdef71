use std::ffi::{c_int, c_void};
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::MaybeUninit;

use lpak_reader::{Bytes, File, Result, Vfs};

use crate::arguments::{Text, required, room};
use crate::cancellation::uncancelled;
use crate::errors::{boxed, count, invalid, status};
use crate::host::reading;

#[repr(C)]
pub struct Borrowed {
    data: *const u8,
    size: usize,
    owner: Option<Box<Bytes>>,
}

const NOTHING: Borrowed = Borrowed { data: std::ptr::null(), size: 0, owner: None };

#[unsafe(no_mangle)]
pub extern "C" fn lpak_read(vfs: Option<&Vfs>, name: Text, out: Option<&mut MaybeUninit<Borrowed>>) -> c_int {
    status(|| {
        let out = required(out)?.write(NOTHING);
        let bytes = reading(vfs, |vfs| vfs.read(name.name()?))?;
        *out = Borrowed { data: bytes.as_ptr(), size: bytes.len(), owner: Some(Box::new(bytes)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_read_into(vfs: Option<&Vfs>, name: Text, buffer: *mut c_void, capacity: usize) -> i64 {
    count(|| {
        // SAFETY: the header asks for this much room.
        let room = unsafe { room(buffer, capacity) }?;
        reading(vfs, |vfs| vfs.read_into(name.name()?, room)).map(|size| size as u64)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_release(bytes: Option<&mut Borrowed>) {
    bytes.into_iter().for_each(|bytes| *bytes = NOTHING);
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_open(vfs: Option<&Vfs>, name: Text) -> Option<Box<File>> {
    boxed(|| reading(vfs, |vfs| vfs.open(name.name()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_close(stream: Option<Box<File>>) {
    uncancelled(|| drop(stream));
}

/// Reads until `buffer` is full or the file ends.
///
/// # Safety
/// `buffer` is null, or has room for `size` bytes.
pub unsafe fn fill(file: &mut File, buffer: *mut c_void, size: usize) -> Result<u64> {
    if size == 0 {
        return Ok(0);
    }
    // SAFETY: the caller's promise.
    let mut room = unsafe { room(buffer, size) }?;
    loop {
        match file.read(room) {
            Ok(0) => return Ok((size - room.len()) as u64),
            Ok(count) => room = &mut room[count..],
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause.into()),
        }
    }
}

pub fn seek(file: &mut File, offset: i64, whence: c_int) -> Result<u64> {
    let base = match whence {
        libc::SEEK_SET => 0,
        libc::SEEK_CUR => file.stream_position()?,
        libc::SEEK_END => file.len(),
        _ => return Err(invalid("whence is not SEEK_SET, SEEK_CUR or SEEK_END")),
    };
    let target = base.checked_add_signed(offset).filter(|target| i64::try_from(*target).is_ok());
    Ok(file.seek(SeekFrom::Start(target.ok_or_else(|| invalid("the position is out of range"))?))?)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_stream_read(stream: Option<&mut File>, buffer: *mut c_void, size: usize) -> i64 {
    // SAFETY: the caller passes a buffer of that size.
    count(|| unsafe { fill(required(stream)?, buffer, size) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_stream_read_at(
    stream: Option<&File>,
    buffer: *mut c_void,
    size: usize,
    offset: u64,
) -> i64 {
    count(|| {
        // SAFETY: the caller passes a buffer of that size.
        let room = unsafe { room(buffer, size) }?;
        Ok(required(stream)?.read_at(room, offset)? as u64)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stream_seek(stream: Option<&mut File>, offset: i64, whence: c_int) -> i64 {
    count(|| seek(required(stream)?, offset, whence))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stream_tell(stream: Option<&mut File>) -> i64 {
    count(|| Ok(required(stream)?.stream_position()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stream_size(stream: Option<&File>) -> i64 {
    count(|| Ok(required(stream)?.len()))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_prefetch(vfs: Option<&Vfs>, name: Text) -> c_int {
    status(|| reading(vfs, |vfs| vfs.prefetch(name.name()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_verify(vfs: Option<&Vfs>) -> c_int {
    status(|| reading(vfs, Vfs::verify))
}
