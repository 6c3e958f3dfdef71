//! What opening a path under a root gives, short of changing it.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use lpak_posix::{change_of, writes};
use lpak_reader::unstable::tree::Hit;
use lpak_reader::unstable::view::{Change, Place, What};
use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags};

use super::packed_file::PackedFile;
use super::{copy, served};
use crate::base::errno::{Errno, Result, of_reader};
use crate::base::kernel;
use crate::paths::answer::{Answer, on_disk};
use crate::paths::base_folder::Base;
use crate::paths::own_folder;
use crate::stand_ins::folder::{self as stand_in, StandIn};

fn has(flags: c_int, wanted: c_int) -> bool {
    flags & wanted == wanted
}

/// What opening with these flags may change. A file with no name changes nothing that the view shows.
#[inline]
pub fn change(flags: c_int) -> Option<Change> {
    change_of(flags).filter(|_| !has(flags, libc::O_PATH) && !has(flags, libc::O_TMPFILE))
}

pub fn follows(flags: c_int) -> bool {
    !has(flags, libc::O_NOFOLLOW) && !has(flags, libc::O_CREAT | libc::O_EXCL)
}

/// Whether flags that may change something only read what is at `place`: `O_CREAT` alone, on a file that is there.
pub fn only_reads(place: &Place<'_>, flags: c_int) -> bool {
    let is_file = match place.what {
        What::Packed(_) | What::Loose { .. } => true,
        What::Real => place.path.is_file(),
        _ => false,
    };
    is_file && !writes(flags) && !has(flags, libc::O_EXCL)
}

/// `open_file` is called for a packed file, and `adopt_folder` with a folder's descriptor.
#[inline]
pub fn to_read<R>(
    place: &Place<'_>,
    flags: c_int,
    open_file: impl FnOnce(&Hit<'_>) -> Result<R>,
    adopt_folder: impl FnOnce(OwnedFd) -> Result<R>,
) -> Result<Answer<R>> {
    match &place.what {
        What::Packed(_) if has(flags, libc::O_DIRECTORY) => Err(Errno::NOTDIR),
        What::Packed(hit) => open_file(hit).map(Answer::Done),
        What::Folder(_) if has(flags, libc::O_TMPFILE) => match place.folder_in_home().map_err(of_reader)? {
            Some(in_home) => Ok(Answer::to(&in_home)),
            None if place.path.is_dir() => Ok(Answer::Pass),
            // Callers then make a named temporary file, which does go to the right place.
            None => Err(Errno::OPNOTSUPP),
        },
        What::Folder(_) => {
            let needed = if has(flags, libc::O_PATH) { Access::EXISTS } else { Access::READ_OK };
            adopt_folder(folder(place, flags, needed)?).map(Answer::Done)
        }
        _ => place.check_loose_size().map_err(of_reader).and_then(|()| on_disk(place)),
    }
}

#[inline]
pub fn descriptor(place: &Place<'_>, flags: c_int) -> Result<Answer<c_int>> {
    let open_file = |hit: &Hit<'_>| {
        if has(flags, libc::O_PATH) {
            return path_only(copy::of_hit(place, hit)?, flags);
        }
        served::descriptor_for(PackedFile::open(place, hit)?, flags, 0)
    };
    to_read(place, flags, open_file, |folder| Ok(folder.into_raw_fd()))
}

fn path_only(mut copy: OwnedFd, flags: c_int) -> Result<c_int> {
    let handle = rustix::fs::open(kernel::fd_path(copy.as_raw_fd()), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::dup3(handle, &mut copy, rustix::io::DupFlags::CLOEXEC)?;
    served::hand_over(copy, flags & libc::O_CLOEXEC, 0)
}

/// The folder on disk, if it is there under this very path, since paths from a descriptor start at what `/proc`
/// says that it is. Otherwise a stand-in. Either way, its mode must allow what is `needed`.
pub fn folder(place: &Place<'_>, flags: c_int, needed: Access) -> Result<OwnedFd> {
    let flags = OFlags::from_bits_retain((flags & (libc::O_CLOEXEC | libc::O_NONBLOCK | libc::O_PATH)) as u32);
    let (path, in_home) = (kernel::as_bytes(place.path), place.folder_in_home().map_err(of_reader)?);
    if let Some(in_home) = &in_home {
        rustix::fs::accessat(CWD, in_home, needed, AtFlags::EACCESS)?;
    }
    match rustix::fs::open(place.path, flags | OFlags::DIRECTORY, Mode::empty()) {
        Ok(real) if Base::of_descriptor(real.as_raw_fd()).is_none_or(|base| base.path == path) => return Ok(real),
        Ok(_) | Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {}
        Err(cause) => return Err(cause),
    }
    let own = if place.is_own_folder().map_err(of_reader)? { in_home } else { None };
    let birthmark = own.and_then(|own| own_folder::birthmark(kernel::as_bytes(&own)));
    let root_size = place.name.and_then(|name| path.len().checked_sub(name.len() + 1));
    stand_in::open(&StandIn { path: path.to_vec(), in_home: birthmark.zip(root_size) }, flags)
}
