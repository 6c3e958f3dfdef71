//! `FILE` streams over mapped bytes. One gets a descriptor when `fileno` asks for it, and is turned into an ordinary
//! stream, in place, for what glibc's cookie streams cannot do.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::IntoRawFd;

use libc::FILE;
use rustix::fs::{Mode, OFlags};

use super::served::{self, Stored};
use crate::base::errno::{self, Errno, Result, contained};
use crate::base::kernel;
use crate::hooks::{control, io, stdio};

/// In place of the descriptor, it tells our streams from all others. glibc takes anything but -1 to mean "open".
const MARK: c_int = -0x6c70_616b;
/// More than `struct _IO_wide_data` takes.
const WIDE_DATA_SIZE: usize = 512;
const END_OR_ERROR_SEEN: c_int = 0x30;
/// The read pointers are in the area that `ungetc` fills.
const IN_BACKUP: c_int = 0x100;

/// glibc's `struct _IO_FILE`, whose layout is part of its ABI, and what `fopencookie` puts after it.
#[repr(C)]
struct CookieFile {
    flags: c_int,
    read_next: *const u8,
    read_end: *const u8,
    pointers: [*mut c_void; 11],
    descriptor: c_int,
    more: [u32; 11],
    wide_data: *mut c_void,
    rest: [u64; 6],
    functions: *const c_void,
    cookie: *mut Stream,
}

#[repr(C)]
struct Callbacks {
    read: unsafe extern "C-unwind" fn(*mut Stream, *mut c_char, usize) -> isize,
    write: Option<unsafe extern "C" fn()>,
    seek: unsafe extern "C-unwind" fn(*mut Stream, *mut i64, c_int) -> c_int,
    close: unsafe extern "C-unwind" fn(*mut Stream) -> c_int,
}

unsafe extern "C" {
    fn fopencookie(cookie: *mut c_void, mode: *const c_char, callbacks: Callbacks) -> *mut FILE;
    fn flockfile(stream: *mut FILE);
    fn funlockfile(stream: *mut FILE);
}

struct Stream {
    file: Stored,
    /// Unused once there is a descriptor: stream and descriptor then share the descriptor's.
    offset: u64,
    descriptor: Option<c_int>,
    open_flags: c_int,
    wants_no_buffer: bool,
}

unsafe extern "C-unwind" fn read(stream: *mut Stream, out: *mut c_char, count: usize) -> isize {
    // SAFETY: glibc passes our cookie with the stream locked, and room for `count` bytes.
    unsafe {
        let stream = &mut *stream;
        if let Some(fd) = stream.descriptor {
            return io::read(fd, out.cast(), count);
        }
        io::pthread_testcancel();
        let bytes = stream.file.at(stream.offset, count);
        out.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        stream.offset += bytes.len() as u64;
        bytes.len() as isize
    }
}

unsafe extern "C-unwind" fn seek(stream: *mut Stream, offset: *mut i64, whence: c_int) -> c_int {
    // SAFETY: glibc passes our cookie with the stream locked, and a valid offset.
    unsafe {
        let stream = &mut *stream;
        *offset = match stream.descriptor {
            Some(fd) => io::lseek(fd, *offset, whence),
            None => errno::reply(
                stream
                    .file
                    .seek(stream.offset, *offset, whence)
                    .inspect(|target| stream.offset = *target)
                    .map(|target| target as i64),
            ),
        };
        if *offset < 0 { -1 } else { 0 }
    }
}

unsafe extern "C-unwind" fn close(stream: *mut Stream) -> c_int {
    // SAFETY: glibc passes our cookie for the last time.
    unsafe { Box::from_raw(stream).descriptor.map_or(0, |fd| control::close(fd)) }
}

pub fn new(file: Stored, open_flags: c_int) -> Result<*mut FILE> {
    let cookie =
        Box::into_raw(Box::new(Stream { file, offset: 0, descriptor: None, open_flags, wants_no_buffer: false }));
    // SAFETY: the callbacks fit the cookie, and a stream from `fopencookie` is a `CookieFile`.
    unsafe {
        let stream = fopencookie(cookie.cast(), c"r".as_ptr(), Callbacks { read, write: None, seek, close });
        if stream.is_null() {
            drop(Box::from_raw(cookie));
            return Err(Errno::NOMEM);
        }
        (*stream.cast::<CookieFile>()).descriptor = MARK;
        Ok(stream)
    }
}

/// One of our streams, locked.
pub struct Locked(*mut CookieFile);

