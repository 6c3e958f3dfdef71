//! Takes back the hooks of functions that the running glibc lacks, so that `dlsym` answers as it would with no shim.
//!
//! Their symbols are made local in the shim's own table, and the loader passes over those. An indirect function could
//! not do this, since it may be called before the shim is relocated. A hook on `dlsym` would compete with overlays'.

use std::ffi::{CStr, c_char};

use elf::abi::{DT_GNU_HASH, DT_NULL, DT_STRTAB, DT_SYMTAB, PF_R, PT_LOAD, STB_LOCAL, STT_FUNC};
use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Sym};
use rustix::mm::{MprotectFlags, mprotect};

use super::machine::page_size;

/// The exported names that glibc 2.31 lacks, from 2.33's to 2.43's.
const LATER_NAMES: [&CStr; 19] = [
    c"stat",
    c"stat64",
    c"lstat",
    c"lstat64",
    c"fstat",
    c"fstat64",
    c"fstatat",
    c"fstatat64",
    c"mknod",
    c"mknodat",
    c"_Fork",
    c"close_range",
    c"closefrom",
    c"execveat",
    c"__isoc23_fwscanf",
    c"__isoc23_vfwscanf",
    c"pidfd_spawn",
    c"pidfd_spawnp",
    c"openat2",
];

std::arch::global_asm!(".hidden __ehdr_start", ".hidden _DYNAMIC");

unsafe extern "C" {
    static __ehdr_start: Elf64_Ehdr;
    /// The first of a list of tags and values.
    static _DYNAMIC: [usize; 2];
}

pub fn withdraw_what_glibc_lacks() {
    // SAFETY: each name is a C string.
    let is_lacking = |name: &&CStr| unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }.is_null();
    let symbols: Vec<_> = LATER_NAMES.into_iter().filter(is_lacking).filter_map(own_symbol).collect();
    let (Some(&first), Some(&last)) = (symbols.iter().min(), symbols.iter().max()) else { return };
    let start = first as usize / page_size() * page_size();
    let end = last as usize + size_of::<Elf64_Sym>();
    if !is_read_only(end - 1) {
        return;
    }
    // SAFETY: the pages are the shim's own and hold no code. They stay readable, and one byte of each symbol changes.
    unsafe {
        if mprotect(start as *mut _, end - start, MprotectFlags::READ | MprotectFlags::WRITE).is_ok() {
            symbols.iter().for_each(|symbol| (**symbol).st_info = STB_LOCAL << 4 | STT_FUNC);
            let _at_worst_still_writable = mprotect(start as *mut _, end - start, MprotectFlags::READ);
        }
    }
}

fn base() -> usize {
    &raw const __ehdr_start as usize
}

/// Some linkers put the symbols in one segment with the code.
fn is_read_only(address: usize) -> bool {
    // SAFETY: the header is mapped, and the list of segments with it.
    let segments: &[Elf64_Phdr] = unsafe {
        std::slice::from_raw_parts((base() + __ehdr_start.e_phoff as usize) as _, __ehdr_start.e_phnum.into())
    };
    let offset = (address - base()) as u64;
    segments.iter().any(|segment| {
        let holds_it = (segment.p_vaddr..segment.p_vaddr + segment.p_memsz).contains(&offset);
        segment.p_type == PT_LOAD && segment.p_flags == PF_R && holds_it
    })
}

fn own_table(wanted: i64) -> Option<usize> {
    // SAFETY: nothing past the entry that ends the list is read.
    let entries = (0..).map(|at| unsafe { *(&raw const _DYNAMIC).add(at) });
    let [_, value] = entries.take_while(|[tag, _]| *tag as i64 != DT_NULL).find(|[tag, _]| *tag as i64 == wanted)?;
    // glibc makes the offset an address, unless the list is read-only.
    Some(if value < base() { base() + value } else { value })
}

/// Looks in the GNU hash table, as the loader does.
fn own_symbol(name: &CStr) -> Option<*mut Elf64_Sym> {
    let (symbols, names) = (own_table(DT_SYMTAB)? as *mut Elf64_Sym, own_table(DT_STRTAB)? as *const c_char);
    let header = own_table(DT_GNU_HASH)? as *const [u32; 4];
    // SAFETY: the linker made these tables. After the header come a filter of 64-bit words, the buckets and the chains.
    unsafe {
        let [bucket_count, first_hashed, filter_size, _] = (*header).map(|word| word as usize);
        let buckets = header.add(1).cast::<u32>().add(2 * filter_size);
        let mut at = *buckets.add(elf::hash::gnu_hash(name.to_bytes()) as usize % bucket_count) as usize;
        while CStr::from_ptr(names.add((*symbols.add(at)).st_name as usize)) != name {
            let is_last = *buckets.add(bucket_count + at.checked_sub(first_hashed)?) & 1 == 1;
            if is_last {
                return None;
            }
            at += 1;
        }
        Some(symbols.add(at))
    }
}
