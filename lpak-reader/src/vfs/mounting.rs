//! The methods of [`Vfs`] that change what is mounted.

use std::path::{Path, PathBuf};

use super::handle::Vfs;
use crate::error::error;
use crate::key::PublicKey;
use crate::mounting::{IndexFile, Mount, MountId, MountInfo, Stack, with_index};
use crate::{ErrorKind, Options, Result};

impl Vfs {
    /// Mounts what a `packs.index` file lists. While `lpak fetch` updates it, that is the old set or the new one.
    pub fn from_index(path: impl AsRef<Path>) -> Result<Vfs> {
        Vfs::from_index_with(path, Options::new())
    }

    /// As [`from_index`](Vfs::from_index). The index can turn `ignorecase`, `names` and `verify` on, but not off,
    /// and lower the size cap.
    pub fn from_index_with(path: impl AsRef<Path>, options: Options) -> Result<Vfs> {
        with_index(path.as_ref(), |index| index.read()?.mount(options.clone()))
    }

    /// Trusts these keys and no others, as [`Options::trust`] does, in a tree that is mounted already.
    ///
    /// If a source is not signed by one of them, this fails and leaves the tree empty, without a home.
    pub fn trust(&self, keys: &[&str]) -> Result<()> {
        let keys = keys.iter().map(|key| PublicKey::parse(key)).collect::<Result<Vec<_>>>()?;
        if keys.is_empty() {
            return Err(error(ErrorKind::InvalidInput, "cannot trust no key at all"));
        }
        self.edit(|stack| {
            stack.options = Options { keys, keys_are_final: true, ..stack.options.clone() };
            let checked = stack.check_against_keys();
            if checked.is_err() {
                *stack = Stack::with_options(stack.options.clone());
            }
            Ok(checked)
        })?
    }

    /// Mounts a source above the others, or [beneath](Mount::beneath) them. Mounting the same file in the same way
    /// again gives the first id.
    pub fn mount(&self, mount: Mount) -> Result<MountId> {
        mount_below(self, mount, None)
    }

    /// Returns whether it was mounted. Bytes and open files from it stay valid.
    pub fn unmount(&self, id: MountId) -> bool {
        self.edit(|stack| Ok(stack.retain(|own, _| own != id))).unwrap_or(false)
    }

    /// Unmounts every source of the group. Returns whether there was any.
    pub fn unmount_group(&self, group: &str) -> bool {
        self.edit(|stack| Ok(stack.retain(|_, own| own != Some(group)))).unwrap_or(false)
    }

    /// Unmounts an archive, folder or gamedir by its path. Returns whether it was mounted.
    pub fn unmount_path(&self, path: impl AsRef<Path>) -> bool {
        self.edit(|stack| Ok(stack.unmount_path(path.as_ref()))).unwrap_or(false)
    }

    /// Reads a mount's source again, in its place in the order. Of a gamedir or a package, only archives that
    /// are new or have changed are opened. If it fails, the old source stays.
    ///
    /// If the mount is from an index that `lpak fetch` has updated since, all of that index's sources change together.
    pub fn refresh(&self, id: MountId) -> Result<()> {
        self.edit(|stack| {
            let was_whole = stack.check_bases(None).is_ok();
            stack.refresh_in_one_step(id)?;
            stack.check_bases((!was_whole).then_some(id))
        })
    }

    /// Adds a folder in which [`Mount::package`] looks. Of equal versions, the later folder's wins.
    pub fn add_packages(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.edit(|stack| stack.add_packages(folder.as_ref()))
    }

    /// A new tree of only the sources that are now in the group, without home.
    pub fn group(&self, name: &str) -> Vfs {
        let mut stack = self.now().stack.clone();
        stack.home = None;
        stack.listing = None;
        stack.retain(|_, group| group == Some(name));
        Vfs::over(stack)
    }

    /// The mounted archives and folders, lowest first.
    pub fn mounts(&self) -> Vec<MountInfo> {
        self.now().stack.infos()
    }

    /// What mounting skipped or doubted: a damaged archive in a gamedir, a dropped zip entry, a wrong package checksum,
    /// a name that a mod may not provide.
    pub fn warnings(&self) -> Vec<String> {
        self.now().warnings()
    }
}

/// Mounts directly beneath another mount, or on top.
pub fn mount_below(vfs: &Vfs, mount: Mount, below: Option<MountId>) -> Result<MountId> {
    vfs.edit(|stack| {
        let id = stack.mount(mount, below)?;
        stack.check_bases(Some(id)).map(|()| id)
    })
}

/// Mounts even a patch without its base, so that it can be looked at.
pub fn mount_unchecked(vfs: &Vfs, mount: Mount) -> Result<MountId> {
    vfs.edit(|stack| stack.mount(mount, None))
}

/// A tree of these mounts, lowest first.
pub fn mount_all(options: Options, mounts: impl IntoIterator<Item = Mount>) -> Result<Vfs> {
    Stack::of(options, mounts).map(Vfs::over)
}

/// A tree like `vfs`, which reaches home and each folder source by the path that `redirect` gives. That is told the
/// folder's path, with no links in it, and whether the links inside it are resolved to confine them.
pub fn with_folders_redirected(vfs: &Vfs, redirect: &dyn Fn(&Path, bool) -> Result<PathBuf>) -> Result<Vfs> {
    let mut stack = vfs.now().stack.clone();
    stack.redirect_folders(redirect).map(|()| Vfs::over(stack))
}

/// Differs between trees that have other archives, or another text in their index.
pub fn fingerprint(vfs: &Vfs) -> u64 {
    vfs.now().stack.fingerprint()
}

impl IndexFile {
    /// A tree of what it lists.
    pub fn mount(&self, options: Options) -> Result<Vfs> {
        self.stack(options).map(Vfs::over)
    }
}
