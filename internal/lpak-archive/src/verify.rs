//! Checks all of an archive, whatever its options say and whatever has passed before.

use std::sync::Arc;

use lpak_format::{Entry, FormatError, Frames, Header, Kind};

use crate::blob::{Blob, whole};
use crate::blocks::Blocks;
use crate::byte_source::STEP;
use crate::error::error;
use crate::formats::Layout;
use crate::names::{FileId, Part};
use crate::opened::{Cover, Opened};
use crate::{Error, Result};

/// Checks the structure and every checksum. Gives one error for each thing that is wrong.
pub(crate) fn verify(archive: &Arc<Opened>) -> Vec<Error> {
    let mut problems = Vec::new();
    // After a damaged index, entries may all claim the same huge blob, so their bytes are not read.
    match files_of_checked_index(archive) {
        Ok(files) => {
            verify_files(archive, files, &mut problems);
            problems.extend(check_the_rest(archive).err());
        }
        Err(problem) => problems.push(problem),
    }
    // A block fails for any of those too, and would say less about it.
    if problems.is_empty() {
        let blocks = archive.layout.header().and_then(|header| Blocks::of_checksums(&archive.source, header));
        problems.extend(blocks.and_then(|blocks| blocks.check_all().err()));
    }
    problems.into_iter().map(|problem| archive.blame(problem)).collect()
}

fn files_of_checked_index(archive: &Opened) -> Result<Vec<(FileId, Entry)>> {
    archive.names.with(Part::All, |index| {
        if let Some(header) = archive.layout.header() {
            lpak_format::check_index(header, index)?;
        }
        if matches!(archive.layout, Layout::Version2(_) | Layout::Version1) {
            lpak_format::check_overlaps(index)?;
        }
        let entries = (0..).map(FileId).zip(index.entries.iter().copied());
        Ok(entries.filter(|(_, entry)| entry.kind() == Ok(Kind::File)).collect())
    })
}

fn verify_files(archive: &Arc<Opened>, mut files: Vec<(FileId, Entry)>, problems: &mut Vec<Error>) {
    let blob_of = |(_, entry): &(FileId, Entry)| {
        (entry.offset.get(), entry.stored_size.get(), entry.size.get(), entry.crc.get(), entry.codec, entry.reserved)
    };
    files.sort_by_key(blob_of);
    for sharers in files.chunk_by(|a, b| blob_of(a) == blob_of(b)) {
        let Err(problem) = verify_file(archive, sharers[0]) else { continue };
        for (id, _) in sharers {
            let name = archive.names.name_of(*id).unwrap_or_default();
            problems.push(error(problem.kind(), &problem.message().text).within(name));
        }
    }
}

fn verify_file(archive: &Arc<Opened>, (id, entry): (FileId, Entry)) -> Result<()> {
    if archive.depth().is_none() && entry.base_number().is_some() {
        return verify_without_base(archive, &entry);
    }
    let blob = Blob::of(archive, id)?;
    whole::verify(blob).map_err(|cause| blob.blame(cause))
}

/// All that can be checked without decoding.
fn verify_without_base(archive: &Opened, entry: &Entry) -> Result<()> {
    archive.reference_of(entry)?;
    if entry.codec != lpak_format::COPY {
        let frames = Frames::of(entry)?;
        for number in 1..frames.count() {
            archive.with_frame((entry.offset.get(), &frames), number, Cover::OwnChecksum, |_| Ok(()))?;
        }
    }
    Ok(())
}

/// What no file's checksum covers.
fn check_the_rest(archive: &Opened) -> Result<()> {
    let Some(header) = archive.layout.header() else { return archive.layout.check_repeated_names(&archive.source) };
    // With no trusted key, this shows only that the pack is as its own key signed it.
    #[cfg(feature = "signatures")]
    if let Some(signed) = crate::signature::Signed::open(&archive.source)? {
        signed.blocks.check_all()?;
    }
    archive.base_digests()?;
    check_padding(archive, header)
}

fn check_padding(archive: &Opened, header: &Header) -> Result<()> {
    let spans =
        archive.names.with(Part::All, |index| Ok(lpak_format::padding_spans(header, index, archive.source.size())?))?;
    for (start, size) in spans {
        for offset in (start..start + size).step_by(STEP) {
            let step = (start + size - offset).min(STEP as u64);
            if archive.source.with(offset, step, |padding| Ok(padding.iter().any(|byte| *byte != 0)))? {
                return Err(FormatError::Damaged("padding is not zero").into());
            }
        }
    }
    Ok(())
}
