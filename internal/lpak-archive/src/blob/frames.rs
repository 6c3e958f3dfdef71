//! A pack's compressed blobs: zstd frames that each decode by themselves, or with a part of an older file.

use std::sync::Arc;

use lpak_format::{DeltaStart, FormatError, Frames};

use super::located::Blob;
use crate::Result;
use crate::buffer::resize;
use crate::cache::{self, Block};
use crate::codec::{Codec, FrameKind, zstd_frame};
use crate::opened::Cover;

const WRONG_BASE: FormatError = FormatError::Damaged("its bytes are not those that the delta was made from");
/// A blob of this size is not kept in the process's memory behind its reader.
const HUGE_BLOB: u64 = 32 << 20;
/// How many frames are let go at a time.
const RELEASED_FRAMES: u64 = 32;

/// `out` has the size that the frame must decode to.
pub(crate) fn decode(blob: &Blob<'_>, frames: &Frames, number: u64, cover: Cover, out: &mut [u8]) -> Result<()> {
    if blob.extent.stored_size >= HUGE_BLOB && number.is_multiple_of(RELEASED_FRAMES) {
        release_before(blob, frames, number);
    }
    blob.archive.with_frame((blob.extent.offset, frames), number, cover, |frame| match blob.extent.codec {
        Codec::Frames { kind: FrameKind::Delta, .. } => decode_delta(blob, frames, frame, out),
        Codec::Frames { kind: FrameKind::Filtered, .. } => zstd_frame::decode_filtered(frame, out),
        _ => zstd_frame::decode(frame, out),
    })
}

fn release_before(blob: &Blob<'_>, frames: &Frames, number: u64) {
    let start_of = |number| blob.archive.frame_range(blob.extent.offset, frames, number).map(|range| range.start);
    // Damage there is reported to whoever reads those frames.
    if let (Ok(start), Ok(end)) = (start_of(number.saturating_sub(RELEASED_FRAMES)), start_of(number))
        && start < end
    {
        blob.archive.source.part(start, end - start).release();
    }
}

/// For a file that is read straight through. The frame may have been decoded ahead.
pub(crate) fn decode_or_take(
    blob: &Blob<'_>,
    frames: &Frames,
    number: u64,
    cover: Cover,
    out: &mut [u8],
) -> Result<()> {
    let Some(block) = cache::take(blob.key(frames.decoded(number).start)) else {
        return decode(blob, frames, number, cover, out);
    };
    out.copy_from_slice(&block.bytes);
    Ok(())
}

/// One frame of a file that is read in parts. `buffer` is used if it has to be decoded.
pub(crate) fn block(
    blob: &Blob<'_>,
    frames: &Frames,
    number: u64,
    mut buffer: Vec<u8>,
    is_worth_keeping: bool,
) -> Result<Arc<Block>> {
    let part = frames.decoded(number);
    if let Some(block) = cache::get(blob.key(part.start)) {
        return Ok(block);
    }
    resize(&mut buffer, part.end - part.start)?;
    decode(blob, frames, number, Cover::None, &mut buffer)?;
    let block = Arc::new(Block { start: part.start, bytes: buffer });
    if is_worth_keeping {
        cache::insert(blob.key(part.start), &block);
    }
    Ok(block)
}

fn decode_delta(blob: &Blob<'_>, frames: &Frames, frame: &[u8], out: &mut [u8]) -> Result<()> {
    let (start, coded) = DeltaStart::parse(frame, frames.frame_size())?;
    let (old, offset) = (Blob::referred_to(blob.archive, start.old)?, start.old_offset.get());
    let size = if coded.is_empty() { out.len() as u64 } else { start.old_size.get().into() };
    if offset.checked_add(size).is_none_or(|end| end > old.extent.size) {
        return Err(FormatError::Damaged("a frame refers to bytes that the old file lacks").into());
    }
    let decoded = with_old_bytes(&old, offset, size, |prefix| {
        if !coded.is_empty() {
            return zstd_frame::decode_after(prefix, coded, out);
        }
        out.copy_from_slice(prefix);
        Ok(())
    });
    decoded.map_err(|cause| old.blame(cause))??;
    if start.crc == crc32fast::hash(out) { Ok(()) } else { Err(old.blame(WRONG_BASE)) }
}

/// Calls `read` with bytes that the old file has. The delta's own checksum covers what is made from them.
fn with_old_bytes<T>(old: &Blob<'_>, offset: u64, size: u64, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
    old.expect(offset..offset + size);
    let Codec::Frames { frames, .. } = old.extent.codec else {
        let start = old.extent.offset + offset;
        return old.archive.with_bytes(start..start + size, Cover::OwnChecksum, |bytes| Ok(read(bytes)));
    };
    let mut joined = Vec::new();
    if frames.count() == 1 {
        resize(&mut joined, old.extent.size)?;
        decode(old, &frames, 0, Cover::OwnChecksum, &mut joined)?;
        return Ok(read(&joined[offset as usize..][..size as usize]));
    }
    // The ranges of neighbouring frames overlap. If that meant decoding again, each patch would multiply the work.
    while (joined.len() as u64) < size {
        let (at, missing) = (offset + joined.len() as u64, size as usize - joined.len());
        let block = block(old, &frames, frames.number_at(at), Vec::new(), true)?;
        let bytes = block.from(at);
        if joined.is_empty() && bytes.len() >= missing {
            return Ok(read(&bytes[..missing]));
        }
        joined.try_reserve_exact(missing).map_err(std::io::Error::from)?;
        joined.extend_from_slice(&bytes[..bytes.len().min(missing)]);
    }
    Ok(read(&joined))
}
