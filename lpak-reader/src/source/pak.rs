//! Quake's PAK: a 12-byte header, and a table of 64-byte entries.

use lpak_format::{Entry, FormatError, MAX_ENTRIES};

pub(super) const MAGIC: &[u8] = b"PACK";
const NAME_SIZE: usize = 56;

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

pub(super) fn parse(pak: &[u8]) -> Result<Vec<(&[u8], Entry)>, FormatError> {
    let table = || pak.get(word(pak, 4)? as usize..)?.get(..word(pak, 8)? as usize);
    let (records, slop) = table().ok_or(FormatError::Damaged("the PAK's table is cut short"))?.as_chunks::<64>();
    if !slop.is_empty() {
        return Err(FormatError::Damaged("the PAK's table is not a whole number of entries"));
    }
    if records.len() > MAX_ENTRIES {
        return Err(FormatError::TooLarge("16,777,216 entries in one archive"));
    }
    let mut entries = Vec::new();
    for record in records {
        let name = record[..NAME_SIZE].split(|byte| *byte == 0).next().unwrap_or_default();
        let [offset, size] = [NAME_SIZE, NAME_SIZE + 4].map(|at| word(record, at).unwrap_or_default().into());
        let entry = Entry::file(offset, size, 0, false);
        entry.blob(pak)?;
        entries.push((name, entry));
    }
    Ok(entries)
}
