//! A `FILE` on Windows. It is made from a handle, by the caller's own C runtime: a process can have several, and none
//! can use another's streams.
//!
//! The handle is opened here, and not by `_wfopen`, which would keep the file from being renamed or saved over, and
//! would end paths at 260 characters.

use std::ffi::{CStr, CString, c_char, c_int};
use std::io::{self, Seek};
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::path::Path;

use libc::{FILE, O_APPEND, O_BINARY, O_CREAT, O_EXCL, O_RDWR, O_TEXT, O_TRUNC, O_WRONLY};
use lpak_posix::flags_of;

/// `lpak_runtime_`.
#[repr(C)]
pub struct Runtime {
    open_osfhandle: unsafe extern "C" fn(isize, c_int) -> c_int,
    fdopen: unsafe extern "C" fn(c_int, *const c_char) -> *mut FILE,
    close: unsafe extern "C" fn(c_int) -> c_int,
    /// `_O_TEXT` or `_O_BINARY`, for a mode that names neither.
    default_mode: c_int,
    /// The errno of a failure.
    pub error: c_int,
}

impl Runtime {
    /// The one that lpak itself is linked to.
    pub fn own() -> Runtime {
        let (open_osfhandle, fdopen, close) = (libc::open_osfhandle, libc::fdopen, libc::close);
        Runtime { open_osfhandle, fdopen, close, default_mode: O_TEXT, error: 0 }
    }
}

/// A file that is ready to become a stream.
pub struct Stream(std::fs::File);

fn flags(mode: &CStr) -> io::Result<c_int> {
    // Without a descriptor of its own making, the runtime would ignore `ccs=`, and `D` would not delete the file.
    let is_plain = !mode.to_bytes().iter().any(|letter| b",D".contains(letter));
    let refusal = || io::Error::new(io::ErrorKind::InvalidInput, "that mode is not supported");
    flags_of(mode.to_bytes()).filter(|_| is_plain).ok_or_else(refusal)
}

impl Stream {
    pub fn on_disk(path: &Path, mode: &CStr) -> io::Result<Stream> {
        let flags = flags(mode)?;
        let has = |flag: c_int| flags & flag != 0;
        let mut options = std::fs::File::options();
        options.read(!has(O_WRONLY)).write(has(O_WRONLY | O_RDWR)).truncate(has(O_TRUNC));
        options.create(has(O_CREAT)).create_new(has(O_CREAT) && has(O_EXCL));
        lpak_files::settled(path, |path| options.open(path)).map(Stream)
    }

    /// Windows has no streams over memory, so this is a temporary copy.
    pub fn over(mut file: lpak_reader::File) -> io::Result<Stream> {
        let mut copy = lpak_files::scratch_beside(&std::env::temp_dir().join("copy"))?;
        io::copy(&mut file, &mut copy)?;
        copy.rewind().map(|()| Stream(copy))
    }

    pub fn give(self, mode: &CStr, runtime: &Runtime) -> io::Result<*mut FILE> {
        let has = |letter: u8| mode.to_bytes().contains(&letter);
        let is_text = has(b't') || (!has(b'b') && runtime.default_mode != O_BINARY);
        let flags = flags(mode)? & (O_WRONLY | O_RDWR | O_APPEND) | if is_text { O_TEXT } else { O_BINARY };
        // The runtime ends the process at a letter that it does not know.
        let letters = [&mode.to_bytes()[..1], if has(b'+') { b"+" } else { b"" }, if is_text { b"t" } else { b"b" }];
        let plain_mode = CString::new(letters.concat())?;
        let too_many = || io::Error::other("the C runtime has too many open files");
        // SAFETY: these are the runtime's functions of those names. The handle is the descriptor's once that exists,
        // and the descriptor the stream's.
        unsafe {
            let descriptor = (runtime.open_osfhandle)(self.0.as_raw_handle() as isize, flags);
            if descriptor < 0 {
                return Err(too_many());
            }
            let _now_the_runtimes = self.0.into_raw_handle();
            let stream = (runtime.fdopen)(descriptor, plain_mode.as_ptr());
            if stream.is_null() {
                (runtime.close)(descriptor);
                return Err(too_many());
            }
            Ok(stream)
        }
    }
}
