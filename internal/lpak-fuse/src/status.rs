//! What `stat` says of a place.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use fuser::{FileAttr, FileType, INodeNo};
use lpak_reader::Result;
use lpak_reader::unstable::view::{Place, What};

use crate::errors::os_error;

/// What makes the thing under a name still the same one. The kernel caches pages by node, so another thing needs another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Folder,
    /// With the address of its layer.
    Packed(usize),
    /// Device and inode, and the kind, since a number can be used again.
    Disk(u64, u64, FileType),
}

#[derive(Clone, Copy)]
pub(crate) struct Status {
    /// Without its number.
    pub(crate) attributes: FileAttr,
    pub(crate) identity: Identity,
    /// Whether an archive decides the name.
    pub(crate) is_packed: bool,
}

/// Where something that is neither packed nor a merged folder is, and whether a link there is followed.
pub(crate) fn on_disk<'a>(place: &'a Place<'_>) -> Result<(&'a Path, bool)> {
    match &place.what {
        What::Loose { path, is_link, .. } => Ok((path, !is_link)),
        What::Real if place.is_past_covered_file() => Err(os_error(libc::ENOENT)),
        // The top of the mount may be reached through a descriptor's link.
        What::Real => Ok((place.path, place.path.parent() == Some(Path::new("/proc/self/fd")))),
        _ => Err(os_error(libc::ENOENT)),
    }
}

fn made_up(kind: FileType, mode: u32, size: u64, time: SystemTime) -> FileAttr {
    FileAttr {
        ino: INodeNo(0),
        size,
        blocks: size.div_ceil(512),
        atime: time,
        mtime: time,
        ctime: time,
        crtime: time,
        kind,
        perm: (mode & 0o7777) as u16,
        nlink: 1,
        uid: rustix::process::geteuid().as_raw(),
        gid: rustix::process::getegid().as_raw(),
        rdev: 0,
        blksize: 4096,
        flags: 0,
    }
}

impl Status {
    pub(crate) fn of_metadata(found: &Metadata) -> Status {
        let kind = FileType::from_std(found.file_type()).unwrap_or(FileType::RegularFile);
        let mtime = found.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let changed = Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32);
        let attributes = FileAttr {
            blocks: found.blocks(),
            atime: found.accessed().unwrap_or(mtime),
            ctime: SystemTime::UNIX_EPOCH + changed,
            nlink: found.nlink() as u32,
            uid: found.uid(),
            gid: found.gid(),
            rdev: found.rdev() as u32,
            ..made_up(kind, found.mode(), found.len(), mtime)
        };
        let identity = if found.is_dir() { Identity::Folder } else { Identity::Disk(found.dev(), found.ino(), kind) };
        Status { attributes, identity, is_packed: false }
    }

    /// Of a link that is not on disk.
    pub(crate) fn of_link(size: u64) -> Status {
        let attributes = made_up(FileType::Symlink, 0o777, size, SystemTime::UNIX_EPOCH);
        Status { attributes, identity: Identity::Disk(0, 0, FileType::Symlink), is_packed: false }
    }

    pub(crate) fn of(place: &Place<'_>) -> Result<Status> {
        if let What::Packed(hit) = &place.what {
            let file = place.file_status(hit);
            let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(file.modified);
            let attributes = made_up(FileType::RegularFile, file.mode, file.size, modified);
            return Ok(Status {
                attributes,
                identity: Identity::Packed(std::ptr::from_ref(hit.layer).addr()),
                is_packed: true,
            });
        }
        let Some(folder) = place.folder_status()? else {
            let (path, follows) = on_disk(place)?;
            return Ok(Status::of_metadata(&if follows { path.metadata() } else { path.symlink_metadata() }?));
        };
        let attributes = match &folder.on_disk {
            Some((_, found)) => {
                let own = Status::of_metadata(found).attributes;
                // A count of 1 tells tools that they cannot tell the number of folders inside from it.
                FileAttr { mtime: folder.modified, nlink: if folder.is_plain { own.nlink } else { 1 }, ..own }
            }
            None => made_up(FileType::Directory, 0o755, 4096, folder.modified),
        };
        let is_packed = place.layer().is_some_and(|layer| layer.archive().is_some());
        Ok(Status { attributes, identity: Identity::Folder, is_packed })
    }
}
