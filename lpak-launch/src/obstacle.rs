//! What an executable's headers say about whether the shim can serve it.

use std::ffi::OsStr;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use elf::ElfStream;
use elf::abi::{DT_SONAME, EM_X86_64, PT_INTERP};
use elf::endian::AnyEndian;

/// As in the kernel.
const MAX_INTERPRETERS: usize = 5;
const MAX_FIRST_LINE: u64 = 256;
const SET_ID: u32 = 0o6000;
const MAX_DATA_SIZE: u64 = 16 << 20;

/// Why the shim cannot serve a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The loader ignores `LD_PRELOAD`.
    SetId,
    /// The same.
    Capabilities,
    /// The shim is 64-bit.
    ThirtyTwoBit,
    /// It runs under an emulator.
    OtherProcessor,
    /// Nothing is loaded into it.
    Static,
    /// Its loader fails on the shim.
    Musl,
    /// It makes its own system calls.
    Go,
    /// The same.
    FreePascal,
}

/// Follows "it" or the program's name.
impl std::fmt::Display for Obstacle {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Obstacle::SetId => "is setuid or setgid, so the loader ignores LD_PRELOAD",
            Obstacle::Capabilities => "has file capabilities, so the loader ignores LD_PRELOAD",
            Obstacle::ThirtyTwoBit => "is a 32-bit program, and the shim is 64-bit",
            Obstacle::OtherProcessor => "is for another kind of processor",
            Obstacle::Static => "is statically linked",
            Obstacle::Musl => "uses musl, and the shim needs glibc",
            Obstacle::Go => "is written in Go, which makes its own system calls",
            Obstacle::FreePascal => "is written in Free Pascal, which makes its own system calls",
        })
    }
}

impl Obstacle {
    /// With the file that it is in: a script stands or falls with its interpreter. What cannot be read has none.
    pub fn of_program(program: &Path) -> Option<(Obstacle, PathBuf)> {
        let mut path = program.to_owned();
        for _ in 0..=MAX_INTERPRETERS {
            let (mut start, found) = (Vec::new(), path.metadata().ok().filter(|found| found.is_file())?);
            let file = std::fs::File::open(&path);
            let file = file.and_then(|file| (&file).take(MAX_FIRST_LINE).read_to_end(&mut start).map(|_| file));
            let Some(line) = start.strip_prefix(b"#!") else {
                return privilege(&path, found.mode()).or_else(|| Obstacle::in_headers(file.ok()?)).zip(Some(path));
            };
            path = OsStr::from_bytes(line.split(|byte| b" \t\n".contains(byte)).find(|word| !word.is_empty())?).into();
        }
        None
    }

    /// `None` for anything but an ELF file, too.
    pub fn in_headers(mut file: impl Read + Seek) -> Option<Obstacle> {
        let mut start = [0; 5];
        file.rewind().and_then(|()| file.read_exact(&mut start)).ok()?;
        if start == *b"\x7fELF\x01" {
            return Some(Obstacle::ThirtyTwoBit);
        }
        let mut elf = ElfStream::<AnyEndian, _>::open_stream(&mut file).ok()?;
        if elf.ehdr.e_machine != EM_X86_64 {
            return Some(Obstacle::OtherProcessor);
        }
        let Some(loader) = elf.segments().iter().find(|segment| segment.p_type == PT_INTERP).copied() else {
            let is_the_loader =
                elf.dynamic().ok().flatten().is_some_and(|table| table.iter().any(|entry| entry.d_tag == DT_SONAME));
            return (!is_the_loader).then_some(Obstacle::Static);
        };
        let mut section = |name: &str| elf.section_header_by_name(name).ok().flatten().copied();
        let (is_go, data) = (section(".go.buildinfo").or(section(".note.go.buildid")).is_some(), section(".data"));
        let mut read = |offset: u64, size: u64| {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.by_ref().take(size).read_to_end(&mut bytes)).ok()?;
            Some(bytes)
        };
        if memchr::memmem::find(&read(loader.p_offset, loader.p_filesz.min(4096))?, b"ld-musl").is_some() {
            return Some(Obstacle::Musl);
        }
        if is_go {
            return Some(Obstacle::Go);
        }
        let data = data.and_then(|data| read(data.sh_offset, data.sh_size.min(MAX_DATA_SIZE)))?;
        has_mark_of_free_pascal(&data).then_some(Obstacle::FreePascal)
    }
}

/// Such as `FPC 3.2.2 [2022/08/17] for x86_64 - Linux`, which stripping leaves.
fn has_mark_of_free_pascal(data: &[u8]) -> bool {
    memchr::memmem::find_iter(data, b"] for x86_64 - Linux")
        .any(|end| memchr::memmem::find(&data[end.saturating_sub(64)..end], b"FPC ").is_some())
}

fn privilege(path: &Path, mode: u32) -> Option<Obstacle> {
    if mode & SET_ID != 0 {
        return Some(Obstacle::SetId);
    }
    rustix::fs::getxattr(path, "security.capability", &mut [0u8; 0]).is_ok().then_some(Obstacle::Capabilities)
}
