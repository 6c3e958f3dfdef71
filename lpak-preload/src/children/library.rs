//! `dlopen` of a library that is packed, or needs one that is.
//!
//! The loader gets a mirror: a private folder of links, laid out as the libraries are in the tree. So one `dlopen`
//! loads them all, and `$ORIGIN` works. Afterwards each is given its own name, and the mirror is removed.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Weak};

use lpak_files::ForkSafeLock;

use super::library_search::{Found, LinkMap, Needs};
use super::loadable::with_packed;
use super::program::path_from_child;
use crate::base::errno::{Result, contained};
use crate::base::slot::Latest;
use crate::base::{bypass, kernel};
use crate::files::copy;
use crate::stand_ins::mirror::{self, unmirrored};
use crate::start;

const MAX_DEPTH: usize = 32;

/// The copies that are being loaded. Two threads must give the loader the same file, or it loads the library twice.
static COPIES: Latest<Vec<(Vec<u8>, Weak<OwnedFd>)>> = Latest::new();
static CHANGING_COPIES: ForkSafeLock = ForkSafeLock::new();

struct Library {
    found: Found,
    /// Its place in the mirror.
    place: Vec<u8>,
    /// The loader would look for it outside the mirror, so it is loaded beforehand, and then found by its soname.
    is_loaded_first: bool,
}

/// A library, after each that it needs from the tree or from beside itself.
pub struct Plan(Vec<Library>);

/// `path` without `.` and `..`, if it is absolute and stays below `/`.
fn tidied(path: &[u8]) -> Option<Vec<u8>> {
    Some([b"/", &*lpak_format::name::resolve(path.strip_prefix(b"/")?).ok()?].concat())
}

impl Plan {
    /// `None` if the loader needs no help. `caller` is an address in the code that called `dlopen`.
    pub fn of(name: &[u8], caller: usize) -> Option<Plan> {
        start::setup_for(name).filter(|_| !name.is_empty())?;
        let make = || {
            let is_plain_path = name.contains(&b'/') && !name.starts_with(b"$");
            let search = if is_plain_path { Needs::default() } else { Needs::of_caller(caller)? };
            let (_, found) = search.find(name)?;
            let (mut plan, place) = (Plan(Vec::new()), found.is_under_root.then(|| found.path.clone())?);
            plan.add(Library { found, place, is_loaded_first: false }, &mut Vec::new());
            (search.has_lost_origin || plan.0.iter().any(|library| library.found.is_in_tree())).then_some(plan)
        };
        contained(|| Ok(make())).ok()?
    }

    fn add(&mut self, library: Library, above: &mut Vec<Vec<u8>>) {
        if above.len() == MAX_DEPTH
            || above.contains(&library.place)
            || self.0.iter().any(|old| old.place == library.place)
        {
            return;
        }
        above.push(library.place.clone());
        let needs = library.found.needs(kernel::parent(&library.place)).unwrap_or_default();
        for (candidate, found) in needs.names.iter().filter_map(|name| needs.find(name)) {
            let is_loaded_first = !candidate.follows_origin;
            let place = tidied(if is_loaded_first { &found.path } else { &candidate.path });
            if let Some(place) = place.filter(|_| candidate.follows_origin || found.is_in_tree()) {
                self.add(Library { found, place, is_loaded_first }, above);
            }
        }
        above.pop();
        self.0.push(library);
    }

