//! Fills a private folder inside the bundle, and then moves each new file into its place.
//!
//! The bundle's folder itself is never replaced, and nothing in it is moved or copied but what `bundle` wrote. So saves,
//! a mounted volume, the folder's mode, and a game that is running from it are all left alone.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, mem};

use lpak_files::{AtomicFile, Lock};

use super::files::Contents;
use crate::{interrupt, output};

const OWN_FOLDER: &str = ".lpak-bundle";

/// Keeps other runs out of the bundle's folder for as long as it lives.
pub struct Staging {
    pub path: PathBuf,
    target: PathBuf,
    /// Folders that are removed again unless the bundle is finished.
    made: Vec<PathBuf>,
    lock: Option<Lock>,
}

/// Whether a run that was killed may have left this name.
pub fn is_litter(name: &std::ffi::OsStr) -> bool {
    name == OWN_FOLDER || lpak_files::is_temporary(name)
}

/// Makes the folders for `name` in `top`, following no link, and gives its path.
fn place_in(top: &Path, name: &str) -> io::Result<PathBuf> {
    let (folder, own) = name.rsplit_once('/').unwrap_or(("", name));
    lpak_files::child_of(&lpak_files::make_folders_inside(top, folder)?, own)
}

impl Staging {
    pub fn inside(target: &Path) -> io::Result<Staging> {
        let path = target.join(OWN_FOLDER);
        let mut staging = Staging { path, target: target.to_owned(), made: Vec::new(), lock: None };
        staging.wait_for_lock()?;
        lpak_files::sweep(target);
        staging.clear()?;
        lpak_files::make_folder(&staging.path)?;
        Ok(staging)
    }

    /// Windows cannot remove an old file that a game is still using, but lets it move out of the way.
    fn clear(&self) -> io::Result<()> {
        if !self.path.exists() || fs::remove_dir_all(&self.path).is_ok() {
            return Ok(());
        }
        for name in lpak_files::names_in(&self.path)? {
            lpak_files::discard_into(&self.path.join(name), &self.target)?;
        }
        fs::remove_dir(&self.path)
    }

    fn wait_for_lock(&mut self) -> io::Result<()> {
        let mut has_told = false;
        while self.lock.is_none() {
            // A run that fails takes away the folder that it made.
            lpak_files::make_folder_all(&self.target, &mut self.made)?;
            match Lock::take(&self.target, Duration::from_millis(500)) {
                Ok(lock) => self.lock = Some(lock),
                Err(_) if interrupt::is_interrupted() => return Err(io::ErrorKind::Interrupted.into()),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) if cause.kind() != io::ErrorKind::TimedOut => return Err(cause),
                Err(_) if mem::replace(&mut has_told, true) => {}
                Err(_) => output::hint(format_args!("waiting for another run in {}", self.target.display())),
            }
        }
        Ok(())
    }

    /// What it has put into the bundle's folder for its own use.
    pub fn own_paths(&self) -> impl Iterator<Item = &Path> {
        [&*self.path].into_iter().chain(self.lock.as_ref().map(Lock::path))
    }

    pub fn add(&self, name: &str, mut contents: impl Read, is_executable: bool) -> io::Result<()> {
        let new = AtomicFile::create(&place_in(&self.path, name)?, if is_executable { 0o777 } else { 0o666 })?;
        io::copy(&mut contents, &mut new.file())?;
        new.commit()
    }

    /// Where no link can be made, it is a copy.
    pub fn add_contents(&self, name: &str, contents: &Contents) -> io::Result<()> {
        #[cfg(unix)]
        if let Contents::Link { target, .. } = contents
            && std::os::unix::fs::symlink(target, place_in(&self.path, name)?).is_ok()
        {
            return Ok(());
        }
        self.add(name, contents.open()?, true)
    }

    /// Moves `names` into the bundle, in that order, and then removes `obsolete`. If a move fails, the others are undone.
    pub fn commit(mut self, names: &[String], obsolete: &[String]) -> io::Result<()> {
        let spare = |position: usize| self.path.join(format!(".old-{position}"));
        // With a second link to each old file, no move has blocks to free, and all are done within a moment.
        let links = names.iter().enumerate().map(|(at, name)| fs::hard_link(self.target.join(name), spare(at)));
        let was_there: Vec<bool> =
            links.map(|linked| !linked.is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)).collect();
        for (moved, name) in names.iter().enumerate() {
            let moving =
                place_in(&self.target, name).and_then(|place| lpak_files::rename(&self.path.join(name), &place));
            let Err(cause) = moving else { continue };
            for (at, name) in names[..moved].iter().enumerate() {
                let place = self.target.join(name);
                let _the_first_failure_is_reported = if was_there[at] {
                    lpak_files::rename(&spare(at), &place)
                } else {
                    lpak_files::remove_file(&place)
                };
            }
            return Err(io::Error::new(cause.kind(), format!("{name}: {cause}")));
        }
        self.made.clear();
        for name in obsolete {
            let folders = Vec::from_iter(Path::new(name).ancestors().skip(1).filter(|own| *own != Path::new("")));
            if folders.iter().any(|folder| self.target.join(folder).is_symlink()) {
                continue;
            }
            match lpak_files::remove_file(&self.target.join(name)) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
                _ => folders.iter().for_each(|folder| _ = fs::remove_dir(self.target.join(folder))),
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if let Some(_lock) = self.lock.take() {
            // The next run clears what stays.
            let _ = self.clear();
        }
        for folder in self.made.iter().rev() {
            let _stays_if_another_run_uses_it = fs::remove_dir(folder);
        }
    }
}
