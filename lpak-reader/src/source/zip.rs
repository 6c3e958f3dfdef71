//! A zip's central directory, as entries whose `offset` is that of the local header.

use std::borrow::Cow;

use lpak_format::name::{self, MAX_NAME};
use lpak_format::{Entry, FormatError, Kind, MAX_ENTRIES, OwnedIndex, STORED};
use rawzip::{CompressionMethod, ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};

use super::zip_links::{self, Member};
use super::{foreign, inflate};
use crate::error::error;
use crate::{Bytes, Error, ErrorKind, Result};

const DEFLATED: u8 = 1;
const ENCRYPTED: u8 = 2;
/// The method's number is then in the entry's reserved bytes.
const OTHER_METHOD: u8 = 3;

const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
const LOCAL_SIZE: usize = 30;
/// Data after an archive, such as a code signature, may hold what looks like the end of one.
const MAX_FALSE_ENDS: usize = 16;

/// Returns the index and the package checksum. Narrows `bytes` if offsets in the archive count from further in.
pub(super) fn parse(bytes: &mut Bytes, warnings: &mut Vec<String>) -> Result<(OwnedIndex, u32)> {
    let archive = locate(bytes)?;
    let (zip, end) = (*archive.get_ref(), archive.eocd_offset());
    let (mut members, mut spans) = (Vec::new(), Vec::new());
    let mut checksum = crc32fast::Hasher::new();
    let mut records = archive.entries();
    while let Some(record) =
        records.next_entry().map_err(|cause| error(ErrorKind::Damaged, format_args!("damaged zip: {cause}")))?
    {
        if spans.len() >= MAX_ENTRIES {
            return Err(FormatError::TooLarge("16,777,216 entries in one archive").into());
        }
        spans.push((record.local_header_offset(), record.compressed_size_hint()));
        let path = record.file_path();
        let raw: &[u8] = path.as_ref();
        let text = str::from_utf8(raw).map_or_else(|_| yore::code_pages::CP437.decode(raw), Cow::Borrowed);
        let (is_folder, is_link) = (text.ends_with(['/', '\\']), record.mode().is_symlink());
        if !is_folder {
            checksum.update(&(record.crc32() ^ if is_link { 0x8000_0000 } else { 0 }).to_le_bytes());
        } else if text == "/" || name::resolve(raw).is_ok_and(|name| name.is_empty()) {
            continue;
        }
        let Some(name) = foreign::adopt_name(&text, warnings) else { continue };
        match (is_folder, is_link) {
            (true, _) => members.push((name, Member::Entry(Entry::bare(Kind::Folder)))),
            (false, false) => members.push((name, Member::Entry(file_entry(&record)))),
            (false, true) => match link_target(zip, &file_entry(&record)) {
                Ok(target) => members.push((name, Member::Link(target))),
                Err(cause) if cause.kind() == ErrorKind::Damaged => return Err(cause.within(name)),
                Err(cause) => foreign::warn_dropped(warnings, &name, cause),
            },
        }
    }
    // Writers without zip64 keep only the low 16 bits of the count, or stop at their largest value.
    let (found, declared) = (spans.len() as u64, archive.entries_hint());
    if found as u16 != declared as u16 && !(declared == 0xffff && found > declared) {
        return Err(FormatError::Damaged("the zip's directory has not as many entries as it says").into());
    }
    check_spans(spans)?;
    let skipped = zip.as_ptr().addr() - bytes.as_ptr().addr();
    if lies_inside_an_entry(bytes, skipped as u64 + end) {
        return Err(FormatError::Damaged("the zip is cut short (its directory is missing)").into());
    }
    *bytes = bytes.part(zip);
    members.reverse();
    foreign::sort_keeping_first(&mut members);
    Ok((foreign::finish(zip_links::resolve(members, warnings)?, warnings)?, checksum.finalize()))
}

/// No checksum covers a name, but each is written twice.
pub(super) fn check_local_names(zip: &[u8]) -> Result<()> {
    let archive = locate(zip)?;
    let mut records = archive.entries();
    while let Ok(Some(record)) = records.next_entry() {
        let path = record.file_path();
        let name: &[u8] = path.as_ref();
        let local = zip.get(record.local_header_offset() as usize..).unwrap_or_default();
        let own = || local.get(LOCAL_SIZE..)?.get(..u16::from_le_bytes([local[26], local[27]]).into());
        if own().is_some_and(|own| own != name) {
            let cause = Error::from(FormatError::Damaged("its local header has another name"));
            return Err(cause.within(String::from_utf8_lossy(name)));
        }
    }
    Ok(())
}

fn locate(bytes: &[u8]) -> Result<ZipSliceArchive<&[u8]>> {
    let mut zip = bytes;
    for _ in 0..MAX_FALSE_ENDS {
        let end = match ZipArchive::from_slice(zip) {
            Ok(archive) if is_plausible(&archive) => return Ok(archive),
            Ok(archive) => Some(archive.eocd_offset()),
            Err(cause) => cause.eocd_offset(),
        };
        let Some(end) = end.and_then(|end| usize::try_from(end).ok()) else { break };
        let shifted = zip64_prefix(zip, end).and_then(|prefix| ZipArchive::from_slice(zip.get(prefix..)?).ok());
        if let Some(archive) = shifted.filter(is_plausible) {
            return Ok(archive);
        }
        zip = zip.get(..end).unwrap_or_default();
    }
    Err(match bytes {
        [] => error(ErrorKind::Damaged, "damaged: the file is empty"),
        [b'P', b'K', ..] => error(ErrorKind::Damaged, "damaged: the zip is cut short (its directory is missing)"),
        _ => error(ErrorKind::Damaged, "not an .lpak, a zip or a Quake PAK"),
    })
}

