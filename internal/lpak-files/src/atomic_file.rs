//! The one way in which lpak replaces a file.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::PortableFile;
use crate::folders::folder_of;
use crate::{advisory, in_use, mode, nameless, temporary};

/// A file that appears whole, or not at all. Dropping it before a commit leaves nothing.
pub struct AtomicFile {
    file: File,
    /// `None` while the file has no name, and after it has taken the target's.
    temporary: Option<PathBuf>,
    target: PathBuf,
    is_durable: bool,
    /// A forked child that drops it must leave it to its parent.
    process: u32,
}

impl AtomicFile {
    /// Starts a file that will become `target`, with the permission bits `mode` less the umask.
    pub fn create(target: &Path, mode: u32) -> io::Result<AtomicFile> {
        AtomicFile::create_in(folder_of(target), target, mode)
    }

    /// As [`create`](AtomicFile::create), for a target whose folder may be made later, somewhere inside `folder`.
    pub fn create_in(folder: &Path, target: &Path, mode: u32) -> io::Result<AtomicFile> {
        match fs::metadata(target) {
            Ok(old) if old.is_dir() && !target.is_symlink() => {
                return Err(io::Error::new(io::ErrorKind::IsADirectory, "it exists, and is not a regular file"));
            }
            Ok(old) if !old.is_file() && !old.is_dir() => {
                return Err(io::Error::other("it exists, and is not a regular file"));
            }
            _ => {}
        }
        let (file, temporary) = match nameless::create(folder, mode) {
            Some(file) => (file, None),
            None => create_named(folder, mode).map(|(file, path)| (file, Some(path)))?,
        };
        Ok(AtomicFile { file, temporary, target: target.to_owned(), is_durable: true, process: std::process::id() })
    }

    /// Skips the waits for the disk, for a file that can be made again after a power cut.
    pub fn without_flushing(mut self) -> AtomicFile {
        self.is_durable = false;
        self
    }

    /// The file to fill.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Flushes the file, and gives a path to it that lasts until the commit.
    pub fn stage(&mut self) -> io::Result<PathBuf> {
        self.sync()?;
        self.name()
    }

    /// Puts the file in place, over whatever is there.
    pub fn commit(mut self) -> io::Result<()> {
        self.put_in_place()
    }

    /// As [`commit`](AtomicFile::commit), to a target on the same filesystem. If that fails, it may be tried again.
    pub fn commit_as(&mut self, target: &Path) -> io::Result<()> {
        self.target = target.to_owned();
        self.put_in_place()
    }

    fn put_in_place(&mut self) -> io::Result<()> {
        self.sync()?;
        let is_linked = self.temporary.is_none() && nameless::link(&self.file, &self.target).is_ok();
        if !is_linked {
            in_use::rename(&self.name()?, &self.target).map_err(explain_mount_point)?;
        }
        self.finish();
        Ok(())
    }

    /// Puts the file in place, unless something is there: that is `AlreadyExists`.
    pub fn commit_if_absent(mut self) -> io::Result<()> {
        let path = self.stage()?;
        let is_settled = |outcome: &io::Result<()>| {
            outcome.as_ref().map_or_else(|cause| cause.kind() == io::ErrorKind::AlreadyExists, |()| true)
        };
        let mut outcome = nameless::rename_if_free(&path, &self.target);
        if !is_settled(&outcome) {
            outcome = fs::hard_link(&path, &self.target).inspect(|()| _ = fs::remove_file(&path));
        }
        // FAT has no hard links. There only the caller's lock keeps a second writer out.
        if !is_settled(&outcome) {
            let is_taken = self.target.symlink_metadata().is_ok();
            outcome = if is_taken { Err(io::ErrorKind::AlreadyExists.into()) } else { fs::rename(&path, &self.target) };
        }
        outcome.map(|()| self.finish())
    }

    fn sync(&self) -> io::Result<()> {
        if self.is_durable { self.file.sync_to_disk() } else { Ok(()) }
    }

    fn name(&mut self) -> io::Result<PathBuf> {
        if let Some(path) = &self.temporary {
            return Ok(path.clone());
        }
        let path = temporary::fresh_name(folder_of(&self.target));
        temporary::claim(&self.file);
        nameless::link(&self.file, &path)?;
        Ok(self.temporary.insert(path).clone())
    }

    fn finish(&mut self) {
        self.temporary = None;
        advisory::unlock(&self.file);
        if self.is_durable {
            // Makes the new name last. Not every system can flush a folder, and the file is whole either way.
            // On Windows, flushing the file does that.
            let _ = match cfg!(windows) {
                true => self.file.sync_to_disk(),
                false => File::open(folder_of(&self.target)).and_then(|folder| folder.sync_to_disk()),
            };
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        if let Some(path) = self.temporary.as_ref().filter(|_| self.process == std::process::id()) {
            // One that stays is swept later.
            let _ = fs::remove_file(path);
            advisory::unlock(&self.file);
        }
    }
}

fn explain_mount_point(cause: io::Error) -> io::Error {
    if cfg!(unix) && cause.kind() == io::ErrorKind::ResourceBusy {
        let why = "it is a mount point, as with docker -v FILE:FILE, and cannot be replaced; mount its folder instead";
        return io::Error::new(cause.kind(), why);
    }
    cause
}

/// Replaces `target` with `bytes`, atomically.
pub fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let out = AtomicFile::create(target, 0o666)?;
    out.file().write_all(bytes)?;
    out.commit()
}

/// A file with no name, on the filesystem that holds `file`. It goes when it is closed.
pub fn scratch_beside(file: &Path) -> io::Result<File> {
    if let Some(scratch) = nameless::create(folder_of(file), 0o600) {
        return Ok(scratch);
    }
    let (scratch, path) = create_named(folder_of(file), 0o600)?;
    in_use::remove_file(&path).map(|()| scratch)
}

/// As [`sweep`](crate::sweep), in the folder that holds `file`.
pub fn sweep_beside(file: &Path) {
    temporary::sweep(folder_of(file));
}

fn create_named(folder: &Path, mode: u32) -> io::Result<(File, PathBuf)> {
    loop {
        let path = temporary::fresh_name(folder);
        let file = mode::creating(mode).create_new(true).open(&path)?;
        // A sweep may have come between creating it and claiming it.
        if temporary::claim(&file) && path.symlink_metadata().is_ok() {
            return Ok((file, path));
        }
    }
}
