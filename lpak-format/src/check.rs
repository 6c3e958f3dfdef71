//! The checks of a whole index, which cost more as a pack grows.

use alloc::vec::Vec;

use crate::error::require;
use crate::hash_index::probe;
use crate::header::{CHECKSUMS, SIGNED, START_SHIFT};
use crate::name::{self, is_inside};
use crate::signature::SignatureSection;
use crate::{Entry, FormatError, HEADER_SIZE, Header, Index, Key, Kind};

pub fn check_index_crc(header: &Header, index: &Index<'_>) -> Result<(), FormatError> {
    require(header.index_crc == index.crc(), "the index's checksum is wrong")
}

/// Checks the index's checksum, the pack's id, and every rule that entries obey.
pub fn check_index(header: &Header, index: &Index<'_>) -> Result<(), FormatError> {
    check_index_crc(header, index)?;
    require(header.id == index.id(&header.base_id), "the pack's id does not match its index")?;

    // Earlier names that the current one starts with. `a.txt` sorts between `a` and `a/x`, so one is not enough.
    let mut prefixes: Vec<&[u8]> = Vec::new();
    for entry in index.entries {
        let name = index.name(entry)?;
        require(name::check(name).is_ok(), "an entry has an illegal name")?;
        require(prefixes.last().is_none_or(|previous| *previous < name), "the table is not sorted")?;
        while prefixes.pop_if(|prefix| !name.starts_with(prefix)).is_some() {}
        require(prefixes.last().is_none_or(|prefix| !is_inside(name, prefix)), "an entry is inside another")?;
        prefixes.push(name);

        let (offset, size) = (entry.offset.get(), entry.stored_size.get());
        require(entry.kind()? == Kind::File || size == 0, "a folder or deletion mark has bytes")?;
        let end = offset.checked_add(size).filter(|end| *end <= header.blobs_end());
        require(end.is_some() && (size == 0 || offset >= header.blobs_offset.get()), "a blob lies outside the blobs")?;
        require(offset.is_multiple_of(entry.alignment()), "a blob is not aligned")?;
        let is_announced = entry.required_features() & !header.required_features.get() == 0;
        require(is_announced, "a codec needs a feature that the header lacks")?;
    }
    check_slots(index)
}

/// In batches, so that the waits for slots that are not in the processor's cache overlap.
fn check_slots(index: &Index<'_>) -> Result<(), FormatError> {
    let (mut names, mut batch) = (index.findable().map(|(name, found)| (Key::new(name), found)), Vec::new());
    loop {
        batch.extend(names.by_ref().take(64));
        if batch.is_empty() {
            return Ok(());
        }
        let first_slots =
            batch.iter().filter_map(|(key, _)| index.slots.get(probe(key.hash, index.slots.len()).next()?));
        core::hint::black_box(first_slots.filter(|slot| slot.is_free()).count());
        for (key, found) in batch.drain(..) {
            require(index.find(key)? == Some(found), "the hash index misses a name")?;
        }
    }
}

/// Where a blob lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlobSpan {
    pub offset: u64,
    pub size: u64,
    /// Of the file that it holds.
    pub crc: u32,
    alignment: u64,
}

impl BlobSpan {
    fn of(entry: &Entry) -> BlobSpan {
        let (offset, size) = (entry.offset.get(), entry.stored_size.get());
        BlobSpan { offset, size, crc: entry.crc.get(), alignment: entry.alignment() }
    }

    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }
}

/// Each distinct blob, in file order.
pub fn blob_spans(index: &Index<'_>) -> Vec<BlobSpan> {
    let mut spans: Vec<_> = index.entries.iter().filter(|entry| entry.stored_size != 0).map(BlobSpan::of).collect();
    spans.sort_unstable();
    spans.dedup();
    spans
}

/// Checks that two entries have either the same blob or separate ones.
pub fn check_overlaps(index: &Index<'_>) -> Result<(), FormatError> {
    require(blob_spans(index).array_windows().all(|[blob, next]| blob.end() <= next.offset), "two blobs overlap")
}

/// Offset and size of each run of bytes that no checksum covers, and that must be zero. `file_size` is the pack's own.
pub fn padding_spans(header: &Header, index: &Index<'_>, file_size: u64) -> Result<Vec<(u64, u64)>, FormatError> {
    // An optional feature may keep data of its own between the sections, or after them.
    let features = (header.optional_features.get() % (1 << START_SHIFT)) & !CHECKSUMS;
    let gaps_are_ours = features == if header.is_signed() { SIGNED } else { 0 };
    SignatureSection::of(header)?;
    require(!gaps_are_ours || file_size == header.pack_size.get(), "bytes follow the end of the pack")?;
    let spans = blob_spans(index);
    let starts = spans.iter().map(|blob| blob.offset).chain([header.blobs_end()]);
    let is_padded = |(blob, next): (&BlobSpan, u64)| {
        blob.end().checked_next_multiple_of(blob.alignment).is_some_and(|end| end <= next)
    };
    require(spans.iter().zip(starts.skip(1)).all(is_padded), "a blob lacks its padding")?;
    let blobs = spans.into_iter().map(|blob| (blob.offset, blob.size));
    let (mut end, mut gaps) = (HEADER_SIZE as u64, Vec::new());
    for (offset, size) in
        header.sections().into_iter().chain([header.base_digests()]).chain(blobs).chain([(header.blobs_end(), 0)])
    {
        let gap = offset.checked_sub(end).ok_or(FormatError::Damaged("two blobs overlap"))?;
        if gaps_are_ours && gap > 0 {
            gaps.push((end, gap));
        }
        end = offset.saturating_add(size);
    }
    Ok(gaps)
}
