//! An entry of `LD_PRELOAD` that upsets no loader, and still means the shim to a 64-bit glibc program.
//!
//! musl's loader fails on the shim, and a 32-bit one complains of it. But such a program may be a launcher, whose
//! children get the shim only if it stays in the environment. So the entry is `FOLDER/$PLATFORM/liblpak_preload.so`.
//! glibc expands that to a link to the shim, or to an empty 32-bit library. musl expands nothing, and passes over a file
//! that is not there.

use std::path::{Path, PathBuf};

use elf::abi::{
    DT_HASH, DT_NULL, DT_STRSZ, DT_STRTAB, DT_SYMENT, DT_SYMTAB, EM_386, ET_DYN, PF_R, PF_W, PT_DYNAMIC, PT_GNU_STACK,
    PT_LOAD,
};

use crate::preload::{ensure_folder, ensure_link, private_places};

const FILE_NAME: &str = "liblpak_preload.so";
const PLATFORM: &str = "$PLATFORM";
/// The kernel's names, and those that glibc puts in their place on some processors.
const PLATFORMS_64: &[&str] =
    if cfg!(target_arch = "aarch64") { &["aarch64"] } else { &["x86_64", "haswell", "xeon_phi"] };
const PLATFORMS_32: &[&str] = if cfg!(target_arch = "aarch64") { &[] } else { &["i686", "i586"] };

/// `None` if there is no temporary folder to keep the links in.
pub fn entry_for_any_loader(shim: &Path) -> Option<PathBuf> {
    private_places(shim).find(|folder| fill(folder, shim)).map(|folder| folder.join(PLATFORM).join(FILE_NAME))
}

/// The shim's own path, if `entry` is for any loader, and glibc has expanded it to `loaded`.
pub fn shim_behind_entry(entry: &Path, loaded: &Path) -> Option<PathBuf> {
    let folder = loaded.parent()?.parent()?;
    if entry == folder.join(PLATFORM).join(FILE_NAME) { loaded.read_link().ok() } else { None }
}

fn fill(folder: &Path, shim: &Path) -> bool {
    ensure_folder(folder);
    let file_for = |platform: &str| {
        ensure_folder(&folder.join(platform));
        folder.join(platform).join(FILE_NAME)
    };
    let ensure_empty_library = |file: &Path| file.exists() || lpak_files::replace(file, &empty_library()).is_ok();
    PLATFORMS_64.iter().all(|platform| ensure_link(shim, &file_for(platform)))
        && PLATFORMS_32.iter().all(|platform| ensure_empty_library(&file_for(platform)))
}

/// An i386 library with no code and no symbols.
fn empty_library() -> Vec<u8> {
    const HEADER_SIZE: u32 = 52;
    const SEGMENT_SIZE: u32 = 32;
    const SYMBOL_SIZE: u32 = 16;
    const DYNAMIC: u32 = HEADER_SIZE + 3 * SEGMENT_SIZE;
    const DYNAMIC_SIZE: u32 = 6 * 8;
    const HASH: u32 = DYNAMIC + DYNAMIC_SIZE;
    const SYMBOLS: u32 = HASH + 16;
    const STRINGS: u32 = SYMBOLS + SYMBOL_SIZE;
    const END: u32 = STRINGS + 1;

    // 32-bit, little-endian, version 1.
    let mut bytes = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    bytes.extend([ET_DYN, EM_386].map(u16::to_le_bytes).as_flattened());
    // The version, no entry point, where the segments are listed, no sections, no flags.
    bytes.extend([1, 0, HEADER_SIZE, 0, 0].map(u32::to_le_bytes).as_flattened());
    bytes.extend([HEADER_SIZE as u16, SEGMENT_SIZE as u16, 3, 0, 0, 0].map(u16::to_le_bytes).as_flattened());
    // Without the last, the loader would make the program's stack executable.
    for (kind, at, size, alignment) in
        [(PT_LOAD, 0, END, 4096), (PT_DYNAMIC, DYNAMIC, DYNAMIC_SIZE, 4), (PT_GNU_STACK, 0, 0, 16)]
    {
        bytes.extend([kind, at, at, at, size, size, PF_R | PF_W, alignment].map(u32::to_le_bytes).as_flattened());
    }
    for (tag, value) in [
        (DT_HASH, HASH),
        (DT_SYMTAB, SYMBOLS),
        (DT_SYMENT, SYMBOL_SIZE),
        (DT_STRTAB, STRINGS),
        (DT_STRSZ, 1),
        (DT_NULL, 0),
    ] {
        bytes.extend([tag as u32, value].map(u32::to_le_bytes).as_flattened());
    }
    // One bucket and one chain. They, the one symbol and the one string are all zeros.
    bytes.extend([1, 1].map(u32::to_le_bytes).as_flattened());
    bytes.resize(END as usize, 0);
    bytes
}
