//! `ftw` and `nftw`, for walks that can meet the tree.

use std::collections::BTreeSet;

use rustix::fs::{FileType, Stat};

use super::prelude::*;
use super::{control, open, paths, readdir, stat};
use crate::files::identity::no_status;
use crate::paths::base_folder;
use crate::routing::walk_may_meet_tree;

const FILE: c_int = 0;
const FOLDER: c_int = 1;
const UNREADABLE_FOLDER: c_int = 2;
const NO_STATUS: c_int = 3;
const LINK: c_int = 4;
const FOLDER_DONE: c_int = 5;
const DANGLING_LINK: c_int = 6;

const PHYSICAL: c_int = 1;
const ONE_MOUNT: c_int = 2;
const CHANGE_FOLDER: c_int = 4;
const CHILDREN_FIRST: c_int = 8;
const RESULT_IS_ACTION: c_int = 16;

const SKIP_SUBTREE: c_int = 2;
const SKIP_SIBLINGS: c_int = 3;

#[repr(C)]
pub struct Position {
    base: c_int,
    level: c_int,
}

/// `ftw`'s callback has no use for the last argument.
type Callback = unsafe extern "C-unwind" fn(CPath<'_>, *const Stat, c_int, *mut Position) -> c_int;

struct Walk<'a> {
    report: &'a mut dyn FnMut(CPath<'_>, &Stat, c_int, Position) -> c_int,
    flags: c_int,
    /// The working directory at the start, with a slash, if the walk is going to leave it.
    origin: Vec<u8>,
    device: u64,
    seen: BTreeSet<(u64, u64)>,
}

/// The status of `path`, as the program would get it.
pub fn status_of(path: &[u8], follow: bool) -> Result<Stat> {
    let flags = if follow { 0 } else { libc::AT_SYMLINK_NOFOLLOW };
    let path = std::ffi::CString::new(path).unwrap_or_default();
    let mut status = no_status();
    // SAFETY: the path is a C string, and `status` can be written.
    if unsafe { stat::fstatat(AT_FDCWD, path.as_c_str().into(), &mut status, flags) } == 0 {
        Ok(status)
    } else {
        Err(errno::last())
    }
}

impl Walk<'_> {
    fn has(&self, flag: c_int) -> bool {
        self.flags & flag != 0
    }

    fn is_action(&self, outcome: c_int, action: c_int) -> bool {
        self.has(RESULT_IS_ACTION) && outcome == action
    }

    fn enter(&self, folder: &[u8]) -> Result<()> {
        let path = kernel::c_string(&[&self.origin, folder].concat());
        // SAFETY: the path is a C string.
        if self.has(CHANGE_FOLDER) && unsafe { paths::chdir(path.as_c_str().into()) } != 0 {
            Err(errno::last())
        } else {
            Ok(())
        }
    }

    fn visit(&mut self, path: &[u8], base: usize, level: c_int) -> Result<c_int> {
        let reachable = [&self.origin, path].concat();
        let (status, kind) = match status_of(&reachable, !self.has(PHYSICAL)) {
            Ok(status) if kernel::kind(&status) == FileType::Directory => (status, FOLDER),
            Ok(status) => (status, if kernel::kind(&status) == FileType::Symlink { LINK } else { FILE }),
            Err(cause @ (Errno::NOENT | Errno::ACCESS)) => match status_of(&reachable, false) {
                Ok(link) if kernel::kind(&link) == FileType::Symlink => (link, DANGLING_LINK),
                _ if level == 0 => return Err(cause),
                _ => (no_status(), NO_STATUS),
            },
            Err(cause) => return Err(cause),
        };
        if level == 0 {
            self.device = status.st_dev;
        }
        let is_elsewhere = self.has(ONE_MOUNT) && kind != NO_STATUS && status.st_dev != self.device;
        if is_elsewhere || (kind == FOLDER && !self.has(PHYSICAL) && !self.seen.insert((status.st_dev, status.st_ino)))
        {
            return Ok(0);
        }
        let outcome = if kind == FOLDER {
            self.visit_folder(path, &status, base, level)?
        } else {
            self.call(path, &status, kind, base, level)
        };
        Ok(if self.is_action(outcome, SKIP_SUBTREE) { 0 } else { outcome })
    }

    fn call(&mut self, path: &[u8], status: &Stat, kind: c_int, base: usize, level: c_int) -> c_int {
        (self.report)(kernel::c_string(path).as_c_str().into(), status, kind, Position { base: base as c_int, level })
    }

    fn visit_folder(&mut self, path: &[u8], status: &Stat, base: usize, level: c_int) -> Result<c_int> {
        let names = match readdir::names_in(kernel::c_string(&[&self.origin, path].concat()).as_c_str().into(), false) {
            Err(Errno::ACCESS) => return Ok(self.call(path, status, UNREADABLE_FOLDER, base, level)),
            names => names?,
        };
        let mut outcome = if self.has(CHILDREN_FIRST) { 0 } else { self.call(path, status, FOLDER, base, level) };
        if outcome != 0 {
            return Ok(outcome);
        }
        self.enter(path)?;
        let prefix = [path, if path.ends_with(b"/") { b"" } else { b"/" }].concat();
        for name in names {
            outcome = self.visit(&[&prefix[..], &name].concat(), prefix.len(), level + 1)?;
            if outcome != 0 {
                break;
            }
        }
        if self.is_action(outcome, SKIP_SIBLINGS) {
            outcome = 0;
        }
        if outcome == 0 && self.has(CHILDREN_FIRST) {
            outcome = self.call(path, status, FOLDER_DONE, base, level);
        }
        self.enter(&path[..base]).map(|()| outcome)
    }
}

