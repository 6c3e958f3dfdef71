//! The things that can be mounted. A source knows its own names; precedence is the tree's business.

mod archive;
mod folder;
mod foreign;
#[cfg(feature = "zip")]
mod inflate;
mod pak;
mod stamp;
#[cfg(feature = "zip")]
mod zip;
#[cfg(feature = "zip")]
mod zip_links;

use std::path::{Path, PathBuf};

pub use archive::Archive;
pub(crate) use folder::Folder;
use lpak_format::{Key, Kind};
pub use stamp::Stamp;

use crate::{Bytes, File, Result};

/// What a source has under a name.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub size: u64,
    pub executable: bool,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A position in an archive's table.
    Entry(u32),
    Disk(PathBuf),
    /// A folder that exists only because something is inside it.
    Implied,
}

impl Node {
    pub(crate) const IMPLIED_FOLDER: Node =
        Node { kind: Kind::Folder, size: 0, executable: false, place: Place::Implied };

    /// `None` for a device, socket or pipe.
    pub(crate) fn on_disk(path: PathBuf, found: &std::fs::Metadata) -> Option<Node> {
        #[cfg(unix)]
        let executable = std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0;
        #[cfg(not(unix))]
        let executable = false;
        let place = Place::Disk(path);
        if found.is_dir() {
            return Some(Node { place, ..Node::IMPLIED_FOLDER });
        }
        found.is_file().then_some(Node { kind: Kind::File, size: found.len(), executable, place })
    }
}

pub(crate) trait Source: std::any::Any + Send + Sync {
    /// The path as it was given, for messages.
    fn path(&self) -> &Path;

    /// With `any_case`, the exact name wins, then the bytewise first, and anything wins over a deletion mark.
    fn find(&self, key: Key<'_>, any_case: bool) -> Result<Option<Node>>;

    /// One of the names that equal this one if ASCII case is ignored.
    fn spelling(&self, key: Key<'_>) -> Option<String>;

    /// Reports each child of `folder` by its own name. With `any_case`, those of every spelling of `folder`.
    fn list(&self, folder: Key<'_>, any_case: bool, each: &mut dyn FnMut(&str, Node)) -> Result<()>;

    /// As [`list`](Source::list), for a folder that this source found on disk.
    fn list_on_disk(&self, _: &Path, _: &mut dyn FnMut(&str, Node)) -> Result<()> {
        Ok(())
    }

    /// Reads a file that this source found. One that has grown past `max_size` is refused.
    fn read(&self, file: &Node, max_size: u64) -> Result<Bytes>;

    fn open(&self, file: &Node) -> Result<File>;

    /// `None` for a live source, whose names can change while it is mounted.
    fn as_archive(&self) -> Option<&Archive> {
        None
    }
}
