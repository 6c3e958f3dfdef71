//! Reads a game's assets from `.lpak` files, zips, Quake PAKs and folders, layered as one tree.
//!
//! There are three ways in:
//!
//! - [`fs`] works like `std::fs`. It looks in the packs that `packs.index` lists, then on disk.
//! - A [`Vfs`] is a tree of your own, in which a later source shadows an earlier one. It never falls back to the disk.
//! - A [`Pack`] is one archive.
//!
//! Names are relative and use `/`. A stored file is never copied: [`Bytes`] points into the mapped pack.
//!
//! Replace a pack by renaming a new file over it. Overwriting one in place while it is mapped, as `cp` does, can
//! change the bytes under a reader or end the process with `SIGBUS`.

mod bytes;
mod error;
mod extract;
mod file;
pub mod fs;
#[cfg(feature = "glob")]
mod glob;
mod global;
mod home;
mod host;
#[cfg(target_os = "linux")]
mod launch;
mod metadata;
mod mounting;
mod near_miss;
mod options;
mod pack;
mod places;
#[cfg(target_os = "linux")]
mod sealed;
mod source;
mod trace;
mod tree;
mod vfs;

pub use bytes::Bytes;
pub use error::{Error, ErrorKind, Result};
pub use file::File;
pub use global::{clear_global, global, set_global};
pub use metadata::{DirEntry, Metadata, Provider};
pub use mounting::{Mount, MountId, MountInfo};
pub use options::Options;
pub use pack::Pack;
pub use vfs::Vfs;

/// For lpak's own crates. Not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use ctor::declarative::ctor;
    pub use lpak_format::Kind;

    pub use crate::error::error;
    pub use crate::extract::{extract, make_folders};
    pub use crate::fs::{open_packed, path_to_write};
    #[cfg(feature = "glob")]
    pub use crate::glob::Glob;
    pub use crate::global::{MISCONFIGURED, discover, mount_or_exit};
    pub use crate::home::Keep;
    pub use crate::host::{Host, set_host};
    #[cfg(target_os = "linux")]
    pub use crate::launch::{Launch, TREE_VARIABLE, preload_spelling};
    pub use crate::mounting::{
        IndexFile, Listed, MAX_SOURCES, Origin, PackageFile, Placement, compare_versions, gamedir_order, mount_all,
        mount_below, mount_unchecked, package_order, parse_dependencies, raw_lines,
    };
    #[cfg(target_os = "linux")]
    pub use crate::sealed::sealed_copy;
    pub use crate::source::{Archive, Node, Place, Stamp};
    pub use crate::trace::{Operation, Outcome, parse_trace_line, record, trace_path};
    pub use crate::tree::{Child, Hit, Layer, Tree};

    pub fn tree(vfs: &crate::Vfs) -> std::sync::Arc<Tree> {
        vfs.shared.tree.load_full()
    }

    /// The packages that an archive's `DEPS` names.
    pub fn dependencies(archive: &Archive) -> crate::Result<Vec<(String, Option<String>)>> {
        crate::mounting::dependencies(archive)
    }

    /// Checks each file before its first read, without the cost of checking whole indexes at mount.
    pub fn check_files(options: crate::Options) -> crate::Options {
        crate::Options { check_files: true, ..options }
    }

    pub fn bytes_are_mapped(bytes: &crate::Bytes) -> bool {
        bytes.is_mapped()
    }
}
