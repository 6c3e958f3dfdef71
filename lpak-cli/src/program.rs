//! What an executable's headers say about it and the shim.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use elf::abi::{DT_SONAME, PT_INTERP};
use elf::endian::AnyEndian;
use elf::{ElfBytes, ElfStream};
use lpak_reader::unstable::mounting::compare_versions;

/// As in the kernel.
const MAX_INTERPRETERS: usize = 5;
const MAX_FIRST_LINE: u64 = 256;
const SET_ID: u32 = 0o6000;

/// The file on disk that `execvp` would start.
pub fn locate(typed: &OsStr) -> Option<PathBuf> {
    if typed.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(typed)).filter(|path| path.exists());
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let is_runnable = |path: &PathBuf| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    std::env::split_paths(&folders).map(|folder| Path::new(".").join(folder).join(typed)).find(is_runnable)
}

/// Fails for a program that would run without the shim, and so without its assets. A script stands or falls with its
/// interpreter. What cannot be read is left to the kernel.
pub fn check_loads_shim(program: &Path) -> Result<()> {
    let mut path = program.to_owned();
    for _ in 0..=MAX_INTERPRETERS {
        let mut start = Vec::new();
        let file =
            File::open(&path).and_then(|file| (&file).take(MAX_FIRST_LINE).read_to_end(&mut start).map(|_| file));
        if let Some(line) = start.strip_prefix(b"#!") {
            let interpreter = line.split(|byte| b" \t\n".contains(byte)).find(|word| !word.is_empty());
            path = OsStr::from_bytes(interpreter.unwrap_or_default()).into();
        } else if let Some(why) = privilege(&path).or_else(|| obstacle_in_headers(file.ok()?, &start)) {
            let subject = if path == program { "it".into() } else { format!("its interpreter {}", path.display()) };
            bail!("{} cannot load the shim: {subject} {why}", program.display());
        } else {
            break;
        }
    }
    Ok(())
}

fn privilege(path: &Path) -> Option<&'static str> {
    if path.metadata().is_ok_and(|found| found.is_file() && found.mode() & SET_ID != 0) {
        return Some("is setuid or setgid, so the loader ignores LD_PRELOAD");
    }
    let has_capabilities = rustix::fs::getxattr(path, "security.capability", &mut [0u8; 0]).is_ok();
    has_capabilities.then_some("has file capabilities, so the loader ignores LD_PRELOAD")
}

fn obstacle_in_headers(mut file: File, start: &[u8]) -> Option<&'static str> {
    if start.starts_with(b"\x7fELF\x01") {
        return Some("is a 32-bit program, and the shim is 64-bit");
    }
    file.rewind().ok()?;
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(&file).ok()?;
    if own_machine().is_some_and(|own| own != elf.ehdr.e_machine) {
        return Some("is for another kind of processor");
    }
    let Some(loader) = elf.segments().iter().find(|segment| segment.p_type == PT_INTERP) else {
        let is_the_loader =
            elf.dynamic().ok().flatten().is_some_and(|table| table.iter().any(|entry| entry.d_tag == DT_SONAME));
        return (!is_the_loader).then_some("is statically linked (link it with liblpak instead)");
    };
    let mut name = vec![0; loader.p_filesz.min(4096) as usize];
    file.read_exact_at(&mut name, loader.p_offset).ok()?;
    String::from_utf8_lossy(&name).contains("ld-musl").then_some("uses musl, and the shim needs glibc")
}

/// The processor that lpak, and so the shim, was built for.
fn own_machine() -> Option<u16> {
    let mut header = [0; 20];
    File::open("/proc/self/exe").ok()?.read_exact(&mut header).ok()?;
    Some(u16::from_ne_bytes([header[18], header[19]]))
}

/// The newest glibc symbol version that a library cannot do without, such as `2.34`.
pub fn oldest_glibc(library: &Path) -> Result<String> {
    let bytes = std::fs::read(library)?;
    let elf = ElfBytes::<AnyEndian>::minimal_parse(&bytes)?;
    let versions = elf.symbol_version_table()?.context("the shim has no symbol versions")?;
    let symbols = elf.dynamic_symbol_table()?.map_or(0, |(table, _)| table.len());
    let needs = (0..symbols).filter_map(|symbol| versions.get_requirement(symbol).ok().flatten());
    let numbers = needs
        .filter(|need| need.flags & elf::abi::VER_FLG_WEAK == 0)
        .filter_map(|need| need.name.strip_prefix("GLIBC_"));
    let newest = numbers.filter(|number| number.starts_with('2')).max_by(|a, b| compare_versions(a, b));
    Ok(newest.context("the shim does not use glibc")?.to_owned())
}
