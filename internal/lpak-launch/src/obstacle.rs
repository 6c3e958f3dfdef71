//! What an executable's headers say about whether the shim can serve it.
//!
//! The shim asks before it starts each child, so only a few small pieces of a file are read.

use std::io::{Read, Seek, SeekFrom};
#[cfg(target_os = "linux")]
use std::{
    ffi::OsStr,
    fs::{File, Metadata},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use elf::abi::{DF_1_PIE, DT_FLAGS_1, DT_VERDEF, EI_NIDENT, EM_AARCH64, EM_X86_64, ET_DYN, PT_DYNAMIC, PT_INTERP};
use elf::dynamic::DynamicTable;
use elf::endian::AnyEndian;
use elf::file::{Class, FileHeader, parse_ident};
use elf::section::SectionHeaderTable;
use elf::segment::{ProgramHeader, SegmentTable};
use elf::string_table::StringTable;
use memchr::memmem;

/// As in the kernel.
#[cfg(target_os = "linux")]
const MAX_INTERPRETERS: usize = 5;
const MAX_FIRST_LINE: usize = 255;
#[cfg(target_os = "linux")]
const SET_USER: u32 = 0o4000;
/// Without the group's right to execute, the kernel ignores the bit.
#[cfg(target_os = "linux")]
const SET_GROUP: u32 = 0o2010;
const OWN_PROCESSOR: u16 = if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 };
/// Nearly always holds the program headers and the loader's name too.
const START_SIZE: u64 = 1024;
const MAX_PIECE_SIZE: u64 = 64 << 10;
/// Free Pascal's linker script puts its mark at the end of `.data`.
const DATA_TAIL_SIZE: u64 = 4096;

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
    #[cfg(target_os = "linux")]
    pub fn of_program(program: &Path) -> Option<(Obstacle, PathBuf)> {
        let mut path = program.to_owned();
        for _ in 0..=MAX_INTERPRETERS {
            // Opening a pipe would wait.
            let found = path.metadata().ok().filter(Metadata::is_file)?;
            let executable = File::open(&path).ok().and_then(Executable::new);
            match executable.as_ref().and_then(|executable| interpreter_of(&executable.start)) {
                Some((interpreter, _)) => path = OsStr::from_bytes(interpreter).into(),
                None => {
                    let obstacle =
                        executable.and_then(|own| own.obstacle(OWN_PROCESSOR)).or_else(|| privilege(&path, &found))?;
                    return Some((obstacle, path));
                }
            }
        }
        None
    }

    /// `None` for anything but an ELF file, too.
    pub fn in_headers(file: impl Read + Seek) -> Option<Obstacle> {
        Obstacle::in_headers_for(file, OWN_PROCESSOR)
    }

    /// The same, for the shim of another processor, which is given as ELF's `e_machine`.
    pub fn in_headers_for(mut file: impl Read + Seek, processor: u16) -> Option<Obstacle> {
        file.rewind().ok()?;
        Executable::new(file)?.obstacle(processor)
    }

    /// The loader heeds `LD_PRELOAD` after all if the file `culprit` gives this user nothing new.
    #[cfg(target_os = "linux")]
    pub fn holds_for_this_user(self, culprit: &Path) -> bool {
        let (user, group) = (rustix::process::getuid(), rustix::process::getgid());
        match self {
            Obstacle::SetId => culprit.metadata().is_ok_and(|found| {
                (has_mode(&found, SET_USER) && found.uid() != user.as_raw())
                    || (has_mode(&found, SET_GROUP) && found.gid() != group.as_raw())
            }),
            Obstacle::Capabilities => !user.is_root(),
            _ => true,
        }
    }

    /// Whether the program's loader would try the shim, and fail or complain.
    pub fn upsets_loader(self) -> bool {
        matches!(self, Obstacle::Musl | Obstacle::ThirtyTwoBit)
    }
}

/// The interpreter of a script that starts so, and its one argument, as the kernel reads them.
pub fn interpreter_of(start: &[u8]) -> Option<(&[u8], Option<&[u8]>)> {
    let is_blank = |byte: &u8| b" \t".contains(byte);
    let trim = |text: &[u8]| {
        Some(text.iter().position(|byte| !is_blank(byte))?..text.iter().rposition(|byte| !is_blank(byte))? + 1)
    };
    let line = start[..start.len().min(MAX_FIRST_LINE)].strip_prefix(b"#!")?;
    let line = line.split(|byte| b"\n\0".contains(byte)).next()?;
    let mut words = line[trim(line)?].splitn(2, is_blank);
    Some((words.next()?, words.next().and_then(|rest| rest.get(trim(rest)?))))
}

struct Executable<F> {
    file: F,
    start: Vec<u8>,
}

