//! `FILE` streams over packed files. One gets a descriptor when `fileno` asks for it, and is turned into an ordinary
//! stream, in place, for what glibc's cookie streams cannot do.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::FILE;
use rustix::fs::{Mode, OFlags};

use super::packed_file::PackedFile;
use super::served;
use crate::base::c_path::CPath;
use crate::base::errno::{self, Errno, Result, contained};
use crate::base::kernel;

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

/// These reach the hooks, as the program's own calls do.
mod program {
    use std::ffi::{c_int, c_void};

    unsafe extern "C-unwind" {
        pub fn read(fd: c_int, out: *mut c_void, count: usize) -> isize;
        pub fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64;
        pub fn close(fd: c_int) -> c_int;
    }
}

next_function!(fn real_freopen = freopen(path: CPath<'_>, mode: CPath<'_>, stream: *mut FILE) -> *mut FILE);
next_function!(fn real_setvbuf = setvbuf(stream: *mut FILE, buffer: *mut c_char, mode: c_int, size: usize) -> c_int);

/// The wide data of a stream that has been made ordinary. glibc frees an ordinary stream's with the stream itself, so
/// this is freed by the `fclose` hook, which tells it by the cookie pointing to it too.
#[repr(C)]
pub struct WideData {
    room: [u64; WIDE_DATA_SIZE / 8],
    mark: c_int,
}

/// What has to be freed once `stream` is closed.
///
/// # Safety
/// `stream` is null, or open.
#[inline]
pub unsafe fn leftover(stream: *mut FILE) -> Option<*mut WideData> {
    let file = stream.cast::<CookieFile>();
    // SAFETY: every stream has wide data's pointer. Only one that is not in a block with its wide data is read further.
    unsafe {
        let wide_data = (!file.is_null() && HAS_CONVERTED.load(Relaxed)).then(|| (*file).wide_data)?;
        let is_apart = wide_data.addr().wrapping_add(1) > 1 && wide_data.addr().abs_diff(file.addr()) > WIDE_DATA_SIZE;
        let is_ours = is_apart && (*file).cookie.cast() == wide_data && (*wide_data.cast::<WideData>()).mark == MARK;
        is_ours.then_some(wide_data.cast())
    }
}

static HAS_CONVERTED: AtomicBool = AtomicBool::new(false);

struct Stream {
    file: PackedFile,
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
            return program::read(fd, out.cast(), count);
        }
        kernel::pthread_testcancel();
        let count = stream.file.available(stream.offset, count);
        errno::reply(stream.file.read(out.cast(), count, stream.offset).map(|()| {
            stream.offset += count as u64;
            count as isize
        }))
    }
}

unsafe extern "C-unwind" fn seek(stream: *mut Stream, offset: *mut i64, whence: c_int) -> c_int {
    // SAFETY: glibc passes our cookie with the stream locked, and a valid offset.
    unsafe {
        let stream = &mut *stream;
        *offset = match stream.descriptor {
            Some(fd) => program::lseek(fd, *offset, whence),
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
    unsafe { Box::from_raw(stream).descriptor.map_or(0, |fd| program::close(fd)) }
}

/// It takes over `descriptor`, which serves the same file.
pub fn new(file: PackedFile, open_flags: c_int, descriptor: Option<c_int>) -> Result<*mut FILE> {
    let cookie = Box::into_raw(Box::new(Stream { file, offset: 0, descriptor, open_flags, wants_no_buffer: false }));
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
        let fd = stream.descriptor.map_or_else(
            || contained(|| served::descriptor_for(stream.file.clone(), stream.open_flags, stream.offset)),
            Ok,
        )?;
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
        // `freopen` does the same, and if that failed it would end a stream that the program still holds.
        rustix::fs::open(kernel::fd_path(fd), OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        // SAFETY: the stream is open and locked, and `reopen` makes it fit for `freopen`.
        unsafe {
            let pushed_count =
                if (*file).flags & IN_BACKUP == 0 { 0 } else { (*file).read_end.offset_from((*file).read_next) };
            let pushed_back = Vec::from_iter((0..pushed_count).map(|_| libc::fgetc(file.cast())));
            let (position, seen) = (libc::ftello(file.cast()), (*file).flags & END_OR_ERROR_SEEN);
            let no_path = CPath::from_ptr(std::ptr::null());
            let _locked = self.reopen(|| real_freopen(no_path, mode.into(), file.cast()))?;
            if wants_no_buffer {
                real_setvbuf(file.cast(), std::ptr::null_mut(), libc::_IONBF, 0);
            }
            libc::fseeko(file.cast(), position, libc::SEEK_SET);
            pushed_back.into_iter().rev().for_each(|byte| _ = libc::ungetc(byte, file.cast()));
            (*file).flags |= seen;
        }
        Ok(())
    }

    /// Gives the stream what `freopen` expects, a descriptor and room for wide data, and calls `freopen`, which
    /// makes it an ordinary stream without closing the cookie.
    pub fn reopen(mut self, freopen: impl FnOnce() -> *mut FILE) -> Result<Locked> {
        let any = || rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).map(IntoRawFd::into_raw_fd);
        let fd = self.stream().descriptor.map_or_else(any, Ok)?;
        // SAFETY: the stream is ours and locked.
        unsafe {
            libc::fflush(self.0.cast());
            served::forget(fd);
            let cookie = (*self.0).cookie;
            let wide_data = Box::into_raw(Box::new(WideData { room: [0; _], mark: MARK }));
            HAS_CONVERTED.store(true, Relaxed);
            ((*self.0).wide_data, (*self.0).descriptor) = (wide_data.cast(), fd);
            let failure = freopen().is_null().then(errno::last);
            drop(Box::from_raw(cookie));
            if let Some(cause) = failure {
                // Since 2.41, glibc has freed the stream, and the lock with it.
                std::mem::forget(self);
                return Err(cause);
            }
            (*self.0).cookie = wide_data.cast();
        }
        Ok(self)
    }

    pub fn unlock(self) -> *mut FILE {
        self.0.cast()
    }
}

const _: () = {
    use std::mem::offset_of;
    assert!(offset_of!(CookieFile, descriptor) == 112 && offset_of!(CookieFile, wide_data) == 160);
    assert!(offset_of!(CookieFile, functions) == 216);
};
