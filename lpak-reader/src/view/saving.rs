//! Replacing a file in home atomically, at once or from a stream.

use std::fs;
use std::io::Write;
use std::path::Path;

use lpak_files::{AtomicFile, mode_of};

use super::changing::apply_now;
use super::destination::{Change, Destination, destination, is_a_folder};
use super::lookup::{Found, What};
use crate::error::error;
use crate::paths::nearest_real_folder;
use crate::{ErrorKind, Result};

fn keep_mode(old: &Path, new: &AtomicFile) {
    if let Some(old) = old.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        lpak_files::set_mode(new.file(), mode_of(&old));
    }
}

pub(super) fn save(place: &Found<'_>, bytes: &[u8]) -> Result<()> {
    refuse_folder(place)?;
    apply_now(place, Change::Replace, |path| {
        place.finder.home.inspect(|home| home.sweep_beside(path));
        let mut new = AtomicFile::create(path, 0o666)?;
        keep_mode(path, &new);
        new.write_all(bytes)?;
        new.commit()
    })
}

pub(super) fn begin(place: &Found<'_>) -> Result<AtomicFile> {
    refuse_folder(place)?;
    let (Destination::Existing(home, path) | Destination::New { home, path, .. }) =
        destination(place, Change::Replace)?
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

pub(super) fn finish(place: &Found<'_>, mut new: AtomicFile) -> Result<()> {
    refuse_folder(place)?;
    apply_now(place, Change::Replace, |path| {
        keep_mode(path, &new);
        new.commit_as(path)
    })
}

fn refuse_folder(place: &Found<'_>) -> Result<()> {
    match place.what {
        What::Folder(_) if !place.is_only_from_mod()? => Err(is_a_folder()),
        _ => Ok(()),
    }
}
