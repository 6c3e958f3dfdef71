//! The archives of the Descent games: HOG, MVL for the films of the second, and HOG2 for the third.

use lpak_format::OwnedIndex;

use super::foreign::{Intake, OwnTime};
use super::table::{Rows, TableFormat, before_nul, exactly, records, word};
use crate::Result;
use crate::byte_source::ByteSource;

pub(super) const HOG: TableFormat = TableFormat { name: "hog", signatures: &[b"DHF"], index_of: index_of_hog };
pub(super) const MVL: TableFormat = TableFormat { name: "mvl", signatures: &[b"DMVL"], index_of: index_of_mvl };
pub(super) const HOG2: TableFormat = TableFormat { name: "hog2", signatures: &[b"HOG2"], index_of: index_of_hog2 };

/// In a HOG and an MVL: 12 bytes for a DOS name, one for its NUL, and the size.
const RECORD_SIZE: usize = 17;

fn name_and_size(record: &[u8]) -> (&[u8], u64) {
    (before_nul(&record[..12]), word(record, 13))
}

/// Each file follows its own record, up to the end of the archive.
fn index_of_hog(hog: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    const HEADER_SIZE: u64 = 3;
    let mut rows = Rows::of(hog);
    let mut offset = HEADER_SIZE;
    while offset < hog.size() {
        let record = exactly(hog, offset, RECORD_SIZE as u64)?;
        let (name, size) = name_and_size(&record);
        offset += RECORD_SIZE as u64;
        rows.add(name, offset, size, None)?;
        offset += size;
    }
    rows.into_index(intake)
}

/// The files follow the table, in its order.
fn index_of_mvl(mvl: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    const HEADER_SIZE: u64 = 8;
    let count = word(&exactly(mvl, 0, HEADER_SIZE)?, 4);
    let table = records(mvl, HEADER_SIZE, count, RECORD_SIZE)?;
    let mut rows = Rows::of(mvl);
    let mut offset = HEADER_SIZE + table.len() as u64;
    for record in table.as_chunks::<RECORD_SIZE>().0 {
        let (name, size) = name_and_size(record);
        rows.add(name, offset, size, None)?;
        offset += size;
    }
    rows.into_index(intake)
}

/// The header says where the first file is, and the others follow it.
fn index_of_hog2(hog: &ByteSource, intake: &mut Intake) -> Result<OwnedIndex> {
    const HEADER_SIZE: u64 = 68;
    const NAME_SIZE: usize = 36;
    const RECORD_SIZE: usize = 48;
    let header = exactly(hog, 0, HEADER_SIZE)?;
    let table = records(hog, HEADER_SIZE, word(&header, 4), RECORD_SIZE)?;
    let mut rows = Rows::of(hog);
    let mut offset = word(&header, 8);
    for record in table.as_chunks::<RECORD_SIZE>().0 {
        let size = word(record, 40);
        let time = OwnTime { since_1970: word(record, 44) as i64, dos: None };
        rows.add(before_nul(&record[..NAME_SIZE]), offset, size, Some(time))?;
        offset += size;
    }
    rows.into_index(intake)
}
