//! Archives that are read on request: through the caller's functions, or from a part of its file.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;

use lpak_reader::{ReadAt, Result};

/// `lpak_reader`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    context: *mut c_void,
    size: u64,
    read_at: Option<extern "C" fn(*mut c_void, *mut c_void, usize, u64) -> i64>,
    close: Option<extern "C" fn(*mut c_void)>,
}

/// Callbacks that lpak has taken over, and so must close.
pub struct Reader(Callbacks);

// SAFETY: the header says that any thread may call them.
unsafe impl Send for Reader {}
// SAFETY: the header says that several threads may call `read_at` at once.
unsafe impl Sync for Reader {}

impl Reader {
    /// `None` if they cannot read. They are closed then too.
    pub fn adopt(callbacks: &Callbacks) -> Option<Reader> {
        Some(Reader(*callbacks)).filter(|_| callbacks.read_at.is_some())
    }
}

impl ReadAt for Reader {
    fn size(&self) -> u64 {
        self.0.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let Callbacks { context, read_at, .. } = self.0;
        let count = read_at.map_or(-1, |read_at| read_at(context, buffer.as_mut_ptr().cast(), buffer.len(), offset));
        usize::try_from(count).map_err(|_| io::Error::other(format!("read_at failed at offset {offset}")))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(close) = self.0.close {
            close(self.0.context);
        }
    }
}

/// A descriptor of our own for the caller's file.
#[cfg(unix)]
pub fn duplicate(descriptor: c_int) -> Result<File> {
    const AFTER_STANDARD_STREAMS: c_int = 3;
    // SAFETY: this touches no memory, and a number that is not open only makes it fail.
    let own = unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, AFTER_STANDARD_STREAMS) };
    if own < 0 {
        return Err(io::Error::last_os_error().into());
    }
    // SAFETY: it was just made, and nothing else has it.
    Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(own) })
}

#[cfg(not(unix))]
pub fn duplicate(_: c_int) -> Result<File> {
    let message = "a descriptor cannot be mounted on this system; use lpak_mount_reader";
    Err(lpak_archive::error(lpak_reader::ErrorKind::Unsupported, message))
}
