//! Quake's PAK: a 12-byte header, and a table of 64-byte entries.

use lpak_format::{Entry, FormatError, OwnedIndex};

use super::foreign::Intake;
use super::other_kinds::unread;
use super::table::{TableFormat, before_nul, exactly, records, word};
use crate::Result;
use crate::byte_source::ByteSource;

pub(super) const FORMAT: TableFormat = TableFormat { name: "pak", signatures: &[b"PACK"], index_of };
const NAME_SIZE: usize = 56;
const RECORD_SIZE: usize = 64;
const DAIKATANA_RECORD_SIZE: u64 = 72;
const CUT_SHORT: FormatError = FormatError::Damaged("the PAK's table is cut short");

fn index_of(pak: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    let header = exactly(pak, 0, 12)?;
    let (offset, size) = (word(&header, 4), word(&header, 8));
    if offset + size > pak.size() {
        return Err(CUT_SHORT.into());
    }
    let fits_daikatana = size.is_multiple_of(DAIKATANA_RECORD_SIZE);
    let of_another_game =
        || unread(if fits_daikatana { "another game's PAK (it may be Daikatana's)" } else { "another game's PAK" });
    if !size.is_multiple_of(RECORD_SIZE as u64) {
        if fits_daikatana || offset + size == pak.size() {
            return Err(of_another_game());
        }
        return Err(FormatError::Damaged("the PAK's table is not a whole number of entries").into());
    }
    let table = records(pak, offset, size / RECORD_SIZE as u64, RECORD_SIZE)?;
    let mut entries = Vec::new();
    for record in table.as_chunks::<RECORD_SIZE>().0 {
        let name = before_nul(&record[..NAME_SIZE]);
        let [offset, size] = [NAME_SIZE, NAME_SIZE + 4].map(|at| word(record, at));
        let entry = Entry::file(offset, size, 0, false);
        entry
            .check_within(pak.size())
            .map_err(|cause| if fits_daikatana { of_another_game() } else { cause.into() })?;
        entries.push((name, entry));
    }
    intake.index_of(entries)
}
