//! A bundled program runs from a file of another name, or from memory. It is told its own name all the same.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use elf::ElfStream;
use elf::abi::DT_NEEDED;
use elf::endian::NativeEndian;
use lpak_files::Stamp;
use lpak_format::program::{Marks, START_SIZE};
use lpak_launch::{Launch, PROGRAM_IN_MEMORY};
use lpak_reader::unstable::process::{index_beside_program, own_file, own_program};
use lpak_reader::unstable::view::{Program, canonical};

use crate::base::kernel::{self, as_bytes};

const OWN_FILE: &str = "/proc/self/exe";

pub struct BundledProgram {
    path: Vec<u8>,
    /// What `/proc` says of it in place of `path`.
    real_names: Vec<Vec<u8>>,
    /// The folder's index, and the version of it that this process has mounted.
    index: Option<(PathBuf, u64)>,
}

impl BundledProgram {
    /// If this process is the program, and not one of its children, it takes the program's name too.
    pub fn adopt(program: &Program, index: Option<(PathBuf, u64)>) -> BundledProgram {
        let in_memory = format!("/memfd:{PROGRAM_IN_MEMORY}").into_bytes();
        let real_name = if program.is_packed { in_memory } else { as_bytes(&program.stored()).to_vec() };
        let mut bundled = BundledProgram { path: as_bytes(&program.path).to_vec(), real_names: vec![real_name], index };
        let own = own_program();
        let own = own.read_link().unwrap_or(own);
        if bundled.path_for(as_bytes(&own)).is_some() {
            take_name(program);
            // It is the loader's, if that had to be started by hand.
            bundled.real_names.extend(kernel::read_link(OWN_FILE.as_bytes()));
        }
        bundled
    }

    pub fn is_at(&self, path: &Path) -> bool {
        as_bytes(path) == self.path
    }

    /// Whether the folder has been updated since this process's game started.
    pub fn is_outdated(&self) -> bool {
        self.index.as_ref().is_some_and(|(path, id)| path.metadata().is_ok_and(|now| Stamp::of(&now).digest() != *id))
    }

    /// What a link in `/proc` is to say, if its `target` is the program.
    pub fn path_for(&self, target: &[u8]) -> Option<Vec<u8>> {
        let target = target.strip_suffix(b" (deleted)").unwrap_or(target);
        self.real_names.iter().any(|name| name == target).then(|| self.path.clone())
    }
}

fn take_name(program: &Program) {
    let name = kernel::c_path(Path::new(program.path.file_name().unwrap_or_default()));
    let _only_shown_in_lists = rustix::thread::set_name(&name);
    // SAFETY: the kernel leaves this string on the stack, which is writable, and it only gets shorter.
    unsafe {
        let started_as = libc::getauxval(libc::AT_EXECFN) as *mut c_char;
        if !started_as.is_null() && CStr::from_ptr(started_as).to_bytes() == as_bytes(&program.stored()) {
            started_as.add(as_bytes(&program.path).len()).write(0);
        }
    }
}

/// Whether this process is a bundle's launcher, which sets up a tree and a shim of its own.
pub fn is_launcher() -> bool {
    let mut start = [0; START_SIZE as usize];
    File::open(own_program()).and_then(|mut file| file.read_exact(&mut start)).is_ok() && Marks::of(&start).is_launcher
}

/// Whether a bundled game has started this process, which was installed with assets of its own.
pub fn is_another_game(parents: &Launch) -> bool {
    let own_index = || own_file().or_else(index_beside_program).map(|index| canonical(&index));
    parents.program.is_some() && own_index().is_some_and(|own| Some(own) != parents.index.as_deref().map(canonical))
}

/// Whether the program would have the shim even if nothing preloaded it.
pub fn is_shim_linked() -> bool {
    let look = || {
        let mut file = ElfStream::<NativeEndian, _>::open_stream(File::open(OWN_FILE).ok()?).ok()?;
        let needed = Vec::from_iter(file.dynamic().ok()??.iter().filter(|entry| entry.d_tag == DT_NEEDED));
        let (_, names) = file.dynamic_symbol_table().ok()??;
        Some(
            needed.iter().any(|entry| names.get(entry.d_val() as usize).is_ok_and(|name| name == "liblpak_preload.so")),
        )
    };
    look().unwrap_or(false)
}
