//! A zip's central directory.

use lpak_format::name::{self, MAX_NAME};
use lpak_format::{Entry, FormatError, Kind, MAX_ENTRIES, OwnedIndex};

use super::entries::{LOCAL_SIZE, LocalHeader, checksum_of, codec_of, data_offset, file_entry, time_of};
use super::links::{self, Member};
use super::locate::{buffer_for, locate, source_failure};
use super::names::{is_folder, name_of};
use crate::byte_source::ByteSource;
use crate::checksum::Check;
use crate::codec::{Codec, Stream};
use crate::error::error;
use crate::formats::foreign::{Dated, Intake};
use crate::{Error, ErrorKind, Result};

const MIN_RECORD_SIZE: u64 = 46;
/// The count that a zip declares is trusted only so far.
const MAX_RESERVED: u64 = 1 << 16;

fn unreadable(cause: rawzip::Error) -> Error {
    source_failure(cause).map_or_else(|own| own, |why| error(ErrorKind::Damaged, format_args!("damaged zip: {why}")))
}

/// Returns the index and the package checksum. Narrows `bytes` if offsets in the archive count from further in.
pub(crate) fn parse(bytes: &mut ByteSource, intake: &mut Intake) -> Result<(OwnedIndex, u32)> {
    let mut buffer = buffer_for(bytes);
    let archive = locate(bytes, &mut buffer)?;
    let zip = archive.get_ref();
    let room = zip.size().saturating_sub(archive.directory_offset()) / MIN_RECORD_SIZE;
    let expected = archive.entries_hint().min(room).min(MAX_RESERVED) as usize;
    let (mut members, mut spans) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
    let mut crcs = Vec::with_capacity(expected);
    let mut records = archive.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(unreadable)? {
        if spans.len() >= MAX_ENTRIES {
            return Err(FormatError::TooLarge("16,777,216 entries in one archive").into());
        }
        spans.push((record.local_header_offset(), record.compressed_size_hint()));
        let path = record.file_path();
        let raw: &[u8] = path.as_ref();
        let text = name_of(&record, raw, intake);
        let (is_folder, is_link) = (is_folder(&record, &text), record.mode().is_symlink());
        if !text.ends_with(['/', '\\']) {
            crcs.push((record.crc32() ^ if is_link { 0x8000_0000 } else { 0 }).to_le_bytes());
        }
        if is_folder && record.uncompressed_size_hint() > 0 {
            intake.drop(&format!("the bytes of {text}"), "it is a folder");
        }
        if is_folder && name::resolve(text.trim_matches(['/', '\\']).as_bytes()).is_ok_and(|name| name.is_empty()) {
            continue;
        }
        let Some(name) = intake.adopt(&text) else { continue };
        match (is_folder, is_link) {
            (true, _) => members.push((name, Member::Entry(Entry::bare(Kind::Folder).into()))),
            (false, false) => {
                let file = Dated { entry: file_entry(&record), time: time_of(&record) };
                members.push((name, Member::Entry(file)));
            }
            (false, true) => match link_target(zip, &file_entry(&record)) {
                Ok(target) => {
                    let flagged = str::from_utf8(&target).ok().filter(|_| record.flags().is_utf8());
                    members.push((
                        name,
                        Member::Link(flagged.map_or_else(|| intake.decode(&target).into(), String::from)),
                    ));
                }
                Err(cause) if matches!(cause.kind(), ErrorKind::Damaged | ErrorKind::Io) => {
                    return Err(cause.within(name));
                }
                Err(cause) => intake.drop(&name, cause),
            },
        }
    }
    // Writers without zip64 keep only the low 16 bits of the count, or stop at their largest value.
    let (found, declared) = (spans.len() as u64, archive.entries_hint());
    if found as u16 != declared as u16 && !(declared == 0xffff && found > declared) {
        return Err(FormatError::Damaged("the zip's directory has not as many entries as it says").into());
    }
    check_spans(spans)?;
    *bytes = zip.clone();
    members.reverse();
    intake.sort_keeping_first(&mut members, Member::is_lost_to);
    let entries = links::resolve(members, intake)?;
    Ok((intake.finish(entries)?, crc32fast::hash(crcs.as_flattened())))
}

pub(crate) fn check_local_names(zip: &ByteSource) -> Result<()> {
    let mut buffer = buffer_for(zip);
    let archive = locate(zip, &mut buffer)?;
    let mut records = archive.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(unreadable)? {
        let (path, offset) = (record.file_path(), record.local_header_offset());
        let name: &[u8] = path.as_ref();
        if let Some(local) = LocalHeader::at(zip, offset)?
            && zip.get(offset + LOCAL_SIZE, local.name_size)? != name
        {
            let cause = Error::from(FormatError::Damaged("its local header has another name"));
            return Err(cause.within(String::from_utf8_lossy(name)));
        }
    }
    Ok(())
}

/// Entries that overlap are how a small zip is made to unpack to terabytes.
fn check_spans(mut spans: Vec<(u64, u64)>) -> Result<(), FormatError> {
    spans.sort_unstable();
    let overlaps = spans.windows(2).any(|pair| pair[0].0.saturating_add(pair[0].1) > pair[1].0);
    if overlaps { Err(FormatError::Damaged("the zip's entries overlap")) } else { Ok(()) }
}

fn link_target(zip: &ByteSource, link: &Entry) -> Result<Vec<u8>> {
    if link.size.get() > MAX_NAME as u64 {
        return Err(error(ErrorKind::TooLarge, "the link's target is longer than the limit of 4,095 bytes"));
    }
    let (codec, offset) = (codec_of(link)?, data_offset(zip, link)?);
    Entry { offset: offset.into(), ..*link }.check_within(zip.size())?;
    let (stored, mut target) = (zip.part(offset, link.stored_size.get()), vec![0; link.size.get() as usize]);
    match codec {
        Codec::Stream(method) => Stream::new(stored, method, link.size.get())?.fill(&mut target)?,
        _ => _ = stored.read_at(&mut target, 0)?,
    }
    let mut check = Check::of(checksum_of(link));
    check.update(&target);
    check.finish()?;
    Ok(target)
}
