use alloc::vec::Vec;

use zerocopy::{FromZeros, IntoBytes};

use crate::entry::{COMPRESSION, DELTAS};
use crate::hash_index::{Key, Slot, build_slots};
use crate::header::{CHECKSUMS, START_SHIFT, START_UNIT, TOO_MANY_ENTRIES, VERSION};
use crate::signature::Digest;
use crate::{Entry, FormatError, HEADER_SIZE, Header, Index, MAGIC, MAX_ENTRIES, Name, PackId, frame_checksum};

/// An index in memory: for a pack being written, or for an archive that has none of its own.
pub struct OwnedIndex {
    pub entries: Vec<Entry>,
    /// See [`Header::start_size`].
    pub start_size: u64,
    /// Whether the pack ends in the checksums of its blocks.
    pub has_checksums: bool,
    names: Vec<u8>,
    /// Empty, or with their checksum.
    base_digests: Vec<u8>,
    slots: Vec<Slot>,
}

impl OwnedIndex {
    /// `sorted` must be in byte order, with no name twice and none inside another.
    pub fn new<'a>(
        sorted: impl ExactSizeIterator<Item = (&'a Name, Entry)> + Clone,
    ) -> Result<OwnedIndex, FormatError> {
        if sorted.len() > MAX_ENTRIES {
            return Err(TOO_MANY_ENTRIES);
        }
        let mut index = OwnedIndex {
            entries: Vec::with_capacity(sorted.len()),
            start_size: 0,
            has_checksums: false,
            names: Vec::with_capacity(sorted.clone().map(|(name, _)| name.len()).sum()),
            base_digests: Vec::new(),
            slots: Vec::new(),
        };
        for (name, entry) in sorted {
            let offset = u32::try_from(index.names.len()).map_err(|_| FormatError::TooLarge("4 GiB of names"))?;
            index.entries.push(Entry { name_offset: offset.into(), name_size: (name.len() as u16).into(), ..entry });
            index.names.extend_from_slice(name.as_bytes());
        }
        let mut hashes = Vec::with_capacity(index.entries.len() + index.entries.len() / 4);
        let findable = index.view().findable().take(2 * MAX_ENTRIES + 1);
        findable.for_each(|(name, found)| hashes.push((Key::new(name).hash, found)));
        if hashes.len() > 2 * MAX_ENTRIES {
            return Err(FormatError::TooLarge("33,554,432 files and folders in one archive"));
        }
        index.slots = build_slots(&hashes);
        Ok(index)
    }

    #[inline]
    pub fn view(&self) -> Index<'_> {
        Index { entries: &self.entries, names: &self.names, slots: &self.slots }
    }

    /// Makes it a delta patch's, of packs with these digests.
    pub fn set_base_digests(&mut self, digests: &[Digest]) {
        self.base_digests = [digests.as_flattened(), &[0; 12]].concat();
        self.base_digests.extend(frame_checksum(0, &self.base_digests));
    }

    /// Where the blobs start. It does not depend on them, so they can be written before the index.
    pub fn blobs_offset(&self) -> u64 {
        self.base_digests_offset() + self.base_digests.len() as u64
    }

    fn base_digests_offset(&self) -> u64 {
        (self.slots_offset() + self.slots.as_bytes().len() as u64).next_multiple_of(16)
    }

    fn names_offset(&self) -> u64 {
        (HEADER_SIZE + self.entries.as_bytes().len()) as u64
    }

    fn slots_offset(&self) -> u64 {
        (self.names_offset() + self.names.len() as u64).next_multiple_of(8)
    }

    /// Calls `write` with everything that precedes the blobs, in order.
    pub fn write<E>(
        &self,
        pack_size: u64,
        base: Option<PackId>,
        write: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let base_id = base.unwrap_or_default();
        let (index_crc, id) = (self.view().crc(), self.view().id(&base_id));
        let own = if self.base_digests.is_empty() { 0 } else { COMPRESSION | DELTAS };
        let features = self.entries.iter().fold(own, |all, entry| all | entry.required_features());
        let start_units = self.start_size.div_ceil(START_UNIT).min((u32::MAX >> START_SHIFT).into()) as u32;
        let mut header = Header {
            magic: MAGIC,
            version: VERSION.into(),
            required_features: features.into(),
            optional_features: (start_units << START_SHIFT | if self.has_checksums { CHECKSUMS } else { 0 }).into(),
            pack_size: pack_size.into(),
            table_offset: (HEADER_SIZE as u64).into(),
            entry_count: (self.entries.len() as u64).into(),
            names_offset: self.names_offset().into(),
            names_size: (self.names.len() as u64).into(),
            slots_offset: self.slots_offset().into(),
            slot_count: (self.slots.len() as u64).into(),
            blobs_offset: self.blobs_offset().into(),
            id,
            base_id,
            index_crc: index_crc.into(),
            ..Header::new_zeroed()
        };
        header.header_crc = header.computed_crc().into();
        let [table, names, slots] = self.view().sections();
        let zeros = |from: u64, to: u64| &[0; 16][..(to - from) as usize];
        let after_names = zeros(self.names_offset() + names.len() as u64, self.slots_offset());
        let after_slots = zeros(self.slots_offset() + slots.len() as u64, self.base_digests_offset());
        [header.as_bytes(), table, names, after_names, slots, after_slots, &self.base_digests]
            .into_iter()
            .try_for_each(write)
    }
}
