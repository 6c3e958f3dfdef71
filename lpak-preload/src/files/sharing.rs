//! Gets served descriptors ready for another process or another number, with at most one copy of each file.
//!
//! After `fork` or `dup`, two descriptors share an offset, and either may yet need a real descriptor that shares it too.
//! Copying the file before each `fork` would do that, at the cost of its size. Instead the shim keeps aside a descriptor on
//! a copy that is still empty. The kernel holds the offset there, for every process, and the first that needs the bytes
//! fills them in.

use std::ffi::{CStr, c_int};
use std::os::fd::{AsFd, OwnedFd};

use lpak_files::MemoryFile;
use rustix::fs::AtFlags;

use super::aside::SMALL_FILE;
use super::copy;
use super::served::{self, Served};
use crate::base::errno::{Result, contained, of_io};
use crate::base::slot::Reading;
use crate::base::{kernel, vfork};
use crate::state;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// A child gets every descriptor, and the shim's table with them.
    Fork,
    /// A new program gets those that are not close-on-exec.
    Exec,
    /// The kernel itself may use any.
    Kernel,
}

pub fn prepare(sharing: Sharing) {
    let is_inheritable = |fd: c_int| rustix::io::fcntl_getfd(kernel::borrow(fd)).is_ok_and(|flags| flags.is_empty());
    let mut shared: Vec<_> = served::all().filter(|(fd, _)| sharing != Sharing::Exec || is_inheritable(*fd)).collect();
    shared.sort_by_key(|(_, served)| served.file.status.inode);
    for of_one_file in shared.chunk_by(|(_, a), (_, b)| a.file.is_same(&b.file)) {
        // A `vfork` child cannot change the table, which is its parent's.
        let is_shared = !vfork::is_child() && contained(|| share_offsets(of_one_file)).is_ok();
        for (fd, served) in of_one_file {
            let can_wait = sharing == Sharing::Fork && is_shared && served.file.status.size > SMALL_FILE;
            if !can_wait && let Err(cause) = served::promote(*fd) {
                kernel::complain(format_args!("cannot share {}: {cause}", served.file.path.escape_ascii()));
            }
        }
    }
}

/// Call before the program opens a file to write. If that is a mounted archive, as when a game updates itself, the files
/// that it has open keep their bytes.
pub fn prepare_overwrite(folder: c_int, path: &CStr) {
    let Some(current) = state::current().filter(|_| served::all().next().is_some()) else { return };
    let Ok(found) = rustix::fs::statat(kernel::borrow(folder), path, AtFlags::empty()) else { return };
    let mut stamps = current.view().sources().layers().iter().filter_map(|layer| layer.archive()?.stamp());
    if stamps.any(|stamp| stamp.identity() == Some((found.st_dev, found.st_ino))) {
        prepare(Sharing::Kernel);
    }
}

/// Call before `fd` is duplicated. Gives what is to serve the duplicate, or else makes `fd` real.
pub fn prepare_duplicate(fd: c_int) -> Result<Option<Served>> {
    if let Some(served) = served::get_huge(fd) {
        let alone = [(fd, served)];
        if let Ok(Some(twin)) = contained(|| share_offsets(&alone).map(|()| alone[0].1.twin())) {
            return Ok(Some(twin));
        }
    }
    served::promote(fd).map(|()| None)
}

/// Gives each descriptor its own offset in one copy of the file, which may be empty yet.
fn share_offsets(of_one_file: &[(c_int, Reading<'_, Served>)]) -> Result<()> {
    let file = &of_one_file[0].1.file;
    let (with, without): (Vec<_>, Vec<_>) =
        of_one_file.iter().partition(|(_, served)| served.shared.descriptor().is_some());
    let new;
    let copy = match with.first().and_then(|(_, served)| served.shared.descriptor()) {
        Some(old) => old,
        None => {
            new = copy::empty(file.status, &file.path)?;
            new.as_fd()
        }
    };
    for (_, served) in without {
        let own: OwnedFd = MemoryFile::another_reader(copy).map_err(of_io)?;
        served.share_offset(&own)?;
    }
    Ok(())
}

pub fn watch_forks() {
    extern "C" fn before() {
        prepare(Sharing::Fork);
    }
    extern "C" fn in_child() {
        vfork::forget();
        served::thaw_all();
    }
    // SAFETY: both handlers are safe to call at any time. Neither waits for anything that a signal can interrupt.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}
