//! How much work it is to read a delta, from the starts of its frames alone.

use std::collections::HashMap;

use lpak_format::{DeltaStart, MAX_PART_IN_FRAMES};

use super::located::Blob;
use crate::Result;
use crate::codec::Codec;
use crate::opened::Cover;

/// About how many bytes are decoded, in all the packs that it needs, to read the file straight through.
pub(crate) fn decoded_bytes(blob: &Blob<'_>) -> Result<u64> {
    let own = if blob.extent.codec == Codec::Stored { 0 } else { blob.extent.size };
    let (Codec::Frames { frames, .. }, Some(old)) = (blob.extent.codec, blob.older()?) else { return Ok(own) };
    let Codec::Frames { frames: old_frames, .. } = old.extent.codec else { return Ok(own) };
    let (mut last_uses, mut old_decoded) = (HashMap::new(), 0u64);
    for number in 0..frames.count() {
        let at = blob.archive.frame_range(blob.extent.offset, &frames, number)?.start;
        let start = blob.archive.with_bytes(at..at + size_of::<DeltaStart>() as u64, Cover::OwnChecksum, |bytes| {
            Ok(DeltaStart::parse(bytes, frames.frame_size())?.0)
        })?;
        let (offset, size) = (start.old_offset.get(), u64::from(start.old_size.get()));
        let end = offset.saturating_add(size).min(old.extent.size).div_ceil(old_frames.frame_size());
        for old_number in old_frames.number_at(offset)..end {
            // The cache is sure to have only what the last few frames used.
            if last_uses.insert(old_number, number).is_none_or(|last| number - last > MAX_PART_IN_FRAMES) {
                old_decoded += old_frames.decoded(old_number).count() as u64;
            }
        }
    }
    let share = old_decoded as f64 / old.extent.size as f64;
    Ok(own.saturating_add((share * decoded_bytes(&old)? as f64) as u64))
}
