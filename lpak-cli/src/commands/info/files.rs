//! The visible files of a tree, with how each lies in its source.

use anyhow::Result;
use lpak_archive::{Archive, Checksum, Kind, Storage};
use lpak_reader::unstable::tree::{Child, Hit, Tree};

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

    fn storage(&self) -> Option<Storage> {
        let (archive, id) = self.hit.packed()?;
        archive.storage(id).ok()
    }

    pub fn stored_size(&self) -> u64 {
        self.storage().map_or(self.size(), |storage| storage.stored_size)
    }

    /// `None` for a file in a folder.
    pub fn blob(&self) -> Option<BlobId> {
        let Storage { offset, stored_size, .. } = self.storage()?;
        Some(BlobId { archive: self.hit.layer.archive()?, offset, stored_size })
    }

    /// The CRC-32 of its contents, if its archive keeps one.
    pub fn crc(&self) -> Option<u32> {
        match self.storage()?.checksum? {
            Checksum::Crc32(crc) => Some(crc),
            Checksum::Fnv(_) => None,
        }
    }
}
