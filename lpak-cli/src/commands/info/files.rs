//! The visible files of a tree, with how each lies in its source.

use anyhow::Result;
use lpak_format::Entry;
use lpak_reader::unstable::archive::Archive;
use lpak_reader::unstable::tree::{Child, Hit, Kind, Location, Tree};

use crate::source;

pub struct File<'a> {
    pub name: String,
    pub hit: Hit<'a>,
}

/// Files with the same one are stored once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlobId {
    archive: *const Archive,
    offset: u64,
    stored_size: u64,
}

/// In byte order.
pub fn of(tree: &Tree) -> Result<Vec<File<'_>>> {
    let mut files = Vec::new();
    source::walk(tree, &[], |Child { name, hit, .. }| {
        files.extend((hit.node.kind == Kind::File).then_some(File { name, hit }));
        Ok(())
    })?;
    Ok(files)
}

impl File<'_> {
    pub fn size(&self) -> u64 {
        self.hit.node.size
    }

    fn entry(&self) -> Option<(&Archive, &Entry)> {
        let (archive, Location::Entry(position)) = (self.hit.layer.archive()?, &self.hit.node.location) else {
            return None;
        };
        Some((archive, archive.index().entry(*position).ok()?))
    }

    pub fn stored_size(&self) -> u64 {
        self.entry().map_or(self.size(), |(_, entry)| entry.stored_size.get())
    }

    /// `None` for a file in a folder.
    pub fn blob(&self) -> Option<BlobId> {
        let (archive, entry) = self.entry()?;
        Some(BlobId { archive, offset: entry.offset.get(), stored_size: entry.stored_size.get() })
    }

    /// The CRC-32 of its contents, if its archive keeps one.
    pub fn crc(&self) -> Option<u32> {
        let (archive, entry) = self.entry()?;
        matches!(archive.format(), "lpak2" | "zip").then(|| entry.crc.get())
    }
}
