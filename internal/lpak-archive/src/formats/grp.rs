//! The Build engine's GRP: a 16-byte header, a table of 16-byte entries, and then the files in that order.

use lpak_format::OwnedIndex;

use super::foreign::Intake;
use super::table::{Rows, TableFormat, before_nul, exactly, records, word};
use crate::Result;
use crate::byte_source::ByteSource;

pub(super) const FORMAT: TableFormat = TableFormat { name: "grp", signatures: &[b"KenSilverman"], index_of };
const HEADER_SIZE: u64 = 16;
const NAME_SIZE: usize = 12;
const RECORD_SIZE: usize = 16;

fn index_of(grp: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    let count = word(&exactly(grp, 0, HEADER_SIZE)?, 12);
    let table = records(grp, HEADER_SIZE, count, RECORD_SIZE)?;
    let mut rows = Rows::of(grp);
    let mut offset = HEADER_SIZE + table.len() as u64;
    for record in table.as_chunks::<RECORD_SIZE>().0 {
        // Some tools pad with spaces, which no DOS name has.
        let name = before_nul(&record[..NAME_SIZE]).split(|byte| *byte == b' ').next().unwrap_or_default();
        let size = word(record, NAME_SIZE);
        rows.add(name, offset, size, None)?;
        offset += size;
    }
    rows.into_index(intake)
}
