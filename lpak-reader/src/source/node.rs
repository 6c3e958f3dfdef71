use std::path::PathBuf;
use std::time::SystemTime;

use lpak_archive::{FileId, Item};
use lpak_format::Kind;

/// What a source has under a name.
#[derive(Clone, Debug)]
pub struct Node {
    /// A file, a folder or a deletion mark.
    pub kind: Kind,
    /// A file's size, after any decoding.
    pub size: u64,
    /// Whether it is a file with the executable bit.
    pub executable: bool,
    /// An archive is asked for the time only when that is wanted, so that lookups do not pay for it.
    pub(crate) modified_on_disk: Option<SystemTime>,
    pub(crate) location: Location,
}

/// Where a source keeps a [`Node`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Packed(FileId),
    /// A path inside a folder source.
    Disk(PathBuf),
    /// A folder that exists only because something is inside it.
    Implied,
}

impl Node {
    pub(crate) const IMPLIED_FOLDER: Node =
        Node { kind: Kind::Folder, size: 0, executable: false, modified_on_disk: None, location: Location::Implied };

    #[inline]
    pub(crate) fn packed(Item { kind, size, executable, id }: Item) -> Node {
        let location = id.map_or(Location::Implied, Location::Packed);
        Node { kind, size, executable, modified_on_disk: None, location }
    }

    /// `None` for a link, device, socket or pipe.
    pub(crate) fn on_disk(path: PathBuf, found: &std::fs::Metadata) -> Option<Node> {
        let (location, modified_on_disk) = (Location::Disk(path), found.modified().ok());
        if found.is_dir() {
            return Some(Node { location, modified_on_disk, ..Node::IMPLIED_FOLDER });
        }
        let executable = lpak_files::mode_of(found) & 0o100 != 0;
        found.is_file().then_some(Node { kind: Kind::File, size: found.len(), executable, modified_on_disk, location })
    }
}
