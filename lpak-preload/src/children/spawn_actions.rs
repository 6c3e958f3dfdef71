//! `posix_spawn`'s file actions, which glibc carries out where no hook sees them.

use std::ffi::{CString, c_char, c_int};
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd};

use lpak_reader::unstable::tree::Hit;
use lpak_reader::unstable::view::Place;
use rustix::fs::{Mode, OFlags};

use super::program::path_from_child;
use crate::base::c_path::CPath;
use crate::base::errno::{self, Result};
use crate::base::{bypass, kernel};
use crate::files::{copy, open, served};
use crate::paths::base_folder::Base;
use crate::paths::locate;
use crate::routing::Request;
use crate::state;

const DUP2: c_int = 1;
const OPEN: c_int = 2;
const CHDIR: c_int = 3;
const FCHDIR: c_int = 4;

/// In place of a descriptor.
const LEFT_TO_CHILD: c_int = -2;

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
                        action.path = new.reachable(CPath::from_ptr(action.path), &mut action.flags, action.mode)?;
                    }
                    CHDIR => {
                        let path = CPath::from_ptr(action.first as *const c_char);
                        action.first = new.reachable(path, &mut { libc::O_PATH | libc::O_DIRECTORY }, 0)? as usize;
                        new.folder = state::setup().and_then(|setup| {
                            locate::absolute(&setup.roots, libc::AT_FDCWD, new.in_child(path).as_bytes())
                        });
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

    /// What has to be prepared is opened here, and the child opens it again through `/proc`.
    fn reachable(&mut self, path: CPath<'_>, flags: &mut c_int, mode: u32) -> Result<*const c_char> {
        let (ours, own_flags) = (self.in_child(path), *flags | libc::O_CLOEXEC);
        let mut real = path.text().to_owned();
        let open_or_note = |_: c_int, chosen: CPath<'_>| {
            // Inside the view's own call it must be opened now. Any other may be a pipe, which only the child may wait for.
            if bypass::is_on() {
                let opened = rustix::fs::open(
                    chosen.text(),
                    OFlags::from_bits_retain(own_flags as u32),
                    Mode::from_raw_mode(mode),
                );
                return errno::reply(opened.map(IntoRawFd::into_raw_fd));
            }
            if chosen.as_ptr() != ours.as_ptr() {
                real = chosen.text().to_owned();
            }
            LEFT_TO_CHILD
        };
        let to_read = |place: &Place<'_>| {
            let copy_of = |hit: &Hit<'_>| copy::of_hit(place, hit).map(IntoRawFd::into_raw_fd);
            open::to_read(place, own_flags, copy_of, |folder| Ok(folder.into_raw_fd()))
        };
        match Request::opening(ours.as_c_str().into(), own_flags).open(own_flags, to_read, open_or_note, kernel::close)
        {
            -1 => return Err(errno::last()),
            LEFT_TO_CHILD => {}
            fd => {
                // SAFETY: it has just been opened, and nothing else has it.
                real = path_from_child(self.held.push_mut(unsafe { OwnedFd::from_raw_fd(fd) }));
                *flags &= !(libc::O_NOFOLLOW | libc::O_CREAT | libc::O_EXCL | libc::O_TRUNC);
            }
        }
        Ok(self.paths.push_mut(real).as_ptr())
    }

    /// Valid while `self` is.
    pub fn list(&self) -> ActionList {
        let count = self.actions.len() as c_int;
        ActionList { allocated: count, used: count, actions: self.actions.as_ptr(), padding: [0; 16] }
    }
}
