//! What opening a path under a root gives.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use lpak_format::{LARGE_BLOB, PAGE};
use lpak_reader::internal::{Hit, bytes_are_mapped};
use rustix::fs::{Mode, OFlags};

use super::served::{self, Stored};
use super::status::Identity;
use super::{copy, ghost};
use crate::base::errno::{Errno, Result, of_reader};
use crate::base::kernel;
use crate::view::base_folder::Base;
use crate::view::route::{Answer, Operation};
use crate::view::spot::{Spot, What};
use crate::view::writes::Change;

fn has(flags: c_int, wanted: c_int) -> bool {
    flags & wanted == wanted
}

fn writes(flags: c_int) -> bool {
    !has(flags, libc::O_PATH) && (flags & libc::O_ACCMODE != libc::O_RDONLY || has(flags, libc::O_TRUNC))
}

pub fn operation(flags: c_int) -> Operation {
    if writes(flags) || has(flags, libc::O_CREAT) { Operation::Write } else { Operation::Open }
}

pub fn follows(flags: c_int) -> bool {
    !has(flags, libc::O_NOFOLLOW) && !has(flags, libc::O_CREAT | libc::O_EXCL)
}

/// `open_file` is called for a packed file that is opened to read, and `adopt_folder` with a folder's descriptor.
#[inline]
pub fn open<R>(
    spot: &Spot<'_>,
    flags: c_int,
    open_file: impl FnOnce(&Hit<'_>) -> Result<R>,
    adopt_folder: impl FnOnce(OwnedFd) -> Result<R>,
) -> Result<Answer<R>> {
    let creates = has(flags, libc::O_CREAT) && !has(flags, libc::O_PATH);
    match &spot.what {
        // Callers then make a named temporary file, which does go to the right place.
        What::Folder(_) if has(flags, libc::O_TMPFILE) && kernel::real_folder(spot.path).is_none() => {
            Err(Errno::OPNOTSUPP)
        }
        What::Folder(_) | What::Real if has(flags, libc::O_TMPFILE) => Ok(Answer::Pass),
        _ if creates && has(flags, libc::O_EXCL) => spot.change(Change::Add),
        What::Packed(_) if has(flags, libc::O_DIRECTORY) => Err(Errno::NOTDIR),
        What::Packed(hit) if !writes(flags) => open_file(hit).map(Answer::Done),
        What::Loose { .. } if !writes(flags) => spot.on_disk(),
        _ if writes(flags) || creates => spot.change(Change::Open { creates, truncates: has(flags, libc::O_TRUNC) }),
        What::Folder(_) => adopt_folder(folder(spot.path, flags)?).map(Answer::Done),
        _ => Ok(Answer::Pass),
    }
}

#[inline]
pub fn descriptor(spot: &Spot<'_>, flags: c_int) -> Result<Answer<c_int>> {
    let open_file = |hit: &Hit<'_>| match stored(spot, hit)? {
        _ if has(flags, libc::O_PATH) => path_only(copy::of_hit(spot, hit)?, flags),
        Some(file) => file.into_descriptor(flags, 0),
        None => served::hand_over(copy::of_hit(spot, hit)?, flags, 0),
    };
    open(spot, flags, open_file, |folder| Ok(folder.into_raw_fd()))
}

fn path_only(mut copy: OwnedFd, flags: c_int) -> Result<c_int> {
    let handle = rustix::fs::open(kernel::fd_path(copy.as_raw_fd()), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::dup3(handle, &mut copy, rustix::io::DupFlags::CLOEXEC)?;
    served::hand_over(copy, flags & libc::O_CLOEXEC, 0)
}

/// `None` for a file that must be inflated.
#[inline]
pub fn stored(spot: &Spot<'_>, hit: &Hit<'_>) -> Result<Option<Stored>> {
    let Some(bytes) = spot.view.tree.stored(hit).map_err(of_reader)? else { return Ok(None) };
    let owns_pages = hit.node.size >= LARGE_BLOB
        && bytes.as_ptr().addr().is_multiple_of(PAGE as usize)
        && bytes_are_mapped(&bytes)
        && hit.layer.archive().is_some_and(|archive| archive.header().is_some());
    Ok(Some(Stored { bytes, identity: Identity::of(spot), path: spot.path.into(), owns_pages }))
}

/// The folder on disk, if it is there under this very path, since paths from a descriptor start at what `/proc`
/// says that it is. Otherwise a ghost.
pub fn folder(path: &[u8], flags: c_int) -> Result<OwnedFd> {
    let flags = OFlags::from_bits_retain((flags & (libc::O_CLOEXEC | libc::O_NONBLOCK | libc::O_PATH)) as u32);
    let real = rustix::fs::open(kernel::spelled(path), flags | OFlags::DIRECTORY, Mode::empty()).ok();
    let real = real.filter(|real| Base::of_descriptor(real.as_raw_fd()).is_none_or(|base| base.path == path));
    real.map_or_else(|| ghost::open(path, flags), Ok)
}
