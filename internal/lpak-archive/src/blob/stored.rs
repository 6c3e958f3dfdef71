//! Reading a part of a stored file.

use std::ops::Range;

use lpak_format::blocks::BLOCK;

use super::located::Blob;
use crate::Result;
use crate::byte_source::STEP;
use crate::bytes::copy;
use crate::checksum::Check;
use crate::opened::Cover;

/// Checks all of the file against its own checksum, unless that has been done or is not to be.
#[inline]
fn check_whole(blob: &Blob<'_>) -> Result<()> {
    let Some(checksum) = blob.checksum_left_to_check() else { return Ok(()) };
    let (mut check, all) = (Check::of(Some(checksum)), blob.range());
    for offset in all.clone().step_by(STEP) {
        blob.archive.source.with(offset, (all.end - offset).min(STEP as u64), |bytes| {
            check.update(bytes);
            Ok(())
        })?;
    }
    check.finish()?;
    blob.archive.passed_files.insert(blob.extent.id);
    Ok(())
}

/// How `size` bytes of the file are checked. Blocks hold parts of the neighbours too, so they serve only where the
/// file's own checksum would cost much more, or a signature demands them.
#[inline]
fn cover_for(blob: &Blob<'_>, size: u64) -> Result<Cover> {
    let is_part_of_large = size < blob.extent.size && !blob.is_small();
    let may_change = blob.archive.source.in_memory().is_none();
    if is_part_of_large
        && blob.archive.blocks_for(Cover::None).is_some()
        && (may_change || blob.checksum_left_to_check().is_some())
    {
        return Ok(Cover::None);
    }
    check_whole(blob).map(|()| Cover::OwnChecksum)
}

/// For a file in memory. Checks a range of it, and gives where that lies in the archive.
#[inline]
pub(crate) fn check(blob: &Blob<'_>, range: Range<u64>) -> Result<Range<u64>> {
    let in_archive = blob.extent.offset + range.start..blob.extent.offset + range.end;
    if let Some(blocks) = blob.archive.blocks_for(cover_for(blob, range.end - range.start)?) {
        blocks.check(&in_archive)?;
    }
    Ok(in_archive)
}

/// Fills `out` from this offset of the file.
#[inline]
pub(crate) fn read(blob: &Blob<'_>, out: &mut [u8], offset: u64) -> Result<()> {
    copy_out(blob, out, offset, cover_for(blob, out.len() as u64)?)
}

/// As [`read`], for a caller that has its own say in what is checked.
#[inline]
pub(super) fn copy_out(blob: &Blob<'_>, mut out: &mut [u8], offset: u64, cover: Cover) -> Result<()> {
    let mut at = blob.extent.offset + offset;
    let Some(blocks) = blob.archive.blocks_for(cover) else { return blob.archive.source.read_at(out, at).map(drop) };
    // A block at a time, so that it is still in the processor's cache from its check.
    while let Some(step) = out.split_off_mut(..out.len().min((BLOCK - at % BLOCK) as usize)).filter(|s| !s.is_empty()) {
        blocks.with(at..at + step.len() as u64, |bytes| {
            copy(step, bytes);
            Ok(())
        })?;
        at += step.len() as u64;
    }
    Ok(())
}

/// The part of the file that lies in the same block of the archive as this offset of it.
pub(crate) fn block_around(blob: &Blob<'_>, offset: u64) -> Range<u64> {
    let skipped = (blob.extent.offset + offset) % BLOCK;
    offset.saturating_sub(skipped)..blob.extent.size.min(offset + (BLOCK - skipped))
}
