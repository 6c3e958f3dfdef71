use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lpak_format::Kind;

use crate::source::Node;
use crate::tree::Hit;

/// What a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    size: u64,
    is_dir: bool,
    executable: bool,
    modified: Option<SystemTime>,
}

impl Metadata {
    #[inline]
    pub(crate) fn of(hit: &Hit<'_>) -> Metadata {
        Metadata { modified: hit.modified(), ..Metadata::outside_archive(&hit.node) }
    }

    pub(crate) fn outside_archive(node: &Node) -> Metadata {
        Metadata {
            size: node.size,
            is_dir: node.kind == Kind::Folder,
            executable: node.executable,
            modified: node.modified_on_disk,
        }
    }

    /// The file's size in bytes, after any decompression. 0 for a folder.
    #[expect(clippy::len_without_is_empty, reason = "as in std::fs::Metadata")]
    pub fn len(&self) -> u64 {
        self.size
    }

    /// Whether it is a folder.
    pub fn is_dir(&self) -> bool {
        self.is_dir
    }

    /// Whether it is a file.
    pub fn is_file(&self) -> bool {
        !self.is_dir
    }

    /// Whether it is a file with the executable bit.
    pub fn is_executable(&self) -> bool {
        self.executable
    }

    /// When it was last changed. A file in a zip or a HOG2 has its own time, and any other packed file its archive's.
    ///
    /// A zip's time is taken as UTC if it has no zone. `None` for a packed folder, for any folder that [`fs`](crate::fs)
    /// finds in the tree, and for a file with no time of its own in an archive that was not mounted by its path.
    pub fn modified(&self) -> Option<SystemTime> {
        self.modified
    }
}

/// A file or folder in a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirEntry {
    pub(crate) name: String,
    pub(crate) metadata: Metadata,
}

impl DirEntry {
    /// The name within its folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is.
    pub fn metadata(&self) -> Metadata {
        self.metadata
    }
}

/// A source that has a name, as [`Vfs::which`](crate::Vfs::which) reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provider {
    pub(crate) source: PathBuf,
    pub(crate) metadata: Option<Metadata>,
}

impl Provider {
    /// The archive or folder.
    pub fn source(&self) -> &Path {
        &self.source
    }

    /// What the name is there, or `None` if that source deletes it.
    pub fn metadata(&self) -> Option<Metadata> {
        self.metadata
    }
}
