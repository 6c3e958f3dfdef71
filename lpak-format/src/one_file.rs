//! A game in one file: a program, then its packs, then a trailer that says where they are.

use core::ops::Range;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::FormatError;
use crate::error::require;

const MAGIC: [u8; 8] = *b"LPAKGAME";
const VERSION: u32 = 1;
/// The assets start on a multiple of this, which is the largest page that a system maps.
pub const ALIGNMENT: u64 = 64 << 10;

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
    pub assets: Range<usize>,
    /// A pack of the unmodified program alone. Empty if the file starts with the game itself.
    pub program: Range<usize>,
    /// Lines as in `packs.index`.
    pub settings: Range<usize>,
}

/// What follows the packs.
pub fn ending(assets_size: u64, program_size: u64, settings: &[u8]) -> alloc::vec::Vec<u8> {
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
fn signature_offset(file: &[u8]) -> Option<usize> {
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let optional_header = word(0x3c).filter(|_| file.starts_with(b"MZ"))?.checked_add(24)?;
    let is_64_bit = word(optional_header)? & 0xffff == 0x20b;
    let certificates = optional_header + if is_64_bit { 144 } else { 128 };
    let (offset, size) = (word(certificates)?, word(certificates + 4)?);
    (offset.checked_add(size)? == file.len()).then_some(offset)
}

/// `None` for any other file.
pub fn parts(file: &[u8]) -> Result<Option<Parts>, FormatError> {
    if !is_program(file) {
        return Ok(None);
    }
    let end = match signature_offset(file) {
        // The certificates are aligned to 8 bytes with zeros.
        Some(offset) => offset - file[..offset].iter().rev().take(7).take_while(|byte| **byte == 0).count(),
        None => file.len(),
    };
    let Some((before, trailer)) = Trailer::read_from_suffix(&file[..end]).ok().filter(|(_, own)| own.magic == MAGIC)
    else {
        return Ok(None);
    };
    if trailer.version != VERSION {
        return Err(FormatError::Newer("one-file version", trailer.version.get()));
    }
    let ending_at = |end: usize, size: U64| {
        let start = usize::try_from(size.get()).ok().and_then(|size| end.checked_sub(size));
        start.map(|start| start..end).ok_or(FormatError::Damaged("the packs in this program are cut short"))
    };
    let settings = ending_at(before.len(), trailer.settings_size)?;
    require(
        trailer.crc == trailer.computed_crc(&file[settings.clone()]),
        "this program's trailer has a wrong checksum",
    )?;
    let program = ending_at(settings.start, trailer.program_size)?;
    Ok(Some(Parts { assets: ending_at(program.start, trailer.assets_size)?, program, settings }))
}
