//! The view's status as a `struct stat`.

use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use lpak_reader::unstable::view::{FileStatus, FolderStatus};
use rustix::fs::Stat;

use crate::state;

const BLOCK: u64 = 4096;

pub fn no_status() -> Stat {
    // SAFETY: the struct is all integers.
    unsafe { std::mem::zeroed() }
}

#[inline]
fn made_up(inode: u64, mode: u32, size: u64, seconds: i64) -> Stat {
    let mut status = no_status();
    if let Some(setup) = state::settled() {
        (status.st_dev, status.st_uid, status.st_gid) = (setup.device, setup.owner.0, setup.owner.1);
    }
    // One link, for a folder, tells tools that the count says nothing about sub-folders.
    (status.st_ino, status.st_mode, status.st_nlink) = (inode, mode, 1);
    (status.st_size, status.st_blksize) = (size as i64, BLOCK as _);
    status.st_blocks = (size.div_ceil(BLOCK) * (BLOCK / 512)) as i64;
    (status.st_atime, status.st_mtime, status.st_ctime) = (seconds, seconds, seconds);
    status
}

#[inline]
pub fn of_file(file: FileStatus) -> Stat {
    made_up(file.inode, libc::S_IFREG | file.mode, file.size, file.modified as i64)
}

pub fn of_folder(folder: &FolderStatus) -> Stat {
    let since_1970 = folder.modified.duration_since(UNIX_EPOCH).unwrap_or_default();
    let modified = (since_1970.as_secs() as i64, i64::from(since_1970.subsec_nanos()));
    let mut status = made_up(folder.inode, libc::S_IFDIR | 0o755, BLOCK, modified.0);
    let (mut accessed, mut changed, mut shown) = (modified, modified, modified);
    if let Some((_, found)) = &folder.on_disk {
        (status.st_mode, status.st_uid, status.st_gid) = (found.mode(), found.uid(), found.gid());
        (status.st_size, status.st_blocks) = (found.size() as i64, found.blocks() as i64);
        status.st_blksize = found.blksize() as _;
        (accessed, changed) = ((found.atime(), found.atime_nsec()), (found.ctime(), found.ctime_nsec()));
        if folder.is_plain {
            (status.st_nlink, shown) = (found.nlink() as _, (found.mtime(), found.mtime_nsec()));
        } else {
            changed = changed.max(modified);
        }
    }
    status.st_dev = folder.device.unwrap_or(status.st_dev);
    (status.st_atime, status.st_atime_nsec) = (accessed.0, accessed.1 as _);
    (status.st_mtime, status.st_mtime_nsec) = (shown.0, shown.1 as _);
    (status.st_ctime, status.st_ctime_nsec) = (changed.0, changed.1 as _);
    status
}

pub fn extended(status: &Stat) -> libc::statx {
    // SAFETY: the struct is all integers.
    let mut out: libc::statx = unsafe { std::mem::zeroed() };
    (out.stx_mask, out.stx_blksize, out.stx_nlink) =
        (libc::STATX_BASIC_STATS, status.st_blksize as u32, status.st_nlink as _);
    (out.stx_uid, out.stx_gid, out.stx_mode) = (status.st_uid, status.st_gid, status.st_mode as u16);
    (out.stx_ino, out.stx_size, out.stx_blocks) = (status.st_ino, status.st_size as u64, status.st_blocks as u64);
    (out.stx_atime.tv_sec, out.stx_atime.tv_nsec) = (status.st_atime, status.st_atime_nsec as u32);
    (out.stx_mtime.tv_sec, out.stx_mtime.tv_nsec) = (status.st_mtime, status.st_mtime_nsec as u32);
    (out.stx_ctime.tv_sec, out.stx_ctime.tv_nsec) = (status.st_ctime, status.st_ctime_nsec as u32);
    (out.stx_dev_major, out.stx_dev_minor) = (libc::major(status.st_dev), libc::minor(status.st_dev));
    out
}
