//! Doom's WAD: a 12-byte header, and a table of 16-byte entries. Each lump is a file, and a marker is an empty one.

use lpak_format::OwnedIndex;

use super::foreign::Intake;
use super::table::{Rows, TableFormat, before_nul, exactly, records, word};
use crate::Result;
use crate::byte_source::ByteSource;

pub(super) const FORMAT: TableFormat = TableFormat { name: "wad", signatures: &[b"IWAD", b"PWAD"], index_of };
const HEADER_SIZE: u64 = 12;
const RECORD_SIZE: usize = 16;

fn index_of(wad: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    let header = exactly(wad, 0, HEADER_SIZE)?;
    let (count, table_offset) = (word(&header, 4), word(&header, 8));
    let table = records(wad, table_offset, count, RECORD_SIZE)?;
    let mut rows = Rows::of(wad);
    for record in table.as_chunks::<RECORD_SIZE>().0 {
        let (offset, size) = (word(record, 0), word(record, 4));
        // A backslash is one of a sprite's frame letters, as in `VILE\1`. Doom's own tools write it as `^` in a file name.
        let name =
            Vec::from_iter(before_nul(&record[8..]).iter().map(|byte| if *byte == b'\\' { b'^' } else { *byte }));
        rows.add(&name, offset, size, None)?;
    }
    rows.into_index(intake)
}
