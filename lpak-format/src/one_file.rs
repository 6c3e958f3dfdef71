//! A game in one file: a program, then its packs, then a trailer that says where they are.

use alloc::vec::Vec;
use core::ops::Range;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::FormatError;
use crate::error::require;

const MAGIC: [u8; 8] = *b"LPAKGAME";
const VERSION: u32 = 1;
/// The assets start on a multiple of this, which is the largest page that a system maps.
pub const ALIGNMENT: u64 = 64 << 10;
/// As for any index.
const MAX_SETTINGS: u64 = 4 << 20;

/// The parts lie in this order, one after another, and end where the trailer starts.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Trailer {
    assets_size: U64,
    program_size: U64,
    settings_size: U64,
    version: U32,
    /// Of the settings, and then the fields above.
    crc: U32,
    magic: [u8; 8],
}

impl Trailer {
    fn computed_crc(&self, settings: &[u8]) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        crc.update(settings);
        crc.update(&self.as_bytes()[..core::mem::offset_of!(Trailer, crc)]);
        crc.finalize()
    }
}

/// Where the parts of a game in one file are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parts {
    /// A pack.
    pub assets: Range<u64>,
    /// A pack of the unmodified program alone. Empty if the file starts with the game itself.
    pub program: Range<u64>,
    /// Lines as in `packs.index`.
    pub settings: Vec<u8>,
}

/// What follows the packs.
pub fn ending(assets_size: u64, program_size: u64, settings: &[u8]) -> Vec<u8> {
    let mut trailer = Trailer {
        assets_size: assets_size.into(),
        program_size: program_size.into(),
        settings_size: (settings.len() as u64).into(),
        version: VERSION.into(),
        crc: 0.into(),
        magic: MAGIC,
    };
    trailer.crc = trailer.computed_crc(settings).into();
    [settings, trailer.as_bytes()].concat()
}

/// Whether a file that starts so can be a game in one file.
pub fn is_program(start: &[u8]) -> bool {
    start.starts_with(b"\x7fELF") || start.starts_with(b"MZ")
}

/// Where a Windows program's certificates start, if they are at its end.
fn signature_offset<E>(size: u64, read: &impl Fn(u64, u64) -> Result<Vec<u8>, E>) -> Result<Option<u64>, E> {
    let word = |at: u64| Ok(read(at, 4)?.first_chunk().map_or(0, |bytes| u64::from(u32::from_le_bytes(*bytes))));
    let optional_header = word(0x3c)? + 24;
    let is_64_bit = word(optional_header)? & 0xffff == 0x20b;
    let certificates = optional_header + if is_64_bit { 144 } else { 128 };
    let (offset, length) = (word(certificates)?, word(certificates + 4)?);
    Ok((offset + length == size).then_some(offset))
}

/// `None` for any other file. `read` gives so many bytes at an offset of the file, or as many as there are.
pub fn parts<E: From<FormatError>>(
    size: u64,
    read: impl Fn(u64, u64) -> Result<Vec<u8>, E>,
) -> Result<Option<Parts>, E> {
    let start = read(0, 4)?;
    if !is_program(&start) {
        return Ok(None);
    }
    let before = |end: u64, size: u64| read(end.saturating_sub(size), size.min(end));
    let mut end = size;
    if start.starts_with(b"MZ")
        && let Some(offset) = signature_offset(size, &read)?
    {
        // The certificates are aligned to 8 bytes with zeros.
        end = offset - before(offset, 7)?.iter().rev().take_while(|byte| **byte == 0).count() as u64;
    }
    let trailer_size = size_of::<Trailer>() as u64;
    let Some(trailer) = Trailer::read_from_bytes(&before(end, trailer_size)?).ok().filter(|own| own.magic == MAGIC)
    else {
        return Ok(None);
    };
    if trailer.version != VERSION {
        return Err(FormatError::Newer("one-file version", trailer.version.get()).into());
    }
    let ending_at = |end: u64, size: U64| {
        let start = end.checked_sub(size.get());
        start.map(|start| start..end).ok_or(FormatError::Damaged("the packs in this program are cut short"))
    };
    let place = ending_at(end - trailer_size, trailer.settings_size)?;
    require(trailer.settings_size.get() <= MAX_SETTINGS, "this program's settings are larger than any index")?;
    let settings = before(place.end, trailer.settings_size.get())?;
    require(trailer.crc == trailer.computed_crc(&settings), "this program's trailer has a wrong checksum")?;
    let program = ending_at(place.start, trailer.program_size)?;
    Ok(Some(Parts { assets: ending_at(program.start, trailer.assets_size)?, program, settings }))
}
