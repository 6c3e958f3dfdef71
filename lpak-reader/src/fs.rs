//! Like `std::fs`, but the [process-wide tree](crate::global) comes before the disk.
//!
//! The tree appears at the index's `root` lines. With none, it appears in the index's folder, in home, and in the
//! directory that the process was in when it was mounted. While the working directory is under none of these, a
//! relative path is a name in the tree as it stands. A name that a patch deletes is not looked for on disk.

use std::io;
use std::path::Path;

use lpak_format::Kind;

use crate::drop_in::{file_on_disk, reading};
use crate::source::Node;
use crate::trace::Operation;
use crate::view::{Listed, Row, What, rows_on_disk};
use crate::{Bytes, DirEntry, File, Metadata};

/// A file's contents. A stored file is not copied.
pub fn read(path: impl AsRef<Path>) -> io::Result<Bytes> {
    let path = path.as_ref();
    reading(path, Operation::Open, |place| match &place.what {
        What::Packed(hit) => place.view.sources().read(hit),
        _ => Ok(Bytes::aligned(std::fs::read(file_on_disk(place, path)?)?)?),
    })
}

/// A file's contents as UTF-8 text.
pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(open(path)?)
}

/// Opens a file as a stream.
pub fn open(path: impl AsRef<Path>) -> io::Result<File> {
    crate::drop_in::open_to_read(path.as_ref(), Ok, File::on_disk)
}

/// What a path is.
pub fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    let path = path.as_ref();
    reading(path, Operation::Stat, |place| match &place.what {
        What::Packed(hit) => Ok(Metadata::of(hit)),
        What::Folder(_) => Ok(Metadata::outside_archive(&Node::IMPLIED_FOLDER)),
        What::Loose { path, .. } => Ok(disk_metadata(path)?),
        _ => Ok(disk_metadata(path)?),
    })
}

/// Whether there is a file or folder at this path.
pub fn exists(path: impl AsRef<Path>) -> io::Result<bool> {
    match metadata(path) {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(false),
        found => found.map(|_| true),
    }
}

/// A folder's files and folders, from the tree and the disk together, in byte order.
pub fn read_dir(path: impl AsRef<Path>) -> io::Result<Vec<DirEntry>> {
    let path = path.as_ref();
    let rows = reading(path, Operation::List, |place| match place.what {
        What::Folder(_) => place.list(),
        What::Packed(_) | What::Loose { .. } => Err(io::Error::from(io::ErrorKind::NotADirectory).into()),
        _ => Ok(rows_on_disk(path)?),
    })?;
    let mut entries: Vec<DirEntry> = rows.into_iter().filter_map(entry_of).collect();
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// `None` for what a [`DirEntry`] cannot be: a name that is not UTF-8, or a link that leads nowhere.
fn entry_of(row: Row) -> Option<DirEntry> {
    let metadata = match row.what {
        Listed::Packed(metadata) => metadata,
        Listed::Folder => Metadata::outside_archive(&Node::IMPLIED_FOLDER),
        Listed::OnDisk(path, _) => disk_metadata(&path).ok()?,
    };
    Some(DirEntry { name: row.name.into_string().ok()?, metadata })
}

fn disk_metadata(path: &Path) -> io::Result<Metadata> {
    let special = Node { kind: Kind::File, ..Node::IMPLIED_FOLDER };
    Ok(Metadata::outside_archive(&Node::on_disk(Default::default(), &std::fs::metadata(path)?).unwrap_or(special)))
}
