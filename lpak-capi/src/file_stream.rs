//! A `FILE` that reads an open file, in whatever way the C library allows.

use std::io;

use libc::FILE;
use lpak_reader::File;

#[cfg(unix)]
mod callbacks {
    use std::ffi::{c_char, c_int, c_void};

    use lpak_reader::File;

    use crate::cancellation::uncancelled;
    use crate::errors::with_errno;
    use crate::reading;

    pub extern "C" fn close(file: Option<Box<File>>) -> c_int {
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
    pub unsafe fn open(file: *mut File) -> *mut libc::FILE {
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
    pub unsafe fn open(file: *mut File) -> *mut libc::FILE {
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
}

#[cfg(unix)]
pub fn over(file: File) -> io::Result<*mut FILE> {
    let file = Box::into_raw(Box::new(file));
    // SAFETY: the file is the stream's, or is taken back.
    unsafe {
        let stream = callbacks::open(file);
        if stream.is_null() {
            callbacks::close(Some(Box::from_raw(file)));
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        Ok(stream)
    }
}

/// Windows has no streams over memory, so this is a temporary copy.
#[cfg(not(unix))]
pub fn over(mut file: File) -> io::Result<*mut FILE> {
    struct Copy(*mut FILE);
    impl io::Write for Copy {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            // SAFETY: the stream is open, and the bytes are there.
            Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.0) })
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    // SAFETY: the stream is checked before it is used, and closed unless it is returned.
    unsafe {
        let stream = libc::tmpfile();
        if stream.is_null() {
            return Err(io::Error::other("cannot make a temporary file"));
        }
        io::copy(&mut file, &mut Copy(stream)).inspect_err(|_| _ = libc::fclose(stream))?;
        libc::rewind(stream);
        Ok(stream)
    }
}
