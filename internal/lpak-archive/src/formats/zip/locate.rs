//! Finds a zip's central directory, whatever comes before and after the zip.

use std::io;

use lpak_format::FormatError;
use rawzip::{ReaderAt, ZipArchive, ZipFileHeaderRecord, ZipLocator};

use super::entries::LocalHeader;
use crate::byte_source::ByteSource;
use crate::error::error;
use crate::formats::other_kinds::{SPLIT_ZIP, refuse_holders, refuse_others, unread};
use crate::{Error, ErrorKind, Result};

/// Holds any one record, whose name, extra field and comment each have up to 65,535 bytes.
pub(super) const BUFFER_SIZE: u64 = 200 << 10;
/// Data after an archive, such as a code signature, may hold what looks like the end of one.
const MAX_FALSE_ENDS: usize = 16;

impl ReaderAt for ByteSource {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        Ok(ByteSource::read_at(self, buffer, offset)?)
    }
}

pub(super) fn buffer_for(zip: &ByteSource) -> Vec<u8> {
    vec![0; zip.size().clamp(128, BUFFER_SIZE) as usize]
}

/// The failure of the source itself, if that is what `cause` is. Otherwise the zip is at fault.
pub(super) fn source_failure(cause: rawzip::Error) -> Result<String> {
    let text = cause.to_string();
    match cause.into_kind() {
        rawzip::ErrorKind::IO(cause) => cause.downcast::<Error>().map_or(Ok(text), Err),
        _ => Ok(text),
    }
}

/// Offsets in the result count from the start of its own source, which may be a part of `bytes`.
pub(super) fn locate(bytes: &ByteSource, buffer: &mut [u8]) -> Result<ZipArchive<ByteSource>> {
    refuse_holders(bytes)?;
    let (mut zip, mut last_end) = (bytes.clone(), None);
    for _ in 0..MAX_FALSE_ENDS {
        let end = match last_archive(&zip, buffer)? {
            // Such a zip is inside no other, which spares it the walk of `whole` over every page that has a header.
            End::Of(archive, First::StartsTheFile) => return Ok(archive),
            End::Of(archive, first) => {
                if first == First::Missing {
                    refuse_unread_kind(bytes, archive.eocd_offset())?;
                }
                return whole(bytes, 0, archive);
            }
            End::False(end) => end,
            End::None => break,
        };
        if let Some(prefix) = zip64_prefix(&zip, end)?
            && let End::Of(archive, _) = last_archive(&zip.part(prefix, u64::MAX), buffer)?
        {
            return whole(bytes, prefix, archive);
        }
        last_end = last_end.or(Some(end));
        zip = zip.part(0, end);
    }
    last_end.map_or(Ok(()), |end| refuse_unread_kind(bytes, end))?;
    refuse_others(bytes)?;
    Err(match *bytes.get(0, 2)? {
        [] => error(ErrorKind::Damaged, "damaged: the file is empty"),
        [b'P', b'K'] => CUT_SHORT.into(),
        _ => error(ErrorKind::Damaged, "not an .lpak, a zip or any other archive that lpak reads"),
    })
}

/// Where a directory's first entry is.
#[derive(PartialEq, Eq)]
enum First {
    StartsTheFile,
    FurtherIn,
    /// Not where the directory says.
    Missing,
}

fn find_first(zip: &ByteSource, record: &ZipFileHeaderRecord<'_>) -> Result<First> {
    let (offset, name_size) = (record.local_header_offset(), record.file_path().as_ref().len() as u64);
    Ok(match LocalHeader::at(zip, offset)?.filter(|local| local.name_size == name_size) {
        None => First::Missing,
        Some(_) if offset == 0 => First::StartsTheFile,
        Some(_) => First::FurtherIn,
    })
}

/// For a zip whose offsets lead nowhere: they may count from an earlier part, or have wrapped at 32 bits.
fn refuse_unread_kind(bytes: &ByteSource, end: u64) -> Result<()> {
    let locator = bytes.get(end.saturating_sub(20), 20)?;
    let is_zip64 = locator.starts_with(b"PK\x06\x07");
    let is_split = match is_zip64 {
        true => locator.last_chunk().is_some_and(|parts| u32::from_le_bytes(*parts) > 1),
        false => bytes.get(end, 22)?.first_chunk::<22>().is_some_and(|record| {
            let [part, comment_size] = [4, 20].map(|at| u16::from_le_bytes([record[at], record[at + 1]]));
            part != 0 && end + 22 + u64::from(comment_size) == bytes.size()
        }),
    };
    if is_split {
        return Err(unread(SPLIT_ZIP));
    }
    if !is_zip64 && end > u32::MAX.into() && LocalHeader::at(bytes, 0)?.is_some() {
        return Err(unread("a zip past 4 GiB without zip64, as macOS makes"));
    }
    Ok(())
}

const CUT_SHORT: FormatError = FormatError::Damaged("the zip is cut short (its directory is missing)");

/// The last thing that looks like an end record.
enum End {
    Of(ZipArchive<ByteSource>, First),
    /// At this offset, with no directory to go with it.
    False(u64),
    None,
}

fn last_archive(zip: &ByteSource, buffer: &mut [u8]) -> Result<End> {
    // The end record is nearly always in the last few bytes, so the search starts with a small read.
    let search_size = buffer.len().min(4096);
    let archive = match ZipLocator::new().locate_in_reader(zip.clone(), &mut buffer[..search_size], zip.size()) {
        Ok(archive) => archive,
        Err((_, cause)) => {
            let end = cause.eocd_offset();
            source_failure(cause)?;
            return Ok(end.map_or(End::None, End::False));
        }
    };
    let first = match archive.entries(buffer).next_entry() {
        Ok(Some(record)) => Some(find_first(zip, &record)?),
        // An empty archive is believed only if nothing comes before it.
        Ok(None) => (archive.eocd_offset() == 0).then_some(First::StartsTheFile),
        Err(cause) => source_failure(cause).map(|_| None)?,
    };
    Ok(match first {
        Some(first) => End::Of(archive, first),
        None => End::False(archive.eocd_offset()),
    })
}

/// How much was put before a zip64 archive: where its end record is, less where its locator says that it is.
fn zip64_prefix(zip: &ByteSource, end: u64) -> Result<Option<u64>> {
    let Some(record_at) = end.checked_sub(56 + 20) else { return Ok(None) };
    let both = zip.get(record_at, 56 + 20)?;
    let declared = || {
        let locator = both.strip_prefix(b"PK\x06\x06")?.get(52..)?.strip_prefix(b"PK\x06\x07")?;
        Some(u64::from_le_bytes(*locator.get(4..)?.first_chunk()?))
    };
    Ok(declared().and_then(|declared| record_at.checked_sub(declared)))
}

/// Half a download may end inside a zip that it stores, and must not be taken for that zip.
fn whole(bytes: &ByteSource, prefix: u64, archive: ZipArchive<ByteSource>) -> Result<ZipArchive<ByteSource>> {
    let (end, mut next) = (prefix + archive.eocd_offset(), 0);
    while let Some(local) = LocalHeader::at(bytes, next)?.filter(|local| local.stored_size != u32::MAX) {
        next += local.size + u64::from(local.stored_size);
        if next > end {
            return Err(CUT_SHORT.into());
        }
    }
    Ok(archive)
}
