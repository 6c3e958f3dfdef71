//! A mounted tree as input to the writer.

use std::path::Path;

use anyhow::{Result, bail};
use lpak_reader::internal::{self as reader, Child, Kind, Place};
use lpak_reader::{MountInfo, Vfs};
use lpak_writer::internal::{self as writer, Content, Item};
use lpak_writer::{Warning, Writer};

use crate::source;

/// The tree's files and empty folders, in byte order.
pub fn items(vfs: &Vfs) -> Result<Vec<Item>> {
    let (tree, mut items) = (reader::tree(vfs), Vec::new());
    source::walk(&tree, &[], |Child { name, hit, .. }| {
        let mut item = Item::bare(lpak_format::Name::new(&name)?, hit.node.kind);
        let content = match (hit.node.kind, hit.node.place) {
            (Kind::Deleted, _) => return Ok(()),
            (Kind::Folder, _) => None,
            (_, Place::Disk(path)) if path.ends_with(".packignore") => return Ok(()),
            (_, Place::Disk(path)) => Some(Content::Path(path)),
            _ => {
                let tree = tree.clone();
                Some(Content::Stream(Box::new(move || {
                    let hit = tree.find(name.as_bytes())?.ok_or(std::io::ErrorKind::NotFound)?;
                    Ok(Box::new(tree.open(&hit)?))
                })))
            }
        };
        if let Some(content) = content {
            item = Item { size: hit.node.size, executable: hit.node.executable, content, ..item };
        }
        items.push(item);
        Ok(())
    })?;
    items.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(items)
}

/// A folder source hides what cannot be a file of the tree. Gathering the folder names each such thing.
pub fn folder_warnings(vfs: &Vfs) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    for folder in vfs.mounts().iter().map(|mount| mount.path().join(mount.from())).filter(|path| path.is_dir()) {
        let mut gatherer = Writer::new("");
        gatherer.add_path("", folder)?;
        warnings.extend(writer::into_items(gatherer)?.1.warnings);
    }
    Ok(warnings)
}

/// Packing it would bring old files back, and leaving it out could lose real ones.
pub fn refuse_output_in_gamedir(vfs: &Vfs, pack: &Writer) -> Result<()> {
    for sources in vfs.mounts().chunk_by(|a, b| a.id() == b.id()) {
        let is_output = |path: &&Path| writer::is_output(pack, path);
        if let [archives @ .., folder] = sources
            && folder.package().is_none()
            && let Some(own) = archives.iter().map(MountInfo::path).find(is_output)
        {
            bail!("{} is one of the gamedir's archives; write the pack somewhere else", own.display());
        }
    }
    Ok(())
}
