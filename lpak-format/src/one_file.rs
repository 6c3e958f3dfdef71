//! A game in one file: a program, then its packs, then a trailer that says where they are.

use alloc::vec::Vec;
use core::ops::Range;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::FormatError;
use crate::error::require;
use crate::program::{self, Marks};

const MAGIC: [u8; 8] = *b"LPAKGAME";
/// Version 1 is still written for a game that links lpak, which may be an earlier release.
const NEWEST_VERSION: u32 = 2;
/// The assets start on a multiple of this, which is the largest page that a system maps.
pub const ALIGNMENT: u64 = 64 << 10;
/// Where the program is in its pack, which also has what the launcher needs to start it.
pub const PROGRAM_FOLDER: &str = "program";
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
    /// A pack with the unmodified program. Empty if the file starts with the game itself.
    pub program: Range<u64>,
    /// The folder of that pack which shows in the tree.
    pub program_folder: &'static str,
    /// Lines as in `packs.index`.
    pub settings: Vec<u8>,
}

/// What follows the packs.
pub fn ending(assets_size: u64, program_size: u64, settings: &[u8]) -> Vec<u8> {
    let mut trailer = Trailer {
        assets_size: assets_size.into(),
        program_size: program_size.into(),
        settings_size: (settings.len() as u64).into(),
        version: if program_size == 0 { 1 } else { NEWEST_VERSION }.into(),
        crc: 0.into(),
        magic: MAGIC,
    };
    trailer.crc = trailer.computed_crc(settings).into();
    [settings, trailer.as_bytes()].concat()
}

/// Where a tool may have stopped at the trailer, and gone on with parts of its own. Each is after some zeros.
fn starts_of_additions<E>(
    start: &[u8],
    size: u64,
    read: &impl Fn(u64, u64) -> Result<Vec<u8>, E>,
) -> Result<Vec<u64>, E> {
    if start.starts_with(b"MZ") {
        let certificates = program::certificates(read)?.map(|found| found.bytes).filter(|bytes| bytes.end == size);
        return Ok(Vec::from_iter(certificates.map(|bytes| bytes.start)));
    }
    // patchelf adds a segment each time. Every process asks this of its own program, so only a marked one is searched.
    if Marks::of(start).has_packs { program::last_segments(start, read) } else { Ok(Vec::new()) }
}

/// The trailer, and where it starts.
fn find_trailer<E>(
    start: &[u8],
    size: u64,
    read: &impl Fn(u64, u64) -> Result<Vec<u8>, E>,
) -> Result<Option<(Trailer, u64)>, E> {
    let before = |end: u64, size: u64| read(end.saturating_sub(size), size.min(end));
    let ending_at = |end: u64| {
        let trailer = Trailer::read_from_bytes(&before(end, size_of::<Trailer>() as u64)?).ok();
        Ok(trailer.filter(|own| own.magic == MAGIC).map(|own| (own, end - size_of::<Trailer>() as u64)))
    };
    if let Some(found) = ending_at(size)? {
        return Ok(Some(found));
    }
    for addition in starts_of_additions(start, size, read)?.into_iter().filter(|addition| *addition <= size) {
        let zeros = before(addition, ALIGNMENT)?.iter().rev().take_while(|byte| **byte == 0).count();
        if let Some(found) = ending_at(addition - zeros as u64)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// `None` for any other file. `read` gives so many bytes at an offset of the file, or as many as there are.
pub fn parts<E: From<FormatError>>(
    size: u64,
    read: impl Fn(u64, u64) -> Result<Vec<u8>, E>,
) -> Result<Option<Parts>, E> {
    let start = read(0, program::START_SIZE)?;
    if !program::is_program(&start) {
        return Ok(None);
    }
    let Some((trailer, trailer_start)) = find_trailer(&start, size, &read)? else {
        require(
            !Marks::of(&start).has_packs,
            "this game in one file was cut short or stripped, and has lost its packs",
        )?;
        return Ok(None);
    };
    let program_folder = match trailer.version.get() {
        1 => "",
        NEWEST_VERSION => PROGRAM_FOLDER,
        other => return Err(FormatError::Newer("one-file version", other).into()),
    };
    let ending_at = |end: u64, size: U64| {
        let start = end.checked_sub(size.get());
        start.map(|start| start..end).ok_or(FormatError::Damaged("the packs in this program are cut short"))
    };
    let place = ending_at(trailer_start, trailer.settings_size)?;
    require(trailer.settings_size.get() <= MAX_SETTINGS, "this program's settings are larger than any index")?;
    let settings = read(place.start, trailer.settings_size.get())?;
    require(trailer.crc == trailer.computed_crc(&settings), "this program's trailer has a wrong checksum")?;
    let program = ending_at(place.start, trailer.program_size)?;
    Ok(Some(Parts { assets: ending_at(program.start, trailer.assets_size)?, program, program_folder, settings }))
}
