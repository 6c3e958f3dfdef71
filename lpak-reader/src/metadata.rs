use std::path::{Path, PathBuf};

use lpak_format::Kind;

use crate::source::Node;

/// What a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    size: u64,
    is_dir: bool,
    executable: bool,
}

impl Metadata {
    #[inline]
    pub(crate) fn of(node: &Node) -> Metadata {
        Metadata { size: node.size, is_dir: node.kind == Kind::Folder, executable: node.executable }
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
