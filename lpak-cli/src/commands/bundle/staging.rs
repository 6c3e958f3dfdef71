//! A folder that is filled beside its place, and then takes that place in one step.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub struct Staging {
    pub path: PathBuf,
    target: PathBuf,
}

impl Staging {
    /// The name is fixed, so that the next run clears what a killed one left.
    pub fn beside(target: &Path) -> io::Result<Staging> {
        let mut name = std::ffi::OsString::from(".");
        name.extend([target.file_name().ok_or(io::ErrorKind::InvalidFilename)?, ".lpak-tmp".as_ref()]);
        let path = target.with_file_name(name);
        if path.is_dir() {
            fs::remove_dir_all(&path)?;
        }
        fs::create_dir_all(&path)?;
        Ok(Staging { path, target: target.to_owned() })
    }

    pub fn add(&self, name: &str, mut contents: impl Read, is_executable: bool) -> io::Result<()> {
        let mut options = fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_executable { 0o777 } else { 0o666 });
        #[cfg(not(unix))]
        let _ = is_executable;
        let mut file = options.write(true).create_new(true).open(self.path.join(name))?;
        io::copy(&mut contents, &mut file)?;
        file.sync_all()
    }

    /// Takes over everything in the old folder but `replaced`, such as libraries or a player's saves.
    pub fn commit(self, replaced: &[String]) -> io::Result<()> {
        if !self.target.exists() {
            return fs::rename(&self.path, &self.target);
        }
        for old in fs::read_dir(&self.target)? {
            let name = old?.file_name();
            if !replaced.iter().any(|own| name == **own) && !self.path.join(&name).exists() {
                link_all(&self.target.join(&name), &self.path.join(&name))?;
            }
        }
        exchange(&self.path, &self.target)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // It is gone already if it was renamed into place.
        let _ = fs::remove_dir_all(&self.path);
    }
}

fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    if !from.symlink_metadata()?.is_dir() {
        return fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop));
    }
    fs::create_dir(to)?;
    fs::read_dir(from)?
        .try_for_each(|child| child.and_then(|child| link_all(&child.path(), &to.join(child.file_name()))))?;
    fs::set_permissions(to, from.metadata()?.permissions())
}

/// Where the filesystem cannot do it in one step, it takes three renames.
fn exchange(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::renameat_with(rustix::fs::CWD, new, rustix::fs::CWD, old, rustix::fs::RenameFlags::EXCHANGE).is_ok()
    {
        return Ok(());
    }
    let aside = new.with_extension("lpak-old");
    fs::rename(old, &aside)?;
    if let Err(cause) = fs::rename(new, old) {
        return fs::rename(&aside, old).and(Err(cause));
    }
    fs::rename(aside, new)
}
