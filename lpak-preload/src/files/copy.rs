//! Real descriptors: sealed files in memory that hold a copy. Their name and time say what they are a copy of, so that
//! `fstat` still agrees with `stat` after exec, or in another process.

use std::ffi::c_int;
use std::io::BufRead;
use std::os::fd::{AsFd, OwnedFd};

use lpak_files::MemoryFile;
use lpak_reader::unstable::tree::Hit;
use lpak_reader::unstable::view::{FileStatus, Place};
use rustix::fs::{Mode, Timespec, Timestamps};

use crate::base::errno::{Result, of_io, of_reader};
use crate::base::kernel;
use crate::stand_ins::label::Label;

/// In the nanoseconds of the modification time, it spares other unlinked files a `readlink`.
const MARK: i64 = 0x1c70_616b;

/// A copy that has no bytes yet.
pub fn empty(status: FileStatus, path: &[u8]) -> Result<MemoryFile> {
    let is_executable = status.mode & 0o100 != 0;
    MemoryFile::new(&Label { inode: status.inode, is_executable, path }.encode(), is_executable).map_err(of_io)
}

pub fn fill(copy: &MemoryFile, status: FileStatus, contents: &mut dyn BufRead) -> Result<()> {
    copy.fill(contents).map_err(of_io)?;
    let time = Timespec { tv_sec: status.modified as i64, tv_nsec: MARK };
    rustix::fs::futimens(copy, &Timestamps { last_access: time, last_modification: time })?;
    let _the_label_has_it_too = rustix::fs::fchmod(copy.as_fd(), Mode::from_raw_mode(status.mode));
    Ok(())
}

/// Read-only, close-on-exec, and at offset 0.
pub fn new(status: FileStatus, path: &[u8], contents: &mut dyn BufRead) -> Result<OwnedFd> {
    let copy = empty(status, path)?;
    fill(&copy, status, contents)?;
    copy.into_reader().map_err(of_io)
}

pub fn of_hit(place: &Place<'_>, hit: &Hit<'_>) -> Result<OwnedFd> {
    new(place.file_status(hit), kernel::as_bytes(place.path), &mut place.view.sources().open(hit).map_err(of_reader)?)
}

/// The status of the file that `fd` is a copy of.
pub fn status_of(fd: c_int) -> Option<FileStatus> {
    let status = rustix::fs::fstat(kernel::borrow(fd)).ok().filter(|status| status.st_mtime_nsec == MARK as _)?;
    let target = kernel::read_link(&kernel::fd_path(fd)).ok()?;
    let label = Label::decode(&target)?;
    let mode = if label.is_executable { 0o755 } else { 0o644 };
    Some(FileStatus { inode: label.inode, mode, size: status.st_size as u64, modified: status.st_mtime as u64 })
}
