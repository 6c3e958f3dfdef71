//! `dlopen` of a packed library.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use elf::abi::{DT_NEEDED, DT_RPATH, DT_RUNPATH, SHT_DYNAMIC};
use elf::endian::NativeEndian;

use super::environment;
use crate::base::errno::{Result, contained, of_reader};
use crate::base::kernel;
use crate::files::copy;
use crate::hooks::loader::dlopen::NEXT;
use crate::view::route::{Answer, Operation, Request, Resolved};
use crate::view::spot::{Spot, What};
use crate::view::start;

const MAX_DEPTH: usize = 32;

/// The start of glibc's `struct link_map`, as `<link.h>` has it.
#[repr(C)]
struct LinkMap {
    address: usize,
    name: *mut c_char,
}

struct Packed {
    copy: OwnedFd,
    /// Each library that it needs, as the paths where the loader would look if it could see the tree.
    needs: Vec<Vec<CString>>,
}

fn in_folders(folders: &[u8], name: &[u8]) -> impl Iterator<Item = CString> {
    folders
        .split(|byte| *byte == b':')
        .filter(|folder| !folder.is_empty())
        .map(move |folder| kernel::c_string(&[folder, b"/", name].concat()))
}

fn search_path() -> Vec<u8> {
    environment::variable(b"LD_LIBRARY_PATH").unwrap_or_default()
}

fn needs(library: &[u8], origin: &[u8]) -> Option<Vec<Vec<CString>>> {
    let file = elf::ElfBytes::<NativeEndian>::minimal_parse(library).ok()?;
    let sections = file.section_headers()?;
    let names_at = sections.iter().find(|section| section.sh_type == SHT_DYNAMIC)?.sh_link;
    let names = file.section_data_as_strtab(&sections.get(names_at as usize).ok()?).ok()?;
    let entries = file.dynamic().ok()??;
    let values = |tag: i64| {
        entries
            .iter()
            .filter(move |entry| entry.d_tag == tag)
            .filter_map(|entry| names.get_raw(entry.d_val() as usize).ok())
    };
    let own_folders = values(DT_RUNPATH).chain(values(DT_RPATH)).flat_map(|list| list.split(|byte| *byte == b':'));
    let expand = |folder: &[u8]| {
        let rest = folder.strip_prefix(b"$ORIGIN").or_else(|| folder.strip_prefix(b"${ORIGIN}"));
        rest.map_or_else(|| folder.to_vec(), |rest| [origin, rest].concat())
    };
    let own_folders: Vec<Vec<u8>> = own_folders.map(expand).collect();
    let places = |name: &[u8]| {
        let own = own_folders.iter().map(|folder| kernel::c_string(&[folder, &b"/"[..], name].concat()));
        in_folders(&search_path(), name).chain(own).collect()
    };
    Some(values(DT_NEEDED).map(places).collect())
}

/// The path under which the tree has a library, if the real `dlopen` would not find it.
fn in_tree(path: &CStr) -> Result<Option<CString>> {
    let logic = |spot: &Spot<'_>| {
        if let What::Packed(_) = spot.what { Ok(Answer::Done(kernel::c_string(spot.path))) } else { spot.on_disk() }
    };
    Ok(match Request::new(Operation::Stat, path.into()).resolve(logic)? {
        Resolved::Ours(path) => Some(path),
        Resolved::Real(_, real) => Some(real).filter(|real| real.as_c_str() != path),
    })
}

/// The first of `places` that exists, if that is in the tree.
fn first_in_tree(places: impl IntoIterator<Item = CString>) -> Option<CString> {
    places.into_iter().find_map(|place| in_tree(&place).ok())?
}

pub fn find(name: &CStr) -> Option<CString> {
    start::setup_for(name.to_bytes()).filter(|_| !name.is_empty())?;
    let search = || match name.to_bytes() {
        [b'$', ..] => {
            let rest =
                name.to_bytes().strip_prefix(b"$ORIGIN").or_else(|| name.to_bytes().strip_prefix(b"${ORIGIN}"))?;
            first_in_tree([kernel::c_string(
                &[kernel::parent(&kernel::read_link(b"/proc/self/exe").ok()?), rest].concat(),
            )])
        }
        path if path.contains(&b'/') => first_in_tree([name.to_owned()]),
        bare => first_in_tree(in_folders(&search_path(), bare)),
    };
    contained(|| Ok(search())).ok()?
}

/// Loads what [`find`] found. On failure, `dlerror` says why.
///
/// # Safety
/// As for `dlopen`.
pub unsafe fn load(path: &CStr, flags: c_int, depth: usize) -> *mut c_void {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let prepare = |spot: &Spot<'_>| {
        let What::Packed(hit) = &spot.what else { return spot.on_disk() };
        let needs = needs(&spot.view.tree.read(hit).map_err(of_reader)?, kernel::parent(spot.path)).unwrap_or_default();
        Ok(Answer::Done(Packed { copy: copy::of_hit(spot, hit)?, needs }))
    };
    // SAFETY: the symbol is `dlopen`, and a handle from it is the library's `link_map`, whose name glibc frees.
    unsafe {
        let dlopen = std::mem::transmute::<usize, unsafe extern "C-unwind" fn(*const c_char, c_int) -> *mut c_void>(
            NEXT.address(),
        );
        let loaded = dlopen(path.as_ptr(), flags | libc::RTLD_NOLOAD);
        if !loaded.is_null() || flags & libc::RTLD_NOLOAD != 0 {
            return loaded;
        }
        let Ok(Resolved::Ours(Packed { copy, needs })) = Request::new(Operation::Open, path.into()).resolve(prepare)
        else {
            return dlopen(path.as_ptr(), flags);
        };
        // The loader then finds these by their sonames. They stay loaded.
        for needed in needs.into_iter().filter(|_| depth < MAX_DEPTH).filter_map(first_in_tree) {
            load(&needed, libc::RTLD_LAZY | flags & libc::RTLD_GLOBAL, depth + 1);
        }
        // The loader takes two equal paths for one library, so each load spells the descriptor's path differently.
        let count = COUNT.fetch_add(1, Relaxed);
        let unique: String =
            (0..count.max(1).ilog2() + 1).map(|bit| if count >> bit & 1 == 1 { "./" } else { "/" }).collect();
        let handle =
            dlopen(kernel::c_string(format!("/proc/self/fd/{unique}{}", copy.as_raw_fd()).as_bytes()).as_ptr(), flags);
        // Under its own name, `dladdr` and debuggers report it rightly, and a second `dlopen` finds it.
        if let Some(map) = handle.cast::<LinkMap>().as_mut()
            && let Some(name) = std::ptr::NonNull::new(libc::strdup(path.as_ptr()))
        {
            map.name = name.as_ptr();
        }
        handle
    }
}