    /// On failure, `dlerror` says why.
    ///
    /// # Safety
    /// As for `dlopen`.
    pub unsafe fn load(self, name: &CStr, flags: c_int) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(wanted) = self.0.last() else { return dlopen(name, flags) };
            let if_loaded = || {
                let names = [name, &kernel::c_string(&wanted.found.path)].map(CStr::to_owned);
                let mut names = names.iter().skip(name.to_bytes().contains(&b'/').into());
                names.find_map(|name| Some(dlopen(name, flags | libc::RTLD_NOLOAD)).filter(|handle| !handle.is_null()))
            };
            let loaded = if_loaded();
            if loaded.is_some() || flags & libc::RTLD_NOLOAD != 0 {
                return loaded.unwrap_or_default();
            }
            let mirror = match contained(|| Mirror::of(&self.0)) {
                Ok(mirror) => mirror,
                Err(cause) => {
                    kernel::complain(format_args!("cannot load {}: {cause}", wanted.found.path.escape_ascii()));
                    return dlopen(name, flags);
                }
            };
            // Another thread may have loaded it meanwhile, from a copy that is gone.
            if_loaded().unwrap_or_else(|| {
                for needed in self.0.iter().filter(|library| library.is_loaded_first) {
                    if dlopen(&kernel::c_string(&needed.found.path), libc::RTLD_LAZY | libc::RTLD_NOLOAD).is_null() {
                        mirror.load(needed, libc::RTLD_LAZY | flags & libc::RTLD_GLOBAL);
                    }
                }
                mirror.load(wanted, flags)
            })
        }
    }
}

unsafe fn dlopen(path: &CStr, flags: c_int) -> *mut c_void {
    next_function!(fn real = dlopen(path: *const c_char, flags: c_int) -> *mut c_void);
    // SAFETY: the caller keeps its contract.
    unsafe { real(path.as_ptr(), flags) }
}

fn shared_copy(path: &[u8]) -> Result<Arc<OwnedFd>> {
    let new = with_packed(path, copy::of_hit)?;
    let _lock = CHANGING_COPIES.lock();
    let mut copies = COPIES.read().map(|copies| copies.clone()).unwrap_or_default();
    copies.retain(|(_, copy)| copy.strong_count() > 0);
    let old = copies.iter().filter(|(other, _)| other == path).find_map(|(_, copy)| copy.upgrade());
    let copy = old.unwrap_or_else(|| Arc::new(new));
    copies.push((path.to_vec(), Arc::downgrade(&copy)));
    COPIES.replace(copies);
    Ok(copy)
}

struct Mirror<'a> {
    folder: Vec<u8>,
    libraries: &'a [Library],
    copies: Vec<Arc<OwnedFd>>,
}

impl Mirror<'_> {
    fn of(libraries: &[Library]) -> Result<Mirror<'_>> {
        let mut mirror = Mirror { folder: kernel::scratch_folder(mirror::PREFIX)?, libraries, copies: Vec::new() };
        for library in libraries {
            let target = match &library.found.on_disk {
                Some(path) => kernel::c_string(path),
                None => path_from_child(mirror.copies.push_mut(shared_copy(&library.found.path)?)),
            };
            let link = mirror.path_of(library);
            kernel::make_folders(kernel::parent(link.as_bytes()), mirror.folder.len(), 0o700)?;
            rustix::fs::symlink(target, link)?;
        }
        Ok(mirror)
    }

    fn path_of(&self, library: &Library) -> CString {
        kernel::c_string(&[&self.folder[..], &library.place].concat())
    }

    /// Under its own name, `dladdr` reports a library rightly, and a second `dlopen` finds it.
    unsafe fn load(&self, wanted: &Library, flags: c_int) -> *mut c_void {
        // SAFETY: a handle is the library's `link_map`, whose name glibc frees. The old name is left, since a
        // constructor may have kept it.
        unsafe {
            let handle = dlopen(&self.path_of(wanted), flags);
            for library in self.libraries.iter().filter(|_| !handle.is_null()) {
                let loaded = dlopen(&self.path_of(library), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
                let Some(map) = loaded.cast::<LinkMap>().as_mut() else { continue };
                if unmirrored(CStr::from_ptr(map.name).to_bytes()).is_some()
                    && let Some(name) =
                        std::ptr::NonNull::new(libc::strdup(kernel::c_string(&library.found.path).as_ptr()))
                {
                    map.name = name.as_ptr();
                }
                libc::dlclose(loaded);
            }
            handle
        }
    }
}

impl Drop for Mirror<'_> {
    fn drop(&mut self) {
        // What stays is a few links in a temporary folder.
        let _ = bypass::during(|| std::fs::remove_dir_all(OsStr::from_bytes(&self.folder)));
    }
}
