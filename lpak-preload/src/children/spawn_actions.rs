//! `posix_spawn`'s file actions, which glibc carries out where no hook sees them.

use std::ffi::{CString, c_char, c_int};
use std::os::fd::OwnedFd;

use super::program::path_from_child;
use crate::base::errno::{self, Result};
use crate::base::hook::CPath;
use crate::base::kernel;
use crate::files::{copy, open, served};
use crate::view::base_folder::Base;
use crate::view::route::Request;
use crate::view::spot::Spot;
use crate::view::{locate, start};

const DUP2: c_int = 1;
const OPEN: c_int = 2;
const CHDIR: c_int = 3;
const FCHDIR: c_int = 4;

/// glibc's `posix_spawn_file_actions_t`.
#[repr(C)]
pub struct ActionList {
    allocated: c_int,
    used: c_int,
    actions: *const Action,
    padding: [c_int; 16],
}

/// glibc's `struct __spawn_action`, as `posix/spawn_int.h` has it. `first` is a descriptor, or for `CHDIR` a path.
#[derive(Clone, Copy)]
#[repr(C)]
struct Action {
    tag: c_int,
    first: usize,
    path: *const c_char,
    flags: c_int,
    mode: u32,
}

/// A list with each path under a root replaced by one that the kernel can follow.
#[derive(Default)]
pub struct Rewritten {
    actions: Vec<Action>,
    paths: Vec<CString>,
    held: Vec<OwnedFd>,
    /// Where the actions leave the child, if they move it. Absolute.
    folder: Option<Vec<u8>>,
}

impl Rewritten {
    /// # Safety
    /// `list` is null, or an initialised list that outlives the result.
    pub unsafe fn of(list: *const ActionList) -> Result<Rewritten> {
        let mut new = Rewritten::default();
        // SAFETY: the list holds `used` actions, whose paths are C strings.
        unsafe {
            let Some(list) = list.as_ref().filter(|list| list.used > 0) else { return Ok(new) };
            for mut action in std::slice::from_raw_parts(list.actions, list.used as usize).iter().copied() {
                match action.tag {
                    DUP2 => served::promote(action.first as c_int)?,
                    OPEN => {
                        action.path = new.reachable(CPath::from_ptr(action.path), &mut action.flags)?;
                    }
                    CHDIR => {
                        let path = CPath::from_ptr(action.first as *const c_char);
                        action.first = new.reachable(path, &mut { libc::O_PATH | libc::O_DIRECTORY })? as usize;
                        new.folder = start::view()
                            .and_then(|view| locate::absolute(&view, libc::AT_FDCWD, new.in_child(path).as_bytes()));
                    }
                    FCHDIR => {
                        new.folder =
                            Base::of_descriptor(action.first as c_int).map(|base| kernel::spelled(&base.path).to_vec())
                    }
                    _ => {}
                }
                new.actions.push(action);
            }
        }
        Ok(new)
    }

    /// What `path` means to the child, spelled for this process.
    pub fn in_child(&self, path: CPath<'_>) -> CString {
        match &self.folder {
            Some(folder) if !path.bytes().starts_with(b"/") => {
                kernel::c_string(&[folder, &b"/"[..], path.bytes()].concat())
            }
            _ => path.text().to_owned(),
        }
    }

    fn reachable(&mut self, path: CPath<'_>, flags: &mut c_int) -> Result<*const c_char> {
        let (ours, given_flags) = (self.in_child(path), *flags);
        let (mut stand_in, mut real) = (None, path.text().to_owned());
        let logic = |spot: &Spot<'_>| {
            let answer = open::open(spot, given_flags | libc::O_CLOEXEC, |hit| copy::of_hit(spot, hit), Ok)?;
            Ok(answer.keep_in(&mut stand_in))
        };
        let note_real = |_: c_int, chosen: CPath<'_>| {
            if chosen.as_ptr() != ours.as_ptr() {
                real = chosen.text().to_owned();
            }
            0
        };
        if Request::new(open::operation(given_flags), ours.as_c_str().into()).route(logic, note_real) < 0 {
            return Err(errno::last());
        }
        if let Some(fd) = stand_in {
            real = path_from_child(&fd);
            *flags &= !libc::O_NOFOLLOW;
            self.held.push(fd);
        }
        Ok(self.paths.push_mut(real).as_ptr())
    }

    /// Valid while `self` is.
    pub fn list(&self) -> ActionList {
        let count = self.actions.len() as c_int;
        ActionList { allocated: count, used: count, actions: self.actions.as_ptr(), padding: [0; 16] }
    }
}