impl<F: Read + Seek> Executable<F> {
    /// `file` is at its start.
    fn new(mut file: F) -> Option<Executable<F>> {
        let start = read_up_to(&mut file, START_SIZE)?;
        Some(Executable { file, start })
    }

    fn piece(&mut self, offset: u64, size: u64) -> Option<Vec<u8>> {
        let size = size.min(MAX_PIECE_SIZE);
        if let Some(known) = self.start.get(offset as usize..offset.checked_add(size)? as usize) {
            return Some(known.to_vec());
        }
        self.file.seek(SeekFrom::Start(offset)).ok()?;
        read_up_to(&mut self.file, size)
    }

    fn obstacle(mut self, processor: u16) -> Option<Obstacle> {
        if self.start.starts_with(b"\x7fELF\x01") {
            return Some(Obstacle::ThirtyTwoBit);
        }
        let (identity, rest) = self.start.split_at_checked(EI_NIDENT)?;
        let header = FileHeader::parse_tail(parse_ident::<AnyEndian>(identity).ok()?, rest).ok()?;
        if header.e_machine != processor {
            return Some(Obstacle::OtherProcessor);
        }
        let table = self.piece(header.e_phoff, u64::from(header.e_phnum) * u64::from(header.e_phentsize))?;
        let segments = SegmentTable::new(header.endianness, Class::ELF64, &table);
        let segment = |kind: u32| segments.iter().find(|segment| segment.p_type == kind);
        match (segment(PT_INTERP), segment(PT_DYNAMIC)) {
            (Some(loader), _) => {
                let is_musl = memmem::find(&self.piece(loader.p_offset, loader.p_filesz)?, b"ld-musl").is_some();
                if is_musl { Some(Obstacle::Musl) } else { self.language(&header) }
            }
            (None, Some(dynamic)) if header.e_type == ET_DYN => self.without_loader(&header, &dynamic),
            (None, _) => Some(Obstacle::Static),
        }
    }

    /// It is a static program that can be placed anywhere, or is itself a loader. Only glibc's has symbol versions.
    fn without_loader(&mut self, header: &FileHeader<AnyEndian>, dynamic: &ProgramHeader) -> Option<Obstacle> {
        let table = self.piece(dynamic.p_offset, dynamic.p_filesz)?;
        let entries = DynamicTable::new(header.endianness, Class::ELF64, &table);
        let value = |tag: i64| entries.iter().find(|entry| entry.d_tag == tag).map(|entry| entry.d_val());
        if value(DT_FLAGS_1).is_some_and(|flags| flags & DF_1_PIE as u64 != 0) {
            return Some(Obstacle::Static);
        }
        value(DT_VERDEF).is_none().then_some(Obstacle::Musl)
    }

    fn language(&mut self, header: &FileHeader<AnyEndian>) -> Option<Obstacle> {
        let table = self.piece(header.e_shoff, u64::from(header.e_shnum) * u64::from(header.e_shentsize))?;
        let sections = SectionHeaderTable::new(header.endianness, Class::ELF64, &table);
        let names = sections.get(header.e_shstrndx.into()).ok()?;
        let names = self.piece(names.sh_offset, names.sh_size)?;
        let names = StringTable::new(&names);
        let section = |wanted: &[u8]| {
            sections.iter().find(|section| names.get_raw(section.sh_name as usize).is_ok_and(|name| name == wanted))
        };
        if section(b".go.buildinfo").is_some() || section(b".note.go.buildid").is_some() {
            return Some(Obstacle::Go);
        }
        if section(b".fpcdata").is_some() {
            return Some(Obstacle::FreePascal);
        }
        // Some linker scripts put that section at the end of this one.
        let data = section(b".data")?;
        let size = data.sh_size.min(DATA_TAIL_SIZE);
        let tail = self.piece(data.sh_offset.checked_add(data.sh_size - size)?, size)?;
        has_mark_of_free_pascal(&tail).then_some(Obstacle::FreePascal)
    }
}

fn read_up_to(file: &mut impl Read, size: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Such as `FPC 3.2.2 [2022/08/17] for x86_64 - Linux`, which stripping leaves.
fn has_mark_of_free_pascal(data: &[u8]) -> bool {
    memmem::find_iter(data, "64 - Linux").any(|end| memmem::find(&data[end.saturating_sub(64)..end], b"FPC ").is_some())
}

#[cfg(target_os = "linux")]
fn has_mode(found: &Metadata, bits: u32) -> bool {
    found.mode() & bits == bits
}

#[cfg(target_os = "linux")]
fn privilege(path: &Path, found: &Metadata) -> Option<Obstacle> {
    if has_mode(found, SET_USER) || has_mode(found, SET_GROUP) {
        return Some(Obstacle::SetId);
    }
    rustix::fs::getxattr(path, "security.capability", &mut [0u8; 0]).is_ok().then_some(Obstacle::Capabilities)
}
