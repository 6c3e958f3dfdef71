//! Small helpers over direct system calls, which no hook sees and which leave errno alone.

use std::ffi::{CString, OsStr, c_int};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustix::fs::{CWD, FileType, Mode, Stat};
use rustix::io::{Errno, Result};

unsafe extern "C-unwind" {
    /// A thread that only ever reads must still be able to be cancelled.
    pub safe fn pthread_testcancel();
}

/// A number that the program gave us. The kernel checks it, so a bad one is only `EBADF`.
pub fn borrow(fd: c_int) -> BorrowedFd<'static> {
    // SAFETY: it is used for single calls, never closed, and never -1.
    unsafe { BorrowedFd::borrow_raw(if fd < 0 && fd != libc::AT_FDCWD { c_int::MAX } else { fd }) }
}

/// The program's limit on descriptor numbers, as far as the shim keeps its own near it.
pub fn usual_ceiling() -> c_int {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX).min(1024) as c_int
}

/// A duplicate for the shim to keep, at `lowest` or above, where it does not change the numbers that the program gets.
pub fn set_aside(fd: impl AsFd, lowest: c_int) -> Result<OwnedFd> {
    rustix::io::fcntl_dupfd_cloexec(fd, lowest.max(3))
}

/// Closes a descriptor that a call has just given, and that no one has seen.
pub fn close(fd: c_int) {
    // SAFETY: no one else has it.
    unsafe { rustix::io::close(fd) }
}

pub fn fd_path(fd: c_int) -> Vec<u8> {
    format!("/proc/thread-self/fd/{fd}").into_bytes()
}

/// In the shim an absolute path has no trailing slash, so `/` is empty. This is how the kernel wants it.
pub fn spelled(path: &[u8]) -> &[u8] {
    if path.is_empty() { b"/" } else { path }
}

/// The same path as the view takes it.
#[inline]
pub fn as_path(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(spelled(path)))
}

/// The reverse of [`as_path`].
#[inline]
pub fn as_bytes(path: &Path) -> &[u8] {
    let bytes = path.as_os_str().as_bytes();
    if bytes == b"/" { b"" } else { bytes }
}

pub fn c_path(path: &Path) -> CString {
    c_string(as_bytes(path))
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

/// Makes a folder of the shim's own with exactly this mode, whatever the program's umask is.
fn make_folder(path: &[u8], mode: u32) -> Result<()> {
    rustix::fs::mkdir(path, Mode::from_raw_mode(mode))?;
    rustix::fs::chmod(path, Mode::from_raw_mode(mode))
}

/// Makes `path` and the folders above it, below the first `existing` bytes.
pub fn make_folders(path: &[u8], existing: usize, mode: u32) -> Result<()> {
    for end in (existing + 1..=path.len()).filter(|end| path.get(*end).is_none_or(|byte| *byte == b'/')) {
        match make_folder(&path[..end], mode) {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

pub const SCRATCH_TOPS: [&str; 3] = ["/dev/shm", "/tmp", "/var/tmp"];

/// Makes a new private folder, on tmpfs if possible, whose name starts with `prefix`.
pub fn scratch_folder(prefix: &str) -> Result<Vec<u8>> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    // Through libc: rustix would look for the vDSO itself, and under valgrind crash on one that is not there.
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    let (process, count) = (rustix::process::getpid().as_raw_nonzero(), COUNT.fetch_add(1, Relaxed));
    let mut outcome = Err(Errno::NOENT);
    for top in SCRATCH_TOPS {
        let path = format!("{top}/{prefix}{process}-{count}-{}", now.subsec_nanos());
        outcome = outcome.or_else(|_| make_folder(path.as_bytes(), 0o700).map(|()| path.into_bytes()));
    }
    outcome
}

pub fn complain(message: std::fmt::Arguments<'_>) {
    // With stderr closed there is no one to tell.
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("lpak: {message}\n").as_bytes());
}
