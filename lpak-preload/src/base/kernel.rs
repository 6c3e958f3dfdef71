//! Small helpers over direct system calls, which no hook sees and which leave errno alone.

use std::ffi::{CString, c_int};
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustix::fs::{CWD, FileType, Mode, Stat};

use super::errno::{Errno, Result};

/// A number that the program gave us. The kernel checks it, so a bad one is only `EBADF`.
pub fn borrow(fd: c_int) -> BorrowedFd<'static> {
    // SAFETY: it is used for single calls, never closed, and never -1.
    unsafe { BorrowedFd::borrow_raw(if fd < 0 && fd != libc::AT_FDCWD { c_int::MAX } else { fd }) }
}

pub fn fd_path(fd: c_int) -> Vec<u8> {
    format!("/proc/thread-self/fd/{fd}").into_bytes()
}

/// In the shim an absolute path has no trailing slash, so `/` is empty. This is how the kernel wants it.
pub fn spelled(path: &[u8]) -> &[u8] {
    if path.is_empty() { b"/" } else { path }
}

pub fn c_string(path: &[u8]) -> CString {
    CString::new(spelled(path)).unwrap_or_default()
}

pub fn parent(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|byte| *byte == b'/').unwrap_or(0)]
}

pub fn read_link(path: &[u8]) -> Result<Vec<u8>> {
    Ok(rustix::fs::readlinkat(CWD, spelled(path), Vec::new())?.into_bytes())
}

pub fn kind(status: &Stat) -> FileType {
    FileType::from_raw_mode(status.st_mode)
}

pub fn real_folder(path: &[u8]) -> Option<Stat> {
    rustix::fs::stat(spelled(path)).ok().filter(|status| kind(status) == FileType::Directory)
}

/// `path`, or the nearest folder above it that is on disk.
pub fn nearest_real_folder(mut path: &[u8]) -> &[u8] {
    while !path.is_empty() && real_folder(path).is_none() {
        path = parent(path);
    }
    path
}

/// Makes `path` and the folders above it, below the first `existing` bytes.
pub fn make_folders(path: &[u8], existing: usize, mode: u32) -> Result<()> {
    let ends = (existing + 1..=path.len()).filter(|end| path.get(*end).is_none_or(|byte| *byte == b'/'));
    ends.into_iter().try_for_each(|end| match rustix::fs::mkdir(&path[..end], Mode::from_raw_mode(mode)) {
        Err(Errno::EXIST) => Ok(()),
        made => made,
    })
}

pub const SCRATCH_TOPS: [&str; 3] = ["/dev/shm", "/tmp", "/var/tmp"];

/// Makes a new private folder, on tmpfs if possible, whose name starts with `prefix`.
pub fn scratch_folder(prefix: &str) -> Result<Vec<u8>> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    let (process, count) = (rustix::process::getpid().as_raw_nonzero(), COUNT.fetch_add(1, Relaxed));
    let mut outcome = Err(Errno::NOENT);
    for top in SCRATCH_TOPS {
        let path = format!("{top}/{prefix}{process}-{count}-{}", now.tv_nsec);
        outcome = outcome.or_else(|_| rustix::fs::mkdir(&path, Mode::RWXU).map(|()| path.into_bytes()));
    }
    outcome
}

pub fn complain(message: std::fmt::Arguments<'_>) {
    // With stderr closed there is no one to tell.
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("lpak: {message}\n").as_bytes());
}