fn is_plausible(archive: &ZipSliceArchive<&[u8]>) -> bool {
    match archive.entries().next_entry() {
        Ok(Some(_)) => true,
        // An empty archive is believed only if nothing comes before it.
        Ok(None) => archive.eocd_offset() == 0,
        Err(_) => false,
    }
}

/// How much was put before a zip64 archive: where its end record is, less where its locator says that it is.
fn zip64_prefix(zip: &[u8], end: usize) -> Option<usize> {
    let record_at = end.checked_sub(56 + 20)?;
    let (record, locator) = zip.get(record_at..end)?.split_at(56);
    let declared = u64::from_le_bytes(*locator.strip_prefix(b"PK\x06\x07")?.get(4..)?.first_chunk()?);
    record_at.checked_sub(usize::try_from(declared).ok()?).filter(|_| record.starts_with(b"PK\x06\x06"))
}

/// Entries that overlap are how a small zip is made to unpack to terabytes.
fn check_spans(mut spans: Vec<(u64, u64)>) -> Result<(), FormatError> {
    spans.sort_unstable();
    let overlaps = spans.windows(2).any(|pair| pair[0].0.saturating_add(pair[0].1) > pair[1].0);
    if overlaps { Err(FormatError::Damaged("the zip's entries overlap")) } else { Ok(()) }
}

/// Half a download may end inside a zip that it stores, and must not be taken for that zip.
fn lies_inside_an_entry(mut zip: &[u8], mut position: u64) -> bool {
    while let Some(data_at) = local_header_size(zip) {
        let size = u32::from_le_bytes([zip[18], zip[19], zip[20], zip[21]]);
        if size == u32::MAX {
            break;
        }
        let next = data_at as u64 + u64::from(size);
        let Some(rest) = position.checked_sub(next) else { return true };
        (zip, position) = (zip.get(next as usize..).unwrap_or_default(), rest);
    }
    false
}

fn local_header_size(local: &[u8]) -> Option<usize> {
    let fixed: &[u8; LOCAL_SIZE] = local.first_chunk().filter(|fixed| fixed.starts_with(LOCAL_SIGNATURE))?;
    let length_at = |at: usize| usize::from(u16::from_le_bytes([fixed[at], fixed[at + 1]]));
    Some(LOCAL_SIZE + length_at(26) + length_at(28))
}

fn file_entry(record: &ZipFileHeaderRecord<'_>) -> Entry {
    let method = record.compression_method();
    let codec = match method {
        _ if record.flags().is_encrypted() => ENCRYPTED,
        CompressionMethod::STORE => STORED,
        CompressionMethod::DEFLATE => DEFLATED,
        _ => OTHER_METHOD,
    };
    let [low, high] = method.as_u16().to_le_bytes();
    let executable = record.mode().permissions() & 0o100 != 0;
    let entry = Entry::file(record.local_header_offset(), record.uncompressed_size_hint(), record.crc32(), executable);
    Entry { codec, stored_size: record.compressed_size_hint().into(), reserved: [low, high, 0], ..entry }
}

fn link_target(zip: &[u8], link: &Entry) -> Result<String> {
    if link.size.get() > MAX_NAME as u64 {
        return Err(error(ErrorKind::TooLarge, "the link's target is longer than the limit of 4,095 bytes"));
    }
    let stored = blob(zip, link)?;
    let target = if link.codec == STORED { stored.to_vec() } else { inflate::whole(stored, link)? };
    if link.crc != crc32fast::hash(&target) {
        return Err(FormatError::Damaged("its checksum is wrong").into());
    }
    Ok(String::from_utf8(target).unwrap_or_else(|raw| yore::code_pages::CP437.decode(raw.as_bytes()).into_owned()))
}

/// The stored or deflated bytes of an entry.
pub(super) fn blob<'a>(zip: &'a [u8], entry: &Entry) -> Result<&'a [u8]> {
    match entry.codec {
        STORED | DEFLATED => {}
        ENCRYPTED => return Err(error(ErrorKind::Unsupported, "it is encrypted")),
        _ => {
            let method = u16::from_le_bytes([entry.reserved[0], entry.reserved[1]]);
            let message =
                format_args!("its compression method is {method}; only stored and deflated entries can be read");
            return Err(error(ErrorKind::Unsupported, message));
        }
    }
    let local = usize::try_from(entry.offset.get()).ok().and_then(|offset| zip.get(offset..)).unwrap_or_default();
    let data_at = local_header_size(local).ok_or(FormatError::Damaged("its local header is missing"))?;
    Entry { offset: (data_at as u64).into(), ..*entry }.blob(local).map_err(Error::from)
}
