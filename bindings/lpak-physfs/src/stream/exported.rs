//! A stream of ours as a `PHYSFS_Io`, for an archiver that the game registered.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

use super::interface::{Stream, bytes_at, room_at};
use crate::abi::Io;
use crate::boundary::guarded;
use crate::error::Result;

#[repr(C)]
struct Exported {
    io: Io,
    stream: Box<dyn Stream>,
}

/// Its `destroy` frees it.
pub fn export(stream: Box<dyn Stream>) -> NonNull<Io> {
    let io = Io {
        version: 0,
        opaque: ptr::null_mut(),
        read: Some(read),
        write: Some(write),
        seek: Some(seek),
        tell: Some(tell),
        length: Some(length),
        duplicate: Some(duplicate),
        flush: Some(flush),
        destroy: Some(destroy),
    };
    let exported = Box::into_raw(Box::new(Exported { io, stream }));
    // SAFETY: it was just allocated. An archiver may copy the io, so the way back is through `opaque`.
    unsafe {
        (*exported).io.opaque = exported.cast();
        NonNull::new_unchecked(exported.cast())
    }
}

/// # Safety
/// `io` is from [`export`], and no other thread is using it.
unsafe fn with<T>(io: *mut Io, failure: T, work: impl FnOnce(&mut dyn Stream) -> Result<T>) -> T {
    // SAFETY: `export` set `opaque`.
    guarded(|| work(unsafe { &mut *(*(*io).opaque.cast::<Exported>()).stream })).unwrap_or(failure)
}

unsafe extern "C" fn read(io: *mut Io, out: *mut c_void, size: u64) -> i64 {
    // SAFETY: an io's function is called with that io, and with room for `size` bytes.
    unsafe { with(io, -1, |stream| Ok(stream.read(room_at(out, size)?)? as i64)) }
}

unsafe extern "C" fn write(io: *mut Io, bytes: *const c_void, size: u64) -> i64 {
    // SAFETY: an io's function is called with that io, and with `size` bytes.
    unsafe { with(io, -1, |stream| Ok(stream.write(bytes_at(bytes, size)?)? as i64)) }
}

unsafe extern "C" fn seek(io: *mut Io, position: u64) -> c_int {
    // SAFETY: an io's function is called with that io.
    unsafe { with(io, 0, |stream| stream.seek(position).map(|()| 1)) }
}

unsafe extern "C" fn tell(io: *mut Io) -> i64 {
    // SAFETY: an io's function is called with that io.
    unsafe { with(io, -1, |stream| Ok(stream.tell()? as i64)) }
}

unsafe extern "C" fn length(io: *mut Io) -> i64 {
    // SAFETY: an io's function is called with that io.
    unsafe { with(io, -1, |stream| Ok(stream.length()? as i64)) }
}

unsafe extern "C" fn duplicate(io: *mut Io) -> *mut Io {
    // SAFETY: an io's function is called with that io.
    unsafe { with(io, ptr::null_mut(), |stream| Ok(export(stream.duplicate()?).as_ptr())) }
}

unsafe extern "C" fn flush(io: *mut Io) -> c_int {
    // SAFETY: an io's function is called with that io.
    unsafe { with(io, 0, |stream| stream.sync().map(|()| 1)) }
}

unsafe extern "C" fn destroy(io: *mut Io) {
    let _ = guarded(|| {
        // SAFETY: `export` made this box, and an io is destroyed once.
        drop(unsafe { Box::from_raw((*io).opaque.cast::<Exported>()) });
        Ok(())
    });
}
