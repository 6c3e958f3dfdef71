//! Finds the paths that a link on disk leads under a root, as `~/.steam/steam` does.
//!
//! The kernel would follow such a link past the view. A save would then miss home, and a read would get a stale file.

use std::ffi::c_int;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lpak_reader::unstable::view::{Roots, View};
use rustix::fs::{Mode, OFlags};

use super::base_folder::Base;
use super::locate::{Located, absolute, parts};
use super::walk::walk;
use crate::base::bypass;
use crate::base::kernel::{self, as_path};

/// The hashes of folders that no link leads towards a root. They spare a read its system calls, and a write always asks.
static PLAIN_FOLDERS: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; _];

/// A path as a call gives it.
#[derive(Clone, Copy)]
pub struct Spelled<'a> {
    pub folder: c_int,
    pub path: &'a [u8],
    pub follow: bool,
    pub is_write: bool,
}

impl Spelled<'_> {
    /// It needs no `bypass`.
    pub fn may_lead_under_root(self, view: View<'_>) -> bool {
        // Without a home, no write is redirected, so a link to one file cannot lead to a stale save.
        let minds_last_link = self.follow && (self.is_write || view.has_home());
        self.has_linked_parent(view.roots()) || (minds_last_link && self.is_link())
    }

    /// The path without its links, if it has any and is then under a root.
    pub fn under_root(self, view: View<'_>) -> Option<Located<'static>> {
        let path = self.may_lead_under_root(view).then(|| absolute(view.roots(), self.folder, self.path))??;
        let walked = bypass::during(|| walk(view, &path, self.follow)).ok()?;
        (!walked.names_open_file && view.roots().include(as_path(&walked.path))).then_some(walked)
    }

    fn is_link(self) -> bool {
        rustix::fs::readlinkat_raw(kernel::borrow(self.folder), self.path, &mut [MaybeUninit::uninit()]).is_ok()
    }

    fn has_linked_parent(self, roots: &Roots) -> bool {
        match kernel::parent(self.path) {
            [] | b"." => false,
            parent @ [b'/', ..] => self.leads_towards_root(roots, parent),
            parent => {
                absolute(roots, self.folder, parent).is_some_and(|parent| self.leads_towards_root(roots, &parent))
            }
        }
    }

    fn leads_towards_root(self, roots: &Roots, folder: &[u8]) -> bool {
        let mut hasher = DefaultHasher::new();
        folder.hash(&mut hasher);
        let hash = hasher.finish();
        let note = &PLAIN_FOLDERS[hash as usize % PLAIN_FOLDERS.len()];
        if (!self.is_write && note.load(Relaxed) == hash) || roots.lie_below(as_path(folder)) {
            return false;
        }
        // If the kernel cannot get there, the real call fails, and the links are followed then.
        let opened = rustix::fs::open(folder, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        let real = opened.ok().and_then(|opened| Base::of_descriptor(opened.as_raw_fd()));
        let leads = real
            .is_some_and(|real| !parts(&real.path).eq(parts(folder)) && roots.can_be_reached_from(as_path(&real.path)));
        note.store(if leads { 0 } else { hash }, Relaxed);
        leads
    }
}
