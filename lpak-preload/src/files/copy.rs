//! Real descriptors: sealed memfds that hold a copy. Their name and times say what they are a copy of, so that
//! `fstat` still agrees with `stat` after exec, or in another process.

use std::ffi::c_int;
use std::io::BufRead;
use std::os::fd::OwnedFd;

use lpak_reader::internal::{Hit, sealed_copy};
use rustix::fs::{Mode, Timespec, Timestamps};

use super::status::Identity;
use crate::base::errno::{Result, of_io, of_reader};
use crate::base::kernel;
use crate::view::spot::Spot;

/// In the nanoseconds of the modification time, it spares other unlinked files a `readlink`.
const MARK: i64 = 0x1c70_616b;
const MAX_LABEL: usize = 249;

/// Close-on-exec, at offset 0.
pub fn new(identity: Identity, path: &[u8], contents: &mut dyn BufRead) -> Result<OwnedFd> {
    let mut label = format!("lpak:{:016x}:", identity.inode).into_bytes();
    if label.len() + path.len() <= MAX_LABEL {
        label.extend_from_slice(path);
    }
    let copy = sealed_copy(&label, identity.size, contents).map_err(of_io)?;
    let time = Timespec { tv_sec: identity.modified, tv_nsec: MARK };
    rustix::fs::futimens(&copy, &Timestamps { last_access: time, last_modification: time })?;
    rustix::fs::fchmod(&copy, Mode::from_raw_mode(identity.mode))?;
    Ok(copy)
}

pub fn of_hit(spot: &Spot<'_>, hit: &Hit<'_>) -> Result<OwnedFd> {
    new(Identity::of(spot), spot.path, &mut spot.view.tree.open(hit).map_err(of_reader)?)
}

/// The inode and the path (empty if it was too long) in what `/proc` shows for a copy.
pub fn label_in(link_target: &[u8]) -> Option<(u64, &[u8])> {
    let (inode, path) = link_target.strip_prefix(b"/memfd:lpak:")?.strip_suffix(b" (deleted)")?.split_at_checked(16)?;
    Some((u64::from_str_radix(str::from_utf8(inode).ok()?, 16).ok()?, path.strip_prefix(b":")?))
}

pub fn identity_of(fd: c_int) -> Option<Identity> {
    let status = rustix::fs::fstat(kernel::borrow(fd)).ok().filter(|status| status.st_mtime_nsec == MARK as u64)?;
    let (inode, _) = label_in(&kernel::read_link(&kernel::fd_path(fd)).ok()?)?;
    Some(Identity { inode, mode: status.st_mode, size: status.st_size as u64, modified: status.st_mtime })
}
