//! Reading one file.

use std::path::Path;

use lpak_archive::{ArchiveFile, Checksum};
use lpak_reader::unstable::tree::snapshot;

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
        .filter(|hit| hit.node.kind == lpak_format::Kind::File && hit.node.size == found.size)
        .ok_or_else(|| damaged("it lacks the file that the published index gives it"))?;
    let file = tree.open_packed(&hit)?.ok_or_else(|| damaged("it is not an archive"))?;
    if !want_ranges(opened, &file)? {
        return Err(not_yet().into());
    }

    let mut crc = crc32fast::Hasher::new();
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
    if matches!(file.checksum(), Some(Checksum::Crc32(expected)) if expected != crc.finalize()) {
        return Err(damaged("its checksum is wrong"));
    }
    Ok(())
}

/// Asks for all that reading a file needs, in the packs beneath it too, and says whether that is all here.
///
/// This only saves round trips. The reader asks for whatever else it comes to need.
fn want_ranges(opened: &Tree, file: &ArchiveFile) -> Result<bool> {
    let (mut is_all_here, mut is_too_large) = (true, false);
    file.each_range(|path, _, range| {
        is_too_large |= range.end - range.start > MAX_FILE_SIZE;
        let archive = opened.archives.values().find(|archive| path == Path::new(&archive.label));
        if let Some(pack) = archive.filter(|archive| archive.header.is_some() && !is_too_large) {
            is_all_here &= pack.bytes.want(range);
        }
    })?;
    if is_too_large {
        Err(Failure::new(Kind::TooLarge, "it is past the limit of 2 GB in one file"))
    } else {
        Ok(is_all_here)
    }
}
