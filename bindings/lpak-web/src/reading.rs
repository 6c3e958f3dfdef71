//! Reading one file.

use std::path::Path;

use lpak_format::{Entry, FormatError, MAX_CHAIN, Reference};
use lpak_reader::ReadAt;
use lpak_reader::unstable::tree::{self, Layer, Location, snapshot};

use crate::failure::{Failure, Kind, Result};
use crate::host::{self, not_yet};
use crate::tree::Tree;

/// The most that browsers give one `ArrayBuffer`, with room to spare.
const MAX_FILE_SIZE: u64 = 2_000_000_000;
/// A file passes through in parts, because WebAssembly never gives memory back.
const PART_SIZE: u64 = 4 << 20;

/// A file, as the whole tree has it.
pub(crate) struct Found {
    pub(crate) size: u64,
    /// The label of its archive.
    pub(crate) owner: String,
}

pub(crate) fn find(opened: &Tree, name: &str) -> Result<Found> {
    let metadata = opened.names().metadata(name)?;
    if metadata.is_dir() {
        return Err(Failure::new(Kind::Invalid, format_args!("cannot read {name}: it is a folder")));
    }
    if metadata.len() > MAX_FILE_SIZE {
        return Err(Failure::new(Kind::TooLarge, format_args!("cannot read {name}: it is past the limit of 2 GB")));
    }
    let owner = opened.names().which(name)?.first().map(|top| top.source().to_string_lossy().into_owned());
    Ok(Found { size: metadata.len(), owner: owner.unwrap_or_default() })
}

/// Sends the file's bytes to the script, which uses them only if this succeeds.
pub(crate) fn read(opened: &Tree, name: &str) -> Result<()> {
    let found = find(opened, name)?;
    let now = snapshot(&opened.mounted);
    let tree = now.tree();
    let damaged = |why: &str| Failure::new(Kind::Damaged, format_args!("{}: {why}", found.owner));
    // Only a part of a published tree is mounted, so its top source is not asked: the whole tree has named the owner.
    let hit = (tree.providers(&tree.resolve(name)?)?.into_iter())
        .find(|hit| hit.layer.path() == Path::new(&found.owner))
        .filter(|hit| hit.node.kind == tree::Kind::File && hit.node.size == found.size)
        .ok_or_else(|| damaged("it lacks the file that the published index gives it"))?;
    let entry = match (hit.layer.archive(), &hit.node.location) {
        (Some(pack), Location::Entry(position)) if pack.header().is_some() => Some(pack.index().entry(*position)?),
        _ => None,
    };
    if let Some(entry) = entry
        && !want_blobs(opened, tree, hit.layer, entry)?
    {
        return Err(not_yet().into());
    }

    let (file, mut crc) = (tree.open(&hit)?, crc32fast::Hasher::new());
    let mut buffer = host::zeroed(found.size.min(PART_SIZE) as usize)?;
    for offset in (0..found.size).step_by(PART_SIZE as usize) {
        let part = &mut buffer[..(found.size - offset).min(PART_SIZE) as usize];
        if file.read_at(part, offset)? < part.len() {
            return Err(damaged("the file is cut short"));
        }
        crc.update(part);
        host::output(part);
    }
    // On every read, and for every codec: a frame of another version of the pack passes its own check.
    if entry.is_some_and(|entry| entry.crc != crc.finalize()) {
        return Err(damaged("its checksum is wrong"));
    }
    Ok(())
}

/// Asks for a file's whole blob, and for those beneath that it refers to, and says whether they are all here.
///
/// This only saves round trips. The reader asks for whatever else it comes to need.
fn want_blobs<'a>(opened: &Tree, tree: &'a tree::Tree, mut layer: &'a Layer, mut entry: &'a Entry) -> Result<bool> {
    let mut is_all_here = true;
    for _ in 0..=MAX_CHAIN {
        let is_its_source = |label: &str| layer.path() == Path::new(label);
        let Some(archive) = opened.archives.values().find(|archive| is_its_source(&archive.label)) else { break };
        let (offset, size) = (entry.offset.get(), entry.stored_size.get());
        if size > MAX_FILE_SIZE {
            return Err(FormatError::TooLarge("2 GB in one file").into());
        }
        if archive.header.is_some() {
            is_all_here &= archive.bytes.want(offset..offset.saturating_add(size));
        }
        if entry.base_number().is_none() {
            break;
        }
        let mut start = [0; size_of::<Reference>()];
        archive.bytes.read_at(&mut start, offset)?;
        let Some(beneath) = referred_to(tree, Reference::parse(&start)?) else { break };
        (layer, entry) = beneath;
    }
    Ok(is_all_here)
}

fn referred_to(tree: &tree::Tree, reference: Reference) -> Option<(&Layer, &Entry)> {
    let has_the_id = |layer: &Layer| layer.archive().is_some_and(|pack| pack.id() == Some(reference.pack));
    let layer = tree.layers().iter().rev().find(|layer| has_the_id(layer))?;
    Some((layer, layer.archive()?.index().entry(reference.position.get()).ok()?))
}
