//! The folder that a relative path starts from: the working directory, or a descriptor.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_reader::unstable::view::Roots;

use super::own_folder;
use crate::base::slot::Latest;
use crate::base::{bypass, kernel, vfork};
use crate::{stand_ins, state};

pub struct Base {
    pub path: Vec<u8>,
    /// Whether the kernel has a stand-in for it, and so cannot follow a path from it.
    pub is_stand_in: bool,
}

/// Empty unless the working directory is [steady](Base::is_steady).
static WORKING_DIRECTORY: Latest<Base> = Latest::new();

/// Descriptors known to be far from every root, which spares a `readlink` for each call on them.
static IS_FAR: [AtomicBool; 1024] = [const { AtomicBool::new(false) }; _];

impl Base {
    fn of_link(link: &[u8]) -> Option<Base> {
        let target = kernel::read_link(link).ok()?;
        match stand_ins::folder::decode(&target) {
            Some(folder) => Some(Base { path: own_folder::path_now(folder), is_stand_in: true }),
            None => Base::real(target),
        }
    }

    fn real(mut path: Vec<u8>) -> Option<Base> {
        path.starts_with(b"/").then(|| {
            path.pop_if(|last| *last == b'/');
            Base { path, is_stand_in: false }
        })
    }

    pub fn working_directory() -> Option<Base> {
        match rustix::process::getcwd(Vec::new()) {
            Ok(path) => Base::real(path.into_bytes()),
            Err(_) => Base::of_link(b"/proc/thread-self/cwd"),
        }
    }

    pub fn of_descriptor(fd: c_int) -> Option<Base> {
        Base::of_link(&kernel::fd_path(fd))
    }

    fn is_far(&self, roots: &Roots) -> bool {
        !self.is_stand_in && !roots.can_be_reached_from(kernel::as_path(&self.path))
    }

    /// Whether its path need not be asked for again. Any other folder may be renamed, by this process or another.
    fn is_steady(&self) -> bool {
        let Some(current) = state::current() else { return false };
        let (view, path) = (current.view(), kernel::as_path(&self.path));
        let is_in_sources = |name: &[u8]| view.sources().find(name).is_ok_and(|hit| hit.is_some());
        self.is_far(view.roots())
            || view.roots().lie_below(path)
            || bypass::during(|| view.roots().names(path).any(is_in_sources))
    }
}

pub fn working_directory_changed() {
    if vfork::is_child() {
        return;
    }
    let is_kept = Base::working_directory().filter(Base::is_steady).is_some_and(|base| WORKING_DIRECTORY.replace(base));
    if !is_kept {
        WORKING_DIRECTORY.clear();
    }
}

/// For while glibc changes directory by itself. Each relative path then asks the kernel.
pub fn forget_working_directory() {
    if !vfork::is_child() {
        WORKING_DIRECTORY.clear();
    }
}

/// Call when `fd` is closed, or may have become another file.
#[inline]
pub fn forget_descriptor(fd: c_int) {
    IS_FAR.get(fd as usize).filter(|is_far| is_far.load(Relaxed)).inspect(|is_far| is_far.store(false, Relaxed));
}

pub fn forget_descriptors() {
    IS_FAR.iter().for_each(|is_far| is_far.store(false, Relaxed));
}

/// Calls `work` with the folder, unless no path from it can come to a root. One that `climbs` always can.
#[inline]
pub fn with_base<T>(roots: &Roots, folder: c_int, climbs: bool, work: impl FnOnce(&Base) -> T) -> Option<T> {
    let run = |base: &Base| (climbs || !base.is_far(roots)).then(|| work(base));
    let is_child = vfork::is_child();
    if folder == libc::AT_FDCWD {
        // Someone may have moved it, and then `..` leads elsewhere.
        return match WORKING_DIRECTORY.read().filter(|_| !is_child && !climbs) {
            Some(known) => run(&known),
            None => run(&Base::working_directory()?),
        };
    }
    let note = IS_FAR.get(folder as usize).filter(|_| !is_child);
    if !climbs && note.is_some_and(|note| note.load(Relaxed)) {
        return None;
    }
    let base = Base::of_descriptor(folder)?;
    note.inspect(|note| note.store(base.is_far(roots), Relaxed));
    run(&base)
}