impl Drop for Locked {
    fn drop(&mut self) {
        // SAFETY: `lock` locked it.
        unsafe { funlockfile(self.0.cast()) }
    }
}

/// `None` for any other stream.
///
/// # Safety
/// `stream` is null, or open.
#[inline]
pub unsafe fn lock(stream: *mut FILE) -> Option<Locked> {
    let file = stream.cast::<CookieFile>();
    // SAFETY: every stream starts with `struct _IO_FILE`. It is checked again, as another thread may have converted it.
    unsafe {
        if file.is_null() || (*file).descriptor != MARK {
            return None;
        }
        flockfile(stream);
        Some(Locked(file)).filter(|_| (*file).descriptor == MARK)
    }
}

impl Locked {
    fn stream(&mut self) -> &mut Stream {
        // SAFETY: the mark says that the cookie is ours, and the lock that no one else is using it.
        unsafe { &mut *(*self.0).cookie }
    }

    fn ensure_descriptor(&mut self) -> Result<c_int> {
        let stream = self.stream();
        let fd = stream
            .descriptor
            .map_or_else(|| contained(|| stream.file.clone().into_descriptor(stream.open_flags, stream.offset)), Ok)?;
        Ok(*stream.descriptor.insert(fd))
    }

    pub fn descriptor(mut self) -> Result<c_int> {
        let fd = self.ensure_descriptor()?;
        if self.stream().wants_no_buffer {
            self.make_ordinary()?;
        }
        Ok(fd)
    }

    /// An unbuffered cookie stream is read a byte at a time. Only a descriptor's offset can show that there still is
    /// a buffer, so until there is one the buffer stays.
    pub fn drop_buffer(mut self) -> Result<()> {
        self.stream().wants_no_buffer = true;
        if self.stream().descriptor.is_some() { self.make_ordinary() } else { Ok(()) }
    }

    /// Makes it a stream on a real descriptor, at the same position.
    pub fn make_ordinary(mut self) -> Result<()> {
        let (file, wants_no_buffer) = (self.0, self.stream().wants_no_buffer);
        let fd = self.ensure_descriptor()?;
        served::promote(fd)?;
        let mode: &CStr = if rustix::io::fcntl_getfd(kernel::borrow(fd))?.is_empty() { c"r" } else { c"re" };
        // SAFETY: the stream is open and locked, and `reopen` makes it fit for `freopen`.
        unsafe {
            let pushed_count =
                if (*file).flags & IN_BACKUP == 0 { 0 } else { (*file).read_end.offset_from((*file).read_next) };
            let pushed_back = Vec::from_iter((0..pushed_count).map(|_| libc::fgetc(file.cast())));
            let (position, seen) = (libc::ftello(file.cast()), (*file).flags & END_OR_ERROR_SEEN);
            let no_path = crate::base::hook::CPath::from_ptr(std::ptr::null());
            if self.reopen(|| stdio::freopen::real(no_path, mode.into(), file.cast()))?.is_null() {
                return Err(errno::last());
            }
            if wants_no_buffer {
                stdio::setvbuf::real(file.cast(), std::ptr::null_mut(), libc::_IONBF, 0);
            }
            libc::fseeko(file.cast(), position, libc::SEEK_SET);
            pushed_back.into_iter().rev().for_each(|byte| _ = libc::ungetc(byte, file.cast()));
            (*file).flags |= seen;
        }
        Ok(())
    }

    /// Gives the stream what `freopen` expects, a descriptor and room for wide data, and calls `freopen`, which
    /// makes it an ordinary stream without closing the cookie.
    pub fn reopen(&mut self, freopen: impl FnOnce() -> *mut FILE) -> Result<*mut FILE> {
        let any = || rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).map(IntoRawFd::into_raw_fd);
        let fd = self.stream().descriptor.map_or_else(any, Ok)?;
        // SAFETY: the stream is ours and locked. glibc never frees wide data, so that is not freed here either.
        unsafe {
            libc::fflush(self.0.cast());
            served::forget(fd);
            let cookie = (*self.0).cookie;
            (*self.0).wide_data = Box::into_raw(Box::new([0u64; WIDE_DATA_SIZE / 8])).cast();
            (*self.0).descriptor = fd;
            let reopened = freopen();
            drop(Box::from_raw(cookie));
            Ok(reopened)
        }
    }
}

const _: () = {
    use std::mem::offset_of;
    assert!(offset_of!(CookieFile, descriptor) == 112 && offset_of!(CookieFile, wide_data) == 160);
    assert!(offset_of!(CookieFile, functions) == 216);
};
