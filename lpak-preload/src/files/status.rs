//! What `stat` says of things that are not on disk.

use std::ffi::c_int;
use std::os::fd::OwnedFd;
use std::time::UNIX_EPOCH;

use lpak_reader::internal::Layer;
use rustix::fs::{Mode, OFlags, Stat};

use super::{copy, served};
use crate::base::errno::contained;
use crate::base::kernel;
use crate::view::base_folder::Base;
use crate::view::spot::{Spot, What};
use crate::view::start::{self, View};

/// For a source without a time of its own. Zip tools refuse anything before 1980.
const SOME_TIME: i64 = 946_684_800;

#[derive(Clone, Copy)]
pub struct Identity {
    pub inode: u64,
    pub mode: u32,
    pub size: u64,
    pub modified: i64,
}

/// A hash of the name, so that every process agrees. Bit 62 keeps it clear of the numbers that filesystems give out.
pub fn inode_of(view: &View, name: &[u8]) -> u64 {
    let hash =
        if view.tree.ignores_case() { lpak_format::Key::new(name).hash } else { xxhash_rust::xxh3::xxh3_64(name) };
    hash >> 2 | 1 << 62
}

fn modified(layer: Option<&Layer>) -> i64 {
    let since_1970 = layer.and_then(|layer| layer.archive()?.modified()?.duration_since(UNIX_EPOCH).ok());
    since_1970.map_or(SOME_TIME, |time| time.as_secs() as i64)
}

impl Identity {
    /// Modes are those of ordinary files on a read-only mount, so that a copy of one can be written to.
    #[inline]
    pub fn of(spot: &Spot<'_>) -> Identity {
        let (mode, size) = match &spot.what {
            What::Packed(hit) => (libc::S_IFREG | if hit.node.executable { 0o755 } else { 0o644 }, hit.node.size),
            _ => (libc::S_IFDIR | 0o755, 4096),
        };
        Identity {
            inode: inode_of(spot.view, spot.name.unwrap_or(spot.path)),
            mode,
            size,
            modified: modified(spot.layer()),
        }
    }

    #[inline]
    pub fn status(self) -> Stat {
        // SAFETY: the struct is all integers.
        let mut status: Stat = unsafe { std::mem::zeroed() };
        if let Some(setup) = start::setup() {
            (status.st_dev, (status.st_uid, status.st_gid)) = (setup.device, setup.owner);
        }
        // One link, for a folder, tells tools that the count says nothing about sub-folders.
        (status.st_ino, status.st_mode, status.st_nlink) = (self.inode, self.mode, 1);
        (status.st_size, status.st_blksize, status.st_blocks) =
            (self.size as i64, 4096, self.size.div_ceil(4096) as i64 * 8);
        (status.st_atime, status.st_mtime, status.st_ctime) = (self.modified, self.modified, self.modified);
        status
    }
}

/// `None` if the real call is to answer. A folder that is also on disk is the one on disk.
#[inline]
pub fn of_spot(spot: &Spot<'_>) -> Option<Stat> {
    match spot.what {
        What::Packed(_) => Some(Identity::of(spot).status()),
        What::Folder(_) => Some(kernel::real_folder(spot.path).unwrap_or_else(|| of_tree_folder(spot))),
        _ => None,
    }
}

/// Its mode and times follow what the program does in it, but its inode stays the same once home has the folder.
fn of_tree_folder(spot: &Spot<'_>) -> Stat {
    let packed = Identity::of(spot).status();
    let Some(mut written) = spot.folder_in_home().and_then(|folder| kernel::real_folder(&folder)) else {
        return packed;
    };
    (written.st_dev, written.st_ino, written.st_nlink) = (packed.st_dev, packed.st_ino, packed.st_nlink);
    written
}

/// The status of what a copy or a ghost stands for. Both have no links, which is rare enough to test first.
#[cold]
pub fn of_stand_in(fd: c_int) -> Option<Stat> {
    let find = || {
        start::setup()?;
        if let Some(identity) = copy::identity_of(fd) {
            return Some(identity.status());
        }
        let base = if fd == libc::AT_FDCWD { Base::working_directory() } else { Base::of_descriptor(fd) };
        of_spot(&Spot::at(&*start::view()?, &base.filter(|base| base.is_ghost)?.path).ok()?)
    };
    contained(|| Ok(find())).ok()?
}

/// Whether `fd` stands for a packed file or folder, in any tier.
pub fn is_packed(fd: c_int) -> bool {
    let has_no_links = || rustix::fs::fstat(kernel::borrow(fd)).is_ok_and(|status| status.st_nlink == 0);
    start::setup().is_some() && (served::get(fd).is_some() || (has_no_links() && of_stand_in(fd).is_some()))
}

/// Opens the folder in home that a ghost stands for, if it is home's alone.
pub fn own_folder_behind(fd: c_int) -> Option<OwnedFd> {
    let find = || Spot::at(&*start::view()?, &Base::of_descriptor(fd)?.path).ok()?.own_folder_in_home();
    rustix::fs::open(contained(|| Ok(find())).ok()??, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok()
}

pub fn extended(status: &Stat) -> libc::statx {
    // SAFETY: the struct is all integers.
    let mut out: libc::statx = unsafe { std::mem::zeroed() };
    (out.stx_mask, out.stx_blksize, out.stx_nlink) =
        (libc::STATX_BASIC_STATS, status.st_blksize as u32, status.st_nlink as u32);
    (out.stx_uid, out.stx_gid, out.stx_mode) = (status.st_uid, status.st_gid, status.st_mode as u16);
    (out.stx_ino, out.stx_size, out.stx_blocks) = (status.st_ino, status.st_size as u64, status.st_blocks as u64);
    (out.stx_atime.tv_sec, out.stx_atime.tv_nsec) = (status.st_atime, status.st_atime_nsec as u32);
    (out.stx_mtime.tv_sec, out.stx_mtime.tv_nsec) = (status.st_mtime, status.st_mtime_nsec as u32);
    (out.stx_ctime.tv_sec, out.stx_ctime.tv_nsec) = (status.st_ctime, status.st_ctime_nsec as u32);
    (out.stx_dev_major, out.stx_dev_minor) = (libc::major(status.st_dev), libc::minor(status.st_dev));
    out
}
