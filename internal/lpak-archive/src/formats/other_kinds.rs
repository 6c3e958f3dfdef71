//! Recognises valid archives in a format that we do not read, so that none is called damaged.

use std::path::Path;

use super::table::word;
use crate::byte_source::ByteSource;
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// Each with the offset of its signature. These may hold a zip as it is, and must not be taken for that zip.
const HOLDERS: [(u64, &[u8], &str); 5] = [
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (0, b"Rar!\x1a\x07", "a RAR archive"),
    (257, b"ustar", "a tar archive"),
    (256, b"PSVDSC_V2.00", "a Gothic VDF"),
    (32_769, b"CD001", "an ISO 9660 image"),
];

const OTHERS: [(u64, &[u8], &str); 16] = [
    (0, b"PK\x07\x08", SPLIT_ZIP),
    (0, b"\x1f\x8b\x08", "a gzip file"),
    (0, b"\xfd7zXZ\0", "an xz file"),
    (4, b"1AY&SY", "a bzip2 file"),
    (0, b"\x28\xb5\x2f\xfd", "a zstd file"),
    (0, b"MSCF\0\0\0\0", "a Windows cabinet"),
    (0, b"hsqs", "a SquashFS image"),
    (0, b"WAD2", "a Quake WAD of textures"),
    (0, b"WAD3", "a Half-Life WAD of textures"),
    (0, b"SPAK", "another game's PAK (SiN's)"),
    (0, b"LSPK", "another game's PAK (Larian's)"),
    (0, b"GDPC", "a Godot PCK"),
    (0, b"\x34\x12\xaa\x55", "a Valve VPK"),
    (0, b"UnityFS\0", "a Unity asset bundle"),
    (0, b"BSA\0", "a Bethesda BSA"),
    (0, b"BTDX", "a Bethesda BA2"),
];

pub(super) const SPLIT_ZIP: &str = "one part of a split zip";
/// It lies near the end, at a distance that depends on the version.
const UNREAL_SIGNATURE: &[u8] = b"\xe1\x12\x6f\x5a";

pub(super) fn unread(kind: &str) -> Error {
    let message = format_args!("it is {kind}, which lpak does not read; unpack it, and mount or pack the folder");
    error(ErrorKind::Unsupported, message)
}

fn refuse_any(bytes: &ByteSource, kinds: &[(u64, &[u8], &str)]) -> Result<()> {
    for (offset, signature, kind) in kinds {
        if bytes.get(*offset, signature.len() as u64)? == *signature {
            return Err(unread(kind));
        }
    }
    Ok(())
}

/// It has no signature: only a zero, a count and an offset, which leads to a table of names that start with `\`.
fn is_slb(bytes: &ByteSource) -> Result<bool> {
    const RECORD_SIZE: u64 = 72;
    let header = bytes.get(0, 12)?;
    let (count, offset) = (word(&header, 4), word(&header, 8));
    let has_table = count > 0 && offset >= 12 && offset + count * RECORD_SIZE <= bytes.size();
    Ok(word(&header, 0) == 0 && has_table && *bytes.get(offset, 1)? == *b"\\")
}

/// For bytes that are about to be searched for a zip.
pub(super) fn refuse_holders(bytes: &ByteSource) -> Result<()> {
    if *bytes.get(0, 4)? == *b"PK\x03\x04" {
        return Ok(());
    }
    refuse_any(bytes, &HOLDERS)?;
    if is_slb(bytes)? { Err(unread("an I-War SLB")) } else { Ok(()) }
}

/// For bytes in which no zip was found.
pub(super) fn refuse_others(bytes: &ByteSource) -> Result<()> {
    refuse_any(bytes, &OTHERS)?;
    let end = bytes.get(bytes.size().saturating_sub(256), 256)?;
    if end.windows(UNREAL_SIGNATURE.len()).any(|window| window == UNREAL_SIGNATURE) {
        return Err(unread("another game's PAK (Unreal Engine's)"));
    }
    Ok(())
}

/// 7-Zip cuts a zip into `.zip.001` and so on, and Info-ZIP into `.z01`. Most such parts have only their name to show it.
pub(crate) fn excuse_split_zip(path: &Path, cause: Error) -> Error {
    let name = path.to_string_lossy().to_ascii_lowercase();
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_part = name.len() - stem.len() >= 2 && (stem.ends_with(".zip.") || stem.ends_with(".z"));
    if is_part && cause.kind() == ErrorKind::Damaged { unread(SPLIT_ZIP) } else { cause }
}
