//! The methods of [`Vfs`] that read.

use lpak_format::Kind;

use super::handle::Vfs;
use crate::error::{cannot, error};
use crate::trace::Operation;
use crate::tree::{Child, Hit, Shortcut};
use crate::{Bytes, DirEntry, Error, ErrorKind, File, Metadata, Provider, Result};

impl Vfs {
    /// A file's contents. A stored file is not copied.
    pub fn read(&self, name: &str) -> Result<Bytes> {
        let now = self.now();
        let tree = now.tree();
        if let Some(bytes) = tree.readable_by_shortcut(name).and_then(|(archive, entry)| archive.ready(entry)) {
            return Ok(bytes);
        }
        tree.require(name, Operation::Open).and_then(|hit| tree.read(&hit)).map_err(|cause| cannot("read", name, cause))
    }

    /// Puts a file's contents at the start of `buffer`, and returns their size. A compressed file is decoded straight
    /// into it. A file that does not fit is [`ErrorKind::TooLarge`].
    pub fn read_into(&self, name: &str, buffer: &mut [u8]) -> Result<usize> {
        let now = self.now();
        let tree = now.tree();
        if let Some((archive, entry)) = tree.readable_by_shortcut(name)
            && let Some((_, bytes)) = archive.ready_in_all(entry)
            && let Some(room) = buffer.get_mut(..bytes.len())
        {
            room.copy_from_slice(bytes);
            return Ok(bytes.len());
        }
        let hit = tree.require(name, Operation::Open);
        hit.and_then(|hit| tree.read_into(&hit, buffer)).map_err(|cause| cannot("read", name, cause))
    }

    /// Opens a file as a stream.
    pub fn open(&self, name: &str) -> Result<File> {
        let now = self.now();
        let tree = now.tree();
        tree.require(name, Operation::Open).and_then(|hit| tree.open(&hit)).map_err(|cause| cannot("open", name, cause))
    }

    /// What a name is.
    pub fn metadata(&self, name: &str) -> Result<Metadata> {
        let now = self.now();
        let tree = now.tree();
        tree.require(name, Operation::Stat).map(|hit| Metadata::of(&hit)).map_err(|cause| cannot("find", name, cause))
    }

    /// Whether there is a file or folder of this name. This is the quick way to ask: a miss builds no error.
    pub fn exists(&self, name: &str) -> bool {
        let now = self.now();
        let tree = now.tree();
        match tree.shortcut(name.as_bytes()) {
            Shortcut::File(..) => true,
            Shortcut::Absent => false,
            Shortcut::Unsure => {
                tree.try_resolve(name).is_ok_and(|name| matches!(tree.visible(&name, Operation::Stat), Ok(Some(_))))
            }
        }
    }

    /// The first of `names` that is a file, such as a baked sidecar and then its source.
    pub fn first_of<'a>(&self, names: &[&'a str]) -> Result<&'a str> {
        let now = self.now();
        let tree = now.tree();
        for name in names {
            let hit = tree.resolve(name).and_then(|name| tree.visible(&name, Operation::Stat));
            if hit.map_err(|cause| cannot("find", name, cause))?.is_some_and(|hit| hit.node.kind == Kind::File) {
                return Ok(name);
            }
        }
        Err(error(ErrorKind::NotFound, format_args!("none of these files exists: {}", names.join(", "))))
    }

    /// A folder's files and folders, merged from all sources and in byte order. The root is `""`.
    pub fn read_dir(&self, folder: &str) -> Result<Vec<DirEntry>> {
        let now = self.now();
        let tree = now.tree();
        let children = tree.require_folder(folder).and_then(|folder| tree.list(folder.as_bytes()));
        let visible = children
            .map_err(|cause| cannot("list", folder, cause))?
            .into_iter()
            .filter(|child| child.hit.node.kind != Kind::Deleted);
        Ok(visible.map(|child| DirEntry { metadata: Metadata::of(&child.hit), name: child.name }).collect())
    }

    /// The full name of every file in a folder, at any depth, in byte order.
    pub fn files(&self, folder: &str) -> Result<Vec<String>> {
        let now = self.now();
        let tree = now.tree();
        let mut names = Vec::new();
        let mut keep = |Child { name, hit, .. }: Child<'_>| {
            names.extend((hit.node.kind == Kind::File).then_some(name));
            Ok(())
        };
        tree.require_folder(folder)
            .and_then(|folder| tree.walk(&folder, &mut keep))
            .map_err(|cause| cannot("list", folder, cause))?;
        Ok(names)
    }

    /// The sources that have a name: the one that wins, then those that it shadows.
    pub fn which(&self, name: &str) -> Result<Vec<Provider>> {
        let now = self.now();
        let tree = now.tree();
        let hits =
            tree.resolve(name).and_then(|name| tree.providers(&name)).map_err(|cause| cannot("find", name, cause))?;
        let describe = |hit: &Hit<'_>| Provider {
            source: hit.layer.path().to_owned(),
            metadata: (hit.node.kind != Kind::Deleted).then(|| Metadata::of(hit)),
        };
        Ok(hits.iter().map(describe).collect())
    }

    /// Checks the structure and every checksum of every archive. The error names each damaged file, one a line.
    pub fn verify(&self) -> Result<()> {
        let now = self.now();
        let tree = now.tree();
        Error::all(tree.layers().iter().rev().filter_map(|layer| layer.archive()).flat_map(|archive| archive.verify()))
    }
}
