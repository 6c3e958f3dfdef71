//! Quake's PAK: a 12-byte header, and a table of 64-byte entries.

use lpak_format::{Entry, FormatError, MAX_ENTRIES, OwnedIndex};

use super::foreign::Intake;
use super::other_kinds::unread;
use crate::Result;
use crate::byte_source::ByteSource;

pub(super) const MAGIC: &[u8] = b"PACK";
const NAME_SIZE: usize = 56;
const RECORD_SIZE: usize = 64;
const DAIKATANA_RECORD_SIZE: u64 = 72;
const CUT_SHORT: FormatError = FormatError::Damaged("the PAK's table is cut short");

fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

pub(super) fn index_of(pak: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    let header = pak.get(0, 12)?;
    let place = word(&header, 4).zip(word(&header, 8));
    let (offset, size) = place.filter(|(offset, size)| offset + size <= pak.size()).ok_or(CUT_SHORT)?;
    let fits_daikatana = size.is_multiple_of(DAIKATANA_RECORD_SIZE);
    let of_another_game =
        || unread(if fits_daikatana { "another game's PAK (it may be Daikatana's)" } else { "another game's PAK" });
    if !size.is_multiple_of(RECORD_SIZE as u64) {
        if fits_daikatana || offset + size == pak.size() {
            return Err(of_another_game());
        }
        return Err(FormatError::Damaged("the PAK's table is not a whole number of entries").into());
    }
    if size / RECORD_SIZE as u64 > MAX_ENTRIES as u64 {
        return Err(FormatError::TooLarge("16,777,216 entries in one archive").into());
    }
    let (table, mut entries) = (pak.get(offset, size)?, Vec::new());
    for record in table.as_chunks::<RECORD_SIZE>().0 {
        let name = record[..NAME_SIZE].split(|byte| *byte == 0).next().unwrap_or_default();
        let [offset, size] = [NAME_SIZE, NAME_SIZE + 4].map(|at| word(record, at).unwrap_or_default());
        let entry = Entry::file(offset, size, 0, false);
        entry
            .check_within(pak.size())
            .map_err(|cause| if fits_daikatana { of_another_game() } else { cause.into() })?;
        entries.push((name, entry));
    }
    intake.index_of(entries)
}
