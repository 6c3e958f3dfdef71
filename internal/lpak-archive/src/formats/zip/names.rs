//! What a zip's entry is called, and whether it is a folder.

use std::borrow::Cow;

use rawzip::ZipFileHeaderRecord;
use rawzip::extra_fields::ExtraFieldId;

use crate::formats::foreign::Intake;

const DOS_FOLDER: u32 = 0x10;
const UNIX_KIND: u32 = 0o170000 << 16;
const UNIX_FOLDER: u32 = 0o040000 << 16;

pub(super) fn name_of<'a>(record: &'a ZipFileHeaderRecord<'_>, raw: &'a [u8], intake: &mut Intake) -> Cow<'a, str> {
    let flagged = record.flags().is_utf8().then(|| str::from_utf8(raw).ok()).flatten();
    flagged.or_else(|| unicode_path(record, raw)).map_or_else(|| intake.decode(raw), Cow::Borrowed)
}

/// APPNOTE 4.6.9. A wrong CRC means that a tool which knows nothing of the field has renamed the entry since.
fn unicode_path<'a>(record: &'a ZipFileHeaderRecord<'_>, raw: &[u8]) -> Option<&'a str> {
    let (_, field) = record.extra_fields().find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH)?;
    let (crc, name) = field.strip_prefix(&[1])?.split_first_chunk()?;
    let name = if name.is_empty() { None } else { str::from_utf8(name).ok() };
    name.filter(|_| u32::from_le_bytes(*crc) == crc32fast::hash(raw))
}

/// A last `\` may be half of a character in an encoding that we were not told of, so an entry with bytes is a file.
pub(super) fn is_folder(record: &ZipFileHeaderRecord<'_>, name: &str) -> bool {
    let attributes = record.external_attributes();
    let is_marked = match attributes & UNIX_KIND {
        0 => attributes & DOS_FOLDER != 0,
        kind => kind == UNIX_FOLDER,
    };
    name.ends_with('/') || (record.uncompressed_size_hint() == 0 && (is_marked || name.ends_with('\\')))
}
