//! What `stat` says of a place, and of a descriptor that the kernel would describe wrongly.

use std::ffi::{CString, c_int};
use std::path::PathBuf;
use std::sync::Arc;

use lpak_reader::unstable::tree::Layer;
use lpak_reader::unstable::view::{Place, What, canonical};
use rustix::fs::{FileType, OFlags, Stat};

use super::{copy, identity, served};
use crate::base::errno::{Errno, Result, contained, of_reader};
use crate::base::{bypass, kernel};
use crate::paths::base_folder::with_base;
use crate::paths::walk;
use crate::state;

/// `None` if the real call is to answer.
#[inline]
pub fn of_place(place: &Place<'_>) -> Result<Option<Stat>> {
    match &place.what {
        What::Packed(hit) => Ok(Some(identity::of_file(place.file_status(hit)))),
        What::Folder(_) => Ok(place.folder_status().map_err(of_reader)?.as_ref().map(identity::of_folder)),
        _ => Ok(None),
    }
}

/// Calls `work` with the folder that `fd` is open on, if the view has a say in it.
pub fn with_folder<T>(fd: c_int, work: impl FnOnce(&Place<'_>) -> Result<T>) -> Result<Option<T>> {
    let Some((setup, current)) = state::setup().zip(state::current()) else { return Ok(None) };
    contained(|| {
        let path = with_base(&setup.roots, fd, false, |base| base.path.clone());
        let Some(path) = path.filter(|path| setup.roots.include(kernel::as_path(path))) else { return Ok(None) };
        bypass::during(|| match current.view().at(kernel::as_path(&path)) {
            Ok(place) if matches!(place.what, What::Folder(_)) => work(&place).map(Some),
            _ => Ok(None),
        })
    })
}

/// The status of a copy, or of a folder of the view. `mode` and `links` are what the kernel said of `fd`.
#[inline]
pub fn of_descriptor(fd: c_int, mode: u32, links: libc::nlink_t) -> Option<Stat> {
    match FileType::from_raw_mode(mode) {
        FileType::Directory => with_folder(fd, of_place).ok()??,
        // A copy has no links, which is rare enough to test first.
        FileType::RegularFile if links == 0 && state::setup().is_some() => {
            contained(|| Ok(copy::status_of(fd).map(identity::of_file))).ok()?
        }
        _ => None,
    }
}

/// Whether `fd` is a placeholder, a copy or a folder's stand-in.
pub fn is_stand_in(fd: c_int) -> bool {
    let unlinked = || rustix::fs::fstat(kernel::borrow(fd)).ok().filter(|status| status.st_nlink == 0);
    state::setup().is_some()
        && (served::get(fd).is_some()
            || unlinked().is_some_and(|status| of_descriptor(fd, status.st_mode, 0).is_some()))
}

/// The path by which to change the mode, owner or times of what `fd` is open on. `None` if the descriptor itself will do.
pub fn path_to_change(fd: c_int) -> Result<Option<CString>> {
    let (Some(current), Some(_)) = (state::current(), state::setup()) else { return Ok(None) };
    let (Ok(found), Ok(flags)) = (rustix::fs::fstat(kernel::borrow(fd)), rustix::fs::fcntl_getfl(kernel::borrow(fd)))
    else {
        return Ok(None);
    };
    let path = match (served::get(fd), kernel::kind(&found)) {
        (Some(served), _) => served.file.path.to_vec(),
        (_, FileType::Directory) => return Ok(with_folder(fd, |place| Ok(kernel::c_path(place.path))).unwrap_or(None)),
        // What is open to be written is in home already.
        (_, FileType::RegularFile) if !flags.intersects(OFlags::WRONLY | OFlags::RDWR) => {
            walk::link_target(&kernel::fd_path(fd)).unwrap_or_default()
        }
        _ => return Ok(None),
    };
    let (view, path) = (current.view(), kernel::as_path(&path));
    bypass::during(|| {
        let holds_it = |layer: &Arc<Layer>| layer.archive().is_none() && path.starts_with(canonical(layer.path()));
        let is_removed = found.st_nlink == 0 && path.as_os_str().as_encoded_bytes().ends_with(b" (deleted)");
        match view.at(path).map_err(of_reader)? {
            _ if is_removed => Ok(None),
            Place { what: What::Packed(_), .. } => Ok(Some(kernel::c_path(path))),
            _ if view.is_in_home(path) => Ok(None),
            Place { what: What::Loose { .. }, .. } => Ok(Some(kernel::c_path(path))),
            // Its name in the tree is not known, so it cannot be copied to home.
            Place { what: What::Hidden, .. } => Err(Errno::ROFS),
            _ if view.sources().layers().iter().any(holds_it) => Err(Errno::ROFS),
            place => Ok((place.name.is_some() && view.has_home()).then(|| kernel::c_path(path))),
        }
    })
}

/// The folder in home that takes what is written to the folder that `fd` is open on.
pub fn folder_in_home(fd: c_int) -> Option<PathBuf> {
    let is_folder =
        || rustix::fs::fstat(kernel::borrow(fd)).is_ok_and(|found| kernel::kind(&found) == FileType::Directory);
    state::current().filter(|current| current.home.is_some() && is_folder())?;
    with_folder(fd, |place| place.folder_in_home().map_err(of_reader)).ok()??
}
