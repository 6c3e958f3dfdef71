//! A `FILE` on Unix. One that reads a packed file calls back into lpak.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::path::Path;

use libc::FILE;
use lpak_reader::File;

use crate::cancellation::uncancelled;
use crate::errors::with_errno;
use crate::reading;

extern "C" fn close(file: Option<Box<File>>) -> c_int {
    uncancelled(|| drop(file));
    0
}

unsafe extern "C" fn read(file: &mut File, buffer: *mut c_void, size: usize) -> isize {
    // SAFETY: the C library passes a buffer of that size.
    with_errno(|| unsafe { reading::fill(file, buffer, size) }).map_or(-1, |count| count as isize)
}

extern "C" fn seek(file: &mut File, offset: i64, whence: c_int) -> i64 {
    with_errno(|| reading::seek(file, offset, whence)).map_or(-1, |position| position as i64)
}

/// # Safety
/// `file` comes from `Box::into_raw`, and becomes the stream's unless the result is null.
#[cfg(target_os = "linux")]
unsafe fn open_with_callbacks(file: *mut File) -> *mut libc::FILE {
    extern "C" fn seek_in_place(file: &mut File, offset: &mut i64, whence: c_int) -> c_int {
        *offset = seek(file, *offset, whence);
        if *offset < 0 { -1 } else { 0 }
    }
    #[repr(C)]
    struct Functions([*const (); 4]);
    unsafe extern "C" {
        fn fopencookie(cookie: *mut c_void, mode: *const c_char, functions: Functions) -> *mut libc::FILE;
    }
    // SAFETY: the functions are read, write, seek and close, and each takes this cookie.
    unsafe {
        fopencookie(
            file.cast(),
            c"r".as_ptr(),
            Functions([read as _, std::ptr::null(), seek_in_place as _, close as _]),
        )
    }
}

/// # Safety
/// `file` comes from `Box::into_raw`, and becomes the stream's unless the result is null.
#[cfg(not(target_os = "linux"))]
unsafe fn open_with_callbacks(file: *mut File) -> *mut libc::FILE {
    unsafe extern "C" fn read_int(file: &mut File, buffer: *mut c_char, size: c_int) -> c_int {
        // SAFETY: the same contract.
        unsafe { read(file, buffer.cast(), size.max(0) as usize) as c_int }
    }
    unsafe extern "C" {
        #[cfg_attr(target_os = "android", link_name = "funopen64")]
        fn funopen(
            cookie: *mut c_void,
            read: *const (),
            write: *const (),
            seek: *const (),
            close: *const (),
        ) -> *mut libc::FILE;
    }
    // SAFETY: each function takes this cookie.
    unsafe { funopen(file.cast(), read_int as _, std::ptr::null(), seek as _, close as _) }
}

/// An open stream, which is closed unless it is given to the caller.
pub struct Stream(*mut FILE);

impl Stream {
    pub fn give(self) -> *mut FILE {
        std::mem::ManuallyDrop::new(self).0
    }

    pub fn on_disk(path: &Path, mode: &CStr) -> io::Result<Stream> {
        let path = CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: both are C strings.
        let stream = unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) };
        if stream.is_null() { Err(io::Error::last_os_error()) } else { Ok(Stream(stream)) }
    }

    pub fn over(file: File) -> io::Result<Stream> {
        let file = Box::into_raw(Box::new(file));
        // SAFETY: the file is the stream's, or is taken back.
        unsafe {
            let stream = open_with_callbacks(file);
            if stream.is_null() {
                close(Some(Box::from_raw(file)));
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            Ok(Stream(stream))
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: it is open, and no one else has it.
        unsafe { libc::fclose(self.0) };
    }
}
