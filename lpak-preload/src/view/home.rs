//! What a program can make in home that the tree has no word for: links, pipes, and names that no pack may hold.

use std::os::unix::ffi::OsStrExt;

use lpak_reader::internal::{Hit, Place};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};

use super::roots::strip;
use super::spot::{Spot, What};
use super::start::View;
use crate::base::errno::Errno;
use crate::base::kernel;

impl View {
    pub fn path_in_home(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.home.as_ref().map(|home| if name.is_empty() { home.clone() } else { [home, &b"/"[..], name].concat() })
    }

    pub fn is_inside_home(&self, path: &[u8]) -> bool {
        self.home.as_ref().is_some_and(|home| strip(path, home).is_some())
    }
}

impl<'a> What<'a> {
    /// The tree follows a link, but a program must be able to see the link itself.
    pub(super) fn link_in_home(hit: &Hit<'a>) -> Option<What<'a>> {
        let Place::Disk(path) = &hit.node.place else { return None };
        let path = kernel::c_string(path.as_os_str().as_bytes());
        let is_link = kernel::kind(&rustix::fs::lstat(&path).ok()?) == FileType::Symlink;
        is_link.then_some(What::Loose { path, layer: hit.layer, is_link })
    }

    /// For a name that the tree does not have.
    pub(super) fn unlisted_in_home(view: &'a View, name: &[u8]) -> Option<What<'a>> {
        let path = kernel::c_string(&view.path_in_home(name)?);
        let layer = view.tree.layers.iter().find(|layer| layer.is_home)?;
        Some(match kernel::kind(&rustix::fs::lstat(&path).ok()?) {
            FileType::Directory => What::Folder(None),
            kind => What::Loose { path, layer, is_link: kind == FileType::Symlink },
        })
    }
}

impl Spot<'_> {
    /// Whether the way here may lead through a link in home. The kernel cannot follow one to a packed file.
    #[inline]
    pub fn may_cross_link_in_home(&self, follow: bool) -> bool {
        self.view.home.is_some() && self.layer().is_none_or(|layer| layer.is_home) && self.probe_home(follow)
    }

    fn probe_home(&self, follow: bool) -> bool {
        let Some(path) = self.name.and_then(|name| self.view.path_in_home(name)) else { return false };
        let flags = OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        let opened = rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
        !matches!(opened, Ok(_) | Err(Errno::NOENT))
            || (follow && matches!(self.what, What::Loose { is_link: true, .. }))
    }

    /// The folder in home that takes what is written to this one, if it has been made.
    pub fn folder_in_home(&self) -> Option<Vec<u8>> {
        match &self.what {
            What::Folder(Some(Hit { layer, node }))
                if layer.is_home
                    && let Place::Disk(path) = &node.place =>
            {
                Some(path.as_os_str().as_bytes().to_vec())
            }
            What::Folder(_) => self.view.path_in_home(self.name?).filter(|path| kernel::real_folder(path).is_some()),
            _ => None,
        }
    }

    /// As [`folder_in_home`](Spot::folder_in_home), if no source and no real folder has a share in this one.
    pub fn own_folder_in_home(&self) -> Option<Vec<u8>> {
        let (folder, name) = self.folder_in_home().zip(self.name.filter(|name| !name.is_empty()))?;
        let is_shared = || {
            let hits = self.view.tree.providers(name).unwrap_or_default();
            hits.iter().any(|hit| !hit.layer.is_home && hit.node.kind == lpak_format::Kind::Folder)
        };
        let is_real = !self.view.is_inside_home(self.path) && kernel::real_folder(self.path).is_some();
        (!is_real && !is_shared()).then_some(folder)
    }
}
