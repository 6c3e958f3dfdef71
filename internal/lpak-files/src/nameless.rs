//! Files that get a name only once they are whole, so that not even `SIGKILL` leaves part of one. Linux has them.

pub(crate) use system::{create, link, rename_if_free};

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags};

    fn proc_path(file: &File) -> PathBuf {
        format!("/proc/thread-self/fd/{}", file.as_raw_fd()).into()
    }

    /// `None` if the filesystem has no such files, or there is no `/proc` to name one through.
    pub(crate) fn create(folder: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
        rustix::fs::stat(proc_path(&file)).is_ok().then_some(file)
    }

    pub(crate) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, proc_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    pub(crate) fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
        Ok(rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub(crate) fn create(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub(crate) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    #[cfg(windows)]
    pub(crate) use crate::windows::rename_if_free;

    #[cfg(not(windows))]
    pub(crate) fn rename_if_free(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
