//! A file that appears whole, by rename, or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

pub struct AtomicFile {
    file: File,
    /// `None` while the file has no name. Then not even SIGKILL leaves litter.
    temporary: Option<TempPath>,
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(target: &Path) -> io::Result<AtomicFile> {
        if fs::metadata(target).is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("it exists, and is not a regular file"));
        }
        let (file, temporary) = match nameless::create(folder_of(target)) {
            Some(file) => (file, None),
            None => {
                let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
                let (file, path) = temporary_names().make_in(folder_of(target), create)?.into_parts();
                (file, Some(path))
            }
        };
        Ok(AtomicFile { file, temporary, target: target.to_owned() })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Flushes the file to disk and renames it over the target.
    pub fn commit(self) -> io::Result<()> {
        self.file.sync_all()?;
        let folder = folder_of(&self.target);
        let temporary = match self.temporary {
            Some(temporary) => temporary,
            None => temporary_names().make_in(folder, |path| nameless::link(&self.file, path))?.into_temp_path(),
        };
        temporary.persist(&self.target)?;
        // Makes the rename last. Not every system can flush a folder, and the file is whole either way.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

/// Replaces `target` with `bytes`, atomically.
pub fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let out = AtomicFile::create(target)?;
    out.file().write_all(bytes)?;
    out.commit()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(".lpak-").suffix(".tmp");
    names
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    fn proc_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        proc_path(&file).exists().then_some(file)
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, proc_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::{fs::File, io, path::Path};

    pub(super) fn create(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
