//! One entry of a zip: its codec, and where its bytes start.

use lpak_format::{Entry, FormatError, STORED};
use rawzip::time::UtcDateTime;
use rawzip::{CompressionMethod, ZipFileHeaderRecord};

use crate::byte_source::ByteSource;
use crate::checksum::Checksum;
use crate::codec::{Codec, Method};
use crate::error::error;
use crate::formats::foreign::OwnTime;
use crate::{Error, ErrorKind, Result};

/// In an entry's `codec`. The method's number is in its reserved bytes.
const COMPRESSED: u8 = 1;
const ENCRYPTED: u8 = 2;

pub(super) const LOCAL_SIZE: u64 = 30;

pub(super) fn file_entry(record: &ZipFileHeaderRecord<'_>) -> Entry {
    let method = record.compression_method();
    let codec = match method {
        _ if record.flags().is_encrypted() => ENCRYPTED,
        CompressionMethod::STORE => STORED,
        _ => COMPRESSED,
    };
    let [low, high] = method.as_u16().to_le_bytes();
    let executable = record.mode().permissions() & 0o100 != 0;
    let entry = Entry::file(record.local_header_offset(), record.uncompressed_size_hint(), record.crc32(), executable);
    Entry { codec, stored_size: record.compressed_size_hint().into(), reserved: [low, high, 0], ..entry }
}

/// From an extra field if there is one. The DOS time has no zone, and is taken as UTC, so that all machines agree.
pub(super) fn time_of(record: &ZipFileHeaderRecord<'_>) -> Option<OwnTime> {
    let (best, dos) = (record.last_modified(), record.last_modified_dos());
    let utc = UtcDateTime::from_components(
        best.year(),
        best.month(),
        best.day(),
        best.hour(),
        best.minute(),
        best.second(),
        0,
    )?;
    Some(OwnTime { since_1970: utc.to_unix(), dos: Some((dos.packed_date(), dos.packed_time())) })
}

#[inline]
pub(crate) fn codec_of(entry: &Entry) -> Result<Codec> {
    if entry.codec == ENCRYPTED {
        return Err(error(ErrorKind::Unsupported, "it is encrypted"));
    }
    match u16::from_le_bytes([entry.reserved[0], entry.reserved[1]]) {
        0 => Ok(Codec::Stored),
        8 => Ok(Codec::Stream(Method::Deflate)),
        #[cfg(feature = "zip-codecs")]
        9 => Ok(Codec::Stream(Method::Deflate64)),
        #[cfg(feature = "zip-codecs")]
        12 => Ok(Codec::Stream(Method::Bzip2)),
        #[cfg(feature = "zip-codecs")]
        14 => Ok(Codec::Stream(Method::Lzma)),
        #[cfg(feature = "zip-codecs")]
        20 | 93 => Ok(Codec::Stream(Method::Zstd)),
        method => Err(unknown_method(method)),
    }
}

/// Some tools write no checksums, and leave 0 in their place.
pub(crate) fn checksum_of(entry: &Entry) -> Option<Checksum> {
    (entry.crc != 0 || entry.size == 0).then(|| Checksum::Crc32(entry.crc.get()))
}

#[cold]
fn unknown_method(method: u16) -> Error {
    let advice = match method {
        9 | 12 | 14 | 20 | 93 => "this build cannot read it (feature \"zip-codecs\" is off)",
        _ => "only stored, Deflate, Deflate64, bzip2, LZMA and zstd entries can be read",
    };
    error(ErrorKind::Unsupported, format_args!("its compression method is {method}; {advice}"))
}

/// The fixed part of the header before an entry's bytes.
pub(super) struct LocalHeader {
    pub(super) stored_size: u32,
    pub(super) name_size: u64,
    /// With the name and the extra field.
    pub(super) size: u64,
}

impl LocalHeader {
    #[inline]
    pub(super) fn at(zip: &ByteSource, offset: u64) -> Result<Option<LocalHeader>> {
        let mut fixed = [0; LOCAL_SIZE as usize];
        if zip.read_at(&mut fixed, offset)? < fixed.len() || !fixed.starts_with(b"PK\x03\x04") {
            return Ok(None);
        }
        let length_at = |at: usize| u64::from(u16::from_le_bytes([fixed[at], fixed[at + 1]]));
        Ok(Some(LocalHeader {
            stored_size: u32::from_le_bytes([fixed[18], fixed[19], fixed[20], fixed[21]]),
            name_size: length_at(26),
            size: LOCAL_SIZE + length_at(26) + length_at(28),
        }))
    }
}

#[inline]
pub(crate) fn data_offset(zip: &ByteSource, entry: &Entry) -> Result<u64> {
    let local = LocalHeader::at(zip, entry.offset.get())?.ok_or(FormatError::Damaged("its local header is missing"))?;
    Ok(entry.offset.get() + local.size)
}
