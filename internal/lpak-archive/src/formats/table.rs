//! What the formats that are only a table of names and sizes have in common.

use lpak_format::{Entry, FormatError, MAX_ENTRIES, OwnedIndex};

use super::foreign::{Dated, Intake, OwnTime};
use crate::Result;
use crate::byte_source::ByteSource;

const CUT_SHORT: FormatError = FormatError::Damaged("its table is cut short");
const TOO_MANY: FormatError = FormatError::TooLarge("16,777,216 entries in one archive");

/// One such format.
pub(super) struct TableFormat {
    pub(super) name: &'static str,
    /// What a file of it starts with.
    pub(super) signatures: &'static [&'static [u8]],
    pub(super) index_of: fn(&ByteSource, &mut Intake) -> Result<OwnedIndex>,
}

/// The little-endian number of 4 bytes at `at`, in a record that is known to hold it.
pub(super) fn word(record: &[u8], at: usize) -> u64 {
    record.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_le_bytes(*bytes).into())
}

/// A field up to its first NUL. Tools leave litter after that.
pub(super) fn before_nul(field: &[u8]) -> &[u8] {
    field.split(|byte| *byte == 0).next().unwrap_or_default()
}

/// Exactly `size` bytes of a header or a table.
pub(super) fn exactly(archive: &ByteSource, offset: u64, size: u64) -> Result<Vec<u8>> {
    if offset.saturating_add(size) > archive.size() {
        return Err(CUT_SHORT.into());
    }
    archive.get(offset, size)
}

pub(super) fn records(archive: &ByteSource, offset: u64, count: u64, record_size: usize) -> Result<Vec<u8>> {
    if count > MAX_ENTRIES as u64 {
        return Err(TOO_MANY.into());
    }
    exactly(archive, offset, count * record_size as u64)
}

/// An archive's files, in the order of its table.
pub(super) struct Rows {
    archive_size: u64,
    rows: Vec<(Vec<u8>, Dated)>,
}

impl Rows {
    pub(super) fn of(archive: &ByteSource) -> Rows {
        Rows { archive_size: archive.size(), rows: Vec::new() }
    }

    pub(super) fn add(&mut self, name: &[u8], offset: u64, size: u64, time: Option<OwnTime>) -> Result<()> {
        if self.rows.len() == MAX_ENTRIES {
            return Err(TOO_MANY.into());
        }
        // The offset of an empty file means nothing, and a WAD's markers often have a wild one.
        let entry = Entry::file(if size == 0 { 0 } else { offset }, size, 0, false);
        entry.check_within(self.archive_size)?;
        self.rows.push((name.to_vec(), Dated { entry, time }));
        Ok(())
    }

    /// Of two equal names the last wins, as in Doom and in PhysicsFS.
    pub(super) fn into_index(self, intake: &mut Intake) -> Result<OwnedIndex> {
        intake.index_of(self.rows.into_iter().rev())
    }
}
