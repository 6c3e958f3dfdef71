//! What writing a patch and applying it must agree on.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

pub(super) const MAGIC: &[u8; 8] = b"LPAKDIFF";
/// The most of the new file that one segment gives.
pub(super) const MAX_NEW: u64 = 64 << 20;
/// The most of the old file that it refers to.
pub(super) const MAX_OLD: u64 = 3 * MAX_NEW;
/// One zstd frame, with the old bytes as its prefix.
pub(super) const ZSTD: u64 = 0;
/// Four frames: bsdiff's steps, the gaps between the bytes that differ, those differences, and the new bytes.
pub(super) const BSDIFF: u64 = 1;

/// Seven bits to a byte, the lowest first.
pub(super) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(super) fn take_number(input: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let mut byte = [0];
        input.read_exact(&mut byte)?;
        number |= u64::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok(number);
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

/// As much of `range` as the file has. With no file, nothing.
pub(super) fn read_range(file: Option<&File>, range: Range<u64>) -> io::Result<Vec<u8>> {
    let (Some(mut file), mut bytes) = (file, Vec::new()) else { return Ok(Vec::new()) };
    bytes.try_reserve_exact((range.end.min(file.metadata()?.len()).saturating_sub(range.start)) as usize)?;
    file.seek(SeekFrom::Start(range.start))?;
    file.take(range.end - range.start).read_to_end(&mut bytes).map(|_| bytes)
}

pub(super) fn zstd_failure(code: zstd_safe::ErrorCode) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, zstd_safe::get_error_name(code))
}
