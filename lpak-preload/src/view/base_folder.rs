//! The folder that a relative path starts from: the working directory, or a descriptor.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::roots::Roots;
use crate::base::slot::Latest;
use crate::base::{kernel, vfork};
use crate::files::ghost;

pub struct Base {
    pub path: Vec<u8>,
    /// Whether it exists only in the tree, so that the kernel cannot follow a path from it.
    pub is_ghost: bool,
}

static WORKING_DIRECTORY: Latest<Base> = Latest::new();

/// Descriptors known to be far from every root, which spares a `readlink` for each call on them.
static IS_FAR: [AtomicBool; 1024] = [const { AtomicBool::new(false) }; _];

impl Base {
    fn of_link(link: &[u8]) -> Option<Base> {
        let target = kernel::read_link(link).ok()?;
        match ghost::path_in(&target) {
            Some(path) => Some(Base { path, is_ghost: true }),
            None => Base::real(target),
        }
    }

    fn real(mut path: Vec<u8>) -> Option<Base> {
        path.starts_with(b"/").then(|| {
            path.pop_if(|last| *last == b'/');
            Base { path, is_ghost: false }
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
}

pub fn working_directory_changed() {
    if !vfork::is_child() && !Base::working_directory().is_some_and(|base| WORKING_DIRECTORY.replace(base)) {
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

/// Calls `work` with the folder, unless no path from it can come into reach. One that `climbs` always can.
#[inline]
pub fn with_base<T>(roots: &Roots, folder: c_int, climbs: bool, work: impl FnOnce(&Base) -> T) -> Option<T> {
    let is_far = |base: &Base| !base.is_ghost && !roots.concern(&base.path);
    let run = |base: &Base| (climbs || !is_far(base)).then(|| work(base));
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
    note.inspect(|note| note.store(is_far(&base), Relaxed));
    run(&base)
}
