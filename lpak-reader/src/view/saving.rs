//! Replacing a file in home atomically, at once or from a stream.

use std::fs;
use std::io::Write;
use std::path::Path;

use lpak_files::{AtomicFile, mode_of};

use super::destination::{Change, Destination};
use super::place::{Place, What};
use crate::error::error;
use crate::paths::nearest_real_folder;
use crate::{ErrorKind, Result};

fn keep_mode(old: &Path, new: &AtomicFile) {
    if let Some(old) = old.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        lpak_files::set_mode(new.file(), mode_of(&old));
    }
}

impl Place<'_> {
    /// Replaces the file here atomically. It keeps the mode of the one in home that it replaces.
    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        self.refuse_folder()?;
        self.change_now(Change::Replace, |path| {
            self.view.home.inspect(|home| home.sweep_beside(path));
            let mut new = AtomicFile::create(path, 0o666)?;
            keep_mode(path, &new);
            new.write_all(bytes)?;
            new.commit()
        })
    }

    /// A file that can later be saved here. No folder is made in home yet, so that dropping it leaves no trace.
    pub(crate) fn begin_save(&self) -> Result<AtomicFile> {
        self.refuse_folder()?;
        let (Destination::Existing(home, path) | Destination::New { home, path, .. }) =
            self.destination(Change::Replace)?
        else {
            return Err(error(ErrorKind::ReadOnly, "it is read-only, because it is not in home"));
        };
        lpak_files::make_folder_all(home.path(), &mut Vec::new())?;
        let folder = nearest_real_folder(path.parent().unwrap_or(home.path()));
        home.sweep(folder);
        let new = AtomicFile::create_in(folder, &path, 0o666)?;
        // What was private must not be readable while it is being written.
        keep_mode(&path, &new);
        Ok(new)
    }

    /// Puts here what [`begin_save`](Place::begin_save) gave. Anything may have happened in home since.
    pub(crate) fn finish_save(&self, mut new: AtomicFile) -> Result<()> {
        self.refuse_folder()?;
        self.change_now(Change::Replace, |path| {
            keep_mode(path, &new);
            new.commit_as(path)
        })
    }

    fn refuse_folder(&self) -> Result<()> {
        match self.what {
            What::Folder(_) if !self.is_only_from_mod()? => Err(error(ErrorKind::IsADirectory, "it is a folder")),
            _ => Ok(()),
        }
    }
}
