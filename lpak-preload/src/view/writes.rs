//! Where a change goes: to home, to the real filesystem, or nowhere.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_format::Name;
use lpak_reader::internal::Keep;
use rustix::fs::FileType;

use super::roots::strip;
use super::route::Answer;
use super::spot::{Spot, What};
use crate::base::errno::{Errno, Result, of_io, of_reader};
use crate::base::{bypass, kernel};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Make something that must not exist yet.
    Add,
    /// Put something under the name, whatever is there: the target of a rename.
    Replace,
    /// Open for writing. `creates` and `truncates` are as the flags say.
    Open {
        creates: bool,
        truncates: bool,
    },
    /// Change the mode, owner, times or size of what is there.
    Modify,
    Remove,
}

fn redirect<R>(path: &Path) -> Result<Answer<R>> {
    Ok(Answer::Redirect(kernel::c_string(path.as_os_str().as_bytes())))
}

impl Change {
    fn creates(self) -> bool {
        matches!(self, Change::Add | Change::Replace | Change::Open { creates: true, .. })
    }

    fn keep(self) -> Keep {
        if matches!(self, Change::Modify | Change::Open { truncates: false, .. }) {
            Keep::Contents
        } else {
            Keep::Nothing
        }
    }
}

impl Spot<'_> {
    /// The name to write under, if writes here go to home. A path that is inside home already needs no help.
    fn name_in_home(&self) -> Option<&[u8]> {
        let (home, name) = self.view.home.as_ref().zip(self.name)?;
        strip(self.path, home).is_none_or(|rest| rest == name).then_some(name).filter(|name| !name.is_empty())
    }

    /// Where to write `name`, with the folders above it made.
    fn home_path(&self, name: &[u8], keep: Keep) -> Result<PathBuf> {
        if let Some(name) = str::from_utf8(name).ok().and_then(|name| Name::new(name).ok()) {
            return self.view.tree.path_to_write(&name, keep, None).map_err(of_reader);
        }
        // No source can have this name, and a link on the way to it has been followed already.
        let path = self.view.path_in_home(name).ok_or(Errno::ROFS)?;
        let parent = kernel::parent(&path);
        kernel::make_folders(parent, kernel::nearest_real_folder(parent).len(), 0o777)?;
        Ok(OsStr::from_bytes(&path).into())
    }

    pub fn change<R>(&self, change: Change) -> Result<Answer<R>> {
        match (&self.what, change) {
            (What::Real, _) => self.change_real(change),
            (What::Hidden, _) if !change.creates() => Err(Errno::NOENT),
            (What::Packed(_) | What::Loose { .. } | What::Folder(_), Change::Add) => Err(Errno::EXIST),
            (What::Folder(_), _) => self.change_folder(change),
            (What::Loose { layer, .. }, _) if layer.is_home => self.on_disk(),
            (_, Change::Remove) => Err(Errno::ROFS),
            _ => {
                let path = self.home_path(self.name_in_home().ok_or(Errno::ROFS)?, change.keep())?;
                if change == (Change::Open { creates: false, truncates: true }) {
                    bypass::during(|| fs::write(&path, "")).map_err(of_io)?;
                }
                redirect(&path)
            }
        }
    }

    fn change_folder<R>(&self, change: Change) -> Result<Answer<R>> {
        if matches!(change, Change::Open { .. }) {
            return Err(Errno::ISDIR);
        }
        let is_root = self.name.is_none_or(<[u8]>::is_empty);
        match self.own_folder_in_home() {
            Some(own) => Ok(Answer::Redirect(kernel::c_string(&own))),
            None if (is_root || change == Change::Modify) && kernel::real_folder(self.path).is_some() => {
                Ok(Answer::Pass)
            }
            None => Err(Errno::ROFS),
        }
    }

    /// With a home, real files and folders are left as they are, since the game's own folder may be read-only.
    fn change_real<R>(&self, change: Change) -> Result<Answer<R>> {
        let name = self.name_in_home();
        if self.name.is_none() || (name.is_none() && !change.creates()) {
            return Ok(Answer::Pass);
        }
        let parent = kernel::parent(self.path);
        match (rustix::fs::lstat(self.path).map(|old| (kernel::kind(&old), old.st_mode)), name) {
            (Ok((FileType::RegularFile | FileType::Directory | FileType::Symlink, _)), Some(_))
                if change == Change::Remove =>
            {
                Err(Errno::ROFS)
            }
            (Ok((FileType::RegularFile, mode)), Some(name)) if change != Change::Add => {
                let path = self.home_path(name, Keep::Nothing)?;
                if change != Change::Replace {
                    bypass::during(|| self.copy_real(&path, mode, change.keep())).map_err(of_io)?;
                }
                redirect(&path)
            }
            (Err(Errno::NOENT), name) if change.creates() => {
                let is_real = kernel::real_folder(parent).is_some();
                let is_ghost = !is_real && matches!(Spot::at(self.view, parent)?.what, What::Folder(_));
                match name {
                    Some(name) if is_real || is_ghost => redirect(&self.home_path(name, Keep::Nothing)?),
                    None if is_ghost => kernel::make_folders(parent, kernel::nearest_real_folder(parent).len(), 0o777)
                        .map(|()| Answer::Pass),
                    _ => Ok(Answer::Pass),
                }
            }
            _ => Ok(Answer::Pass),
        }
    }

    /// The copy shadows the real file from then on.
    fn copy_real(&self, to: &Path, mode: u32, keep: Keep) -> io::Result<()> {
        let original = (keep == Keep::Contents).then(|| fs::File::open(OsStr::from_bytes(self.path))).transpose()?;
        let mut copy =
            fs::File::options().write(true).create(true).truncate(true).mode(mode & 0o777 | 0o200).open(to)?;
        let copied = original.map_or(Ok(0), |mut original| io::copy(&mut original, &mut copy));
        copied.map(drop).or_else(|cause| fs::remove_file(to).and(Err(cause)))
    }

    /// Whether `access` is to say that a packed file can be written.
    pub fn is_overridable(&self) -> bool {
        self.view.tree.layers.first().is_some_and(|layer| layer.is_home)
    }
}
