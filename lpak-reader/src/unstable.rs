//! The layers that lpak's other crates build on, lowest first. **They may change in any release.**
//!
//! | Layer | Answers |
//! |---|---|
//! | [`keys`] | who signed something |
//! | [`archive`] | what is in one archive |
//! | [`tree`] | which source decides a name |
//! | [`mounting`] | what an index, a gamedir or a package mounts |
//! | [`view`] | what a program finds at a path, and where its writes go |
//! | [`trace`], [`process`] | what belongs to a whole process |

pub use crate::advice::Dialect;
pub use crate::error::error;
#[cfg(feature = "watch")]
pub use crate::watch::{Events, Happened, Reach, target_of};

/// One archive, opened by itself.
pub mod archive {
    pub use crate::byte_source::ByteSource;
    pub use crate::lone::LoneArchive;
    pub use crate::one_file::OneFile;
    pub use crate::source::{Archive, Encoding, Stamp};

    /// A file's bytes, whether or not it opens as an archive.
    pub fn map(path: &std::path::Path) -> std::io::Result<crate::Bytes> {
        let file = std::fs::File::open(path)?;
        crate::Bytes::map(&file, file.metadata()?.len())
    }
}

/// Public keys, and checking what they signed.
pub mod keys {
    #[cfg(feature = "signatures")]
    pub use crate::key::Mismatch;
    pub use crate::key::PublicKey;
}

/// The layered tree. Start from [`snapshot`](tree::snapshot).
pub mod tree {
    pub use lpak_format::Kind;

    pub use crate::case::Case;
    pub use crate::snapshot::Snapshot;
    pub use crate::source::{Location, Node};
    pub use crate::tree::{Child, Hit, Layer, Tree};
    #[cfg(feature = "glob")]
    pub use crate::vfs::Glob;
    pub use crate::vfs::{Extraction, snapshot};
}

/// Indexes, gamedirs and packages, and more ways to mount.
pub mod mounting {
    pub use crate::mounting::{
        FETCH_FOLDER, FETCH_LOCK, Hold, IndexFile, KEPT_FOLDER, KeptSets, Listed, MAX_SOURCES, OpenIndex, Origin,
        PackageFile, compare_versions, dependencies_of, gamedir_order, package_order, parse_dependencies, raw_lines,
        signed_reader, with_index,
    };
    pub use crate::options::check_files;
    pub use crate::tree::{Dependency, Placement};
    pub use crate::vfs::{fingerprint, mount_all, mount_below, mount_unchecked, with_folders_redirected};
}

/// The tree as a program meets it: at its roots, over the real files there, and with home taking the writes.
///
/// Get a [`View`](view::View) from [`Snapshot::view`](tree::Snapshot::view), and look up a path in it.
pub mod view {
    pub use crate::paths::{canonical, nearest_real_folder};
    pub use crate::view::{
        Change, Changed, FileStatus, FolderStatus, Listed, Onto, Place, Roots, Row, TwoPaths, View, What,
    };
}

/// The lines that `$LPAK_TRACE` gets.
pub mod trace {
    pub use crate::trace::{Operation, Outcome, parse_trace_line, record, redirect_trace, trace_path};
}

/// The process-wide tree: finding its index, and opening through it.
pub mod process {
    pub use ctor::declarative::ctor;

    pub use crate::drop_in::{open_to_read, open_to_write};
    pub use crate::global::{MISCONFIGURED, discover, mount_or_exit, own_file};
}
