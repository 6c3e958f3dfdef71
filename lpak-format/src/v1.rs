//! Version 1, the Ludic engine's format.

use alloc::vec::Vec;

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::error::{require, span};
use crate::header::TOO_MANY_ENTRIES;
use crate::name::MAX_NAME;
use crate::{Entry, FormatError, Index, MAGIC, MAX_ENTRIES};

pub const ALIGNMENT: u64 = 16;
/// Ludic reads offsets as signed.
pub const MAX_SIZE: u64 = i32::MAX as u64;
pub const TOO_LARGE: FormatError = FormatError::TooLarge("2 GiB in a version 1 pack");
pub const FNV_START: u32 = 0x811c_9dc5;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: U32,
    count: U32,
    names_offset: U32,
    blobs_offset: U32,
    reserved: [u8; 12],
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Record {
    name_offset: U32,
    offset: U32,
    size: U32,
    fnv: U32,
}

/// Continues an FNV-1a-32 hash, which starts at [`FNV_START`].
pub fn fnv(hash: u32, bytes: &[u8]) -> u32 {
    bytes.iter().fold(hash, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(16_777_619))
}

/// How many bytes the header, the table and the names take, from the pack's first bytes.
pub fn index_size(start: &[u8]) -> Result<u64, FormatError> {
    let (header, _) = Header::ref_from_prefix(start).map_err(|_| FormatError::Damaged("the header is cut short"))?;
    Ok(header.blobs_offset.get().max(header.names_offset.get()).into())
}

/// Each name with its entry, in which `crc` holds the FNV hash. `pack` need not go past [`index_size`].
pub fn parse(pack: &[u8], pack_size: u64) -> Result<Vec<(&[u8], Entry)>, FormatError> {
    let (header, rest) = Header::ref_from_prefix(pack).map_err(|_| FormatError::Damaged("the header is cut short"))?;
    let count = header.count.get() as usize;
    if count > MAX_ENTRIES {
        return Err(TOO_MANY_ENTRIES);
    }
    let (records, _) = <[Record]>::ref_from_prefix_with_elems(rest, count)
        .map_err(|_| FormatError::Damaged("the table is cut short"))?;
    require(header.names_offset.get() as usize >= names_offset(count), "the names overlap the table")?;
    let index =
        span(pack, 0, header.blobs_offset.get().into()).ok_or(FormatError::Damaged("the names are cut short"))?;
    let mut name_bytes = 0;
    let parse_record = |record: &Record| {
        let rest = index.get(record.name_offset.get() as usize..).unwrap_or_default();
        let length = rest.iter().take(MAX_NAME + 1).position(|byte| *byte == 0);
        let name = &rest[..length.ok_or(FormatError::Damaged("a name has no end"))?];
        name_bytes += name.len();
        require(name_bytes <= index.len(), "the names overlap")?;
        let entry = Entry::file(record.offset.get().into(), record.size.get().into(), record.fnv.get(), false);
        entry.check_within(pack_size)?;
        Ok((name, entry))
    };
    records.iter().map(parse_record).collect()
}

fn names_offset(count: usize) -> usize {
    size_of::<Header>() + count * size_of::<Record>()
}

pub fn blobs_offset(index: &Index<'_>) -> u64 {
    let count = index.entries.len();
    ((names_offset(count) + index.names.len() + count) as u64).next_multiple_of(ALIGNMENT)
}

/// Everything that precedes the blobs. Offsets must be at most [`MAX_SIZE`].
pub fn encode(index: &Index<'_>) -> Result<Vec<u8>, FormatError> {
    let count = index.entries.len();
    let word = |value: u64| if value <= MAX_SIZE { Ok(U32::new(value as u32)) } else { Err(TOO_LARGE) };
    let header = Header {
        magic: MAGIC,
        version: 1.into(),
        count: word(count as u64)?,
        names_offset: word(names_offset(count) as u64)?,
        blobs_offset: word(blobs_offset(index))?,
        reserved: [0; 12],
    };
    let (mut out, mut names) = (header.as_bytes().to_vec(), Vec::new());
    for entry in index.entries {
        let name_offset = word((names_offset(count) + names.len()) as u64)?;
        let record =
            Record { name_offset, offset: word(entry.offset.get())?, size: word(entry.size.get())?, fnv: entry.crc };
        out.extend_from_slice(record.as_bytes());
        names.extend_from_slice(index.name(entry)?);
        names.push(0);
    }
    out.append(&mut names);
    out.resize(blobs_offset(index) as usize, 0);
    Ok(out)
}