fn walk(mut path: &[u8], flags: c_int, report: &mut dyn FnMut(CPath<'_>, &Stat, c_int, Position) -> c_int) -> c_int {
    while path.len() > 1
        && let Some(shorter) = path.strip_suffix(b"/")
    {
        path = shorter;
    }
    let moves = flags & CHANGE_FOLDER != 0;
    let start = base_folder::Base::working_directory().filter(|_| moves && !path.starts_with(b"/"));
    let origin = start.map(|start| [&start.path, &b"/"[..]].concat()).unwrap_or_default();
    let mut walk = Walk { report, flags, origin, device: 0, seen: BTreeSet::new() };
    let base = path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1);
    // SAFETY: the descriptor is opened, used and closed here.
    unsafe {
        let way_back = moves.then(|| open::open(c".".into(), libc::O_PATH | libc::O_CLOEXEC, 0));
        let outcome = walk.enter(&path[..base]).and_then(|()| walk.visit(path, base, 0));
        if let Some(fd) = way_back {
            paths::fchdir(fd);
            control::close(fd);
        }
        reply(outcome.map(|outcome| if walk.is_action(outcome, SKIP_SIBLINGS) { 0 } else { outcome }))
    }
}

#[hook(also(nftw64), version = version::NFTW)]
pub unsafe fn nftw(path: CPath<'_>, callback: Callback, descriptors: c_int, flags: c_int) -> c_int {
    // SAFETY: the callback gets what `nftw` promises it.
    unsafe {
        if flags & !31 == 0 && walk_may_meet_tree(path.bytes()) {
            return walk(path.bytes(), flags, &mut |path, status, kind, mut position| {
                callback(path, status, kind, &mut position)
            });
        }
        if flags & CHANGE_FOLDER == 0 {
            return nftw::real(path, callback, descriptors, flags);
        }
        base_folder::forget_working_directory();
        let outcome = nftw::real(path, callback, descriptors, flags);
        base_folder::working_directory_changed();
        outcome
    }
}

#[hook(also(ftw64))]
pub unsafe fn ftw(path: CPath<'_>, callback: Callback, descriptors: c_int) -> c_int {
    // SAFETY: the callback gets what `ftw` promises it.
    unsafe {
        if !walk_may_meet_tree(path.bytes()) {
            return ftw::real(path, callback, descriptors);
        }
        walk(path.bytes(), 0, &mut |path, status, kind, mut position| {
            callback(path, status, if kind == DANGLING_LINK { NO_STATUS } else { kind }, &mut position)
        })
    }
}
