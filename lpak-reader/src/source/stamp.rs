use std::fs::Metadata;
use std::time::SystemTime;

/// Tells one file from another, and a file from its earlier self.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// Device and inode, where the system has them.
    pub(crate) identity: Option<(u64, u64)>,
    size: u64,
    pub(crate) modified: Option<SystemTime>,
}

impl Stamp {
    /// The stamp of a file as it is now.
    pub fn of(found: &Metadata) -> Stamp {
        #[cfg(unix)]
        let identity = Some((std::os::unix::fs::MetadataExt::dev(found), std::os::unix::fs::MetadataExt::ino(found)));
        #[cfg(not(unix))]
        let identity = None;
        Stamp { identity, size: found.len(), modified: found.modified().ok() }
    }

    pub(crate) fn is_same_file(&self, other: &Stamp) -> bool {
        self.identity.is_some() && self.identity == other.identity
    }
}
