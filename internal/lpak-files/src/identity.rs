//! Tells whether two names, or a name and an open file, are one file.

use std::fs::File;
use std::io;
use std::path::Path;

/// The same for every name of one file, for as long as it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity((u64, u64));

#[cfg(unix)]
impl Identity {
    /// That of what is at `path`. A link is not followed.
    pub fn at(path: &Path) -> io::Result<Identity> {
        path.symlink_metadata().map(Identity::from_status)
    }

    /// That of an open file.
    pub fn of(file: &File) -> io::Result<Identity> {
        file.metadata().map(Identity::from_status)
    }

    fn from_status(found: std::fs::Metadata) -> Identity {
        use std::os::unix::fs::MetadataExt;
        Identity((found.dev(), found.ino()))
    }
}

#[cfg(windows)]
impl Identity {
    /// That of what is at `path`. A link is not followed.
    pub fn at(path: &Path) -> io::Result<Identity> {
        Identity::of(&crate::windows::open_to_inspect(path)?)
    }

    /// That of an open file.
    pub fn of(file: &File) -> io::Result<Identity> {
        crate::windows::identity(file).map(Identity)
    }
}

#[cfg(not(any(unix, windows)))]
impl Identity {
    /// There are no files here.
    pub fn at(_: &Path) -> io::Result<Identity> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// That of an open file.
    pub fn of(_: &File) -> io::Result<Identity> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
