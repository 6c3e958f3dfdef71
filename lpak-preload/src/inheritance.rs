//! What a child needs in its environment to see the same tree.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lpak_launch::{HELD_VARIABLE, Launch, TREE_VARIABLE, entry_for_any_loader, preload_spelling, shim_behind_entry};
use lpak_reader::unstable::trace::trace_path;

use crate::base::bypass;
use crate::base::environment::{Strings, current, entry, remove_variable, set_variable, strings, value_in, variable};
use crate::base::kernel::{as_bytes, as_path};

const PRELOAD: &[u8] = b"LD_PRELOAD";

fn libraries(preload: &[u8]) -> impl Iterator<Item = &[u8]> {
    preload.split(|byte| b" :".contains(byte)).filter(|library| !library.is_empty())
}

pub struct OwnLibrary {
    /// As the loader was given it.
    path: Vec<u8>,
    /// Where `path` leads, if that is an entry for any loader.
    behind_entry: Option<Vec<u8>>,
    /// Rather than linked.
    pub is_preloaded: bool,
    /// A second copy of the shim leaves everything to the first.
    pub is_first: bool,
}

impl OwnLibrary {
    pub fn find() -> OwnLibrary {
        // SAFETY: `dladdr` fills the struct, whose strings live as long as the library that they describe.
        let (own, first) = unsafe {
            let describe = |address: *const libc::c_void| {
                let mut info: libc::Dl_info = std::mem::zeroed();
                (libc::dladdr(address, &mut info) != 0)
                    .then(|| (info.dli_fbase, CStr::from_ptr(info.dli_fname).to_bytes()))
            };
            (describe(current as *const _), describe(libc::dlsym(libc::RTLD_DEFAULT, c"lpak_preload_present".as_ptr())))
        };
        let (loaded, preload) = (own.map_or(&[][..], |(_, path)| path), variable(PRELOAD).unwrap_or_default());
        let for_any_loader =
            libraries(&preload).find_map(|entry| Some((entry, shim_behind_entry(as_path(entry), as_path(loaded))?)));
        let (path, behind_entry) = match for_any_loader {
            Some((entry, shim)) => (entry.to_vec(), Some(as_bytes(&shim).to_vec())),
            None => (loaded.to_vec(), None),
        };
        let file_name = |path: &[u8]| Path::new(OsStr::from_bytes(path)).file_name().map(OsStr::to_owned);
        let is_preloaded = libraries(&preload).any(|library| file_name(library) == file_name(&path));
        OwnLibrary { path, behind_entry, is_preloaded, is_first: first.is_none() || first == own }
    }

    /// A path that works from any directory and in any child.
    fn lasting_path(&self) -> Vec<u8> {
        let given = Path::new(OsStr::from_bytes(self.behind_entry.as_ref().unwrap_or(&self.path)));
        let lasting = std::path::absolute(given).and_then(|real| preload_spelling(&real));
        lasting.map_or_else(|_| self.path.clone(), |lasting| lasting.as_os_str().as_bytes().to_vec())
    }

    /// Takes itself and its tree out of the environment, so that no child has either.
    pub fn withdraw(&self) {
        let preload = variable(PRELOAD).unwrap_or_default();
        match Vec::from_iter(libraries(&preload).filter(|entry| *entry != self.path)).join(&b':') {
            others if others.is_empty() => remove_variable(PRELOAD),
            others => set_variable(PRELOAD, &others),
        }
        [TREE_VARIABLE, HELD_VARIABLE].iter().for_each(|name| remove_variable(name.as_bytes()));
    }
}

pub struct Inheritance {
    library: Vec<u8>,
    /// The tree first, then any others of lpak's.
    variables: Vec<(&'static [u8], Vec<u8>)>,
}

/// What will read a child's `LD_PRELOAD`.
#[derive(Clone, Copy)]
pub enum Loader {
    /// That of 64-bit glibc, or none.
    Ours,
    /// One that cannot load the shim.
    Other,
}

/// An environment to pass to a child.
pub struct Environment {
    pointers: Vec<*const c_char>,
    _added: Vec<CString>,
}

impl Environment {
    pub fn as_ptr(&self) -> Strings {
        self.pointers.as_ptr()
    }
}

impl Inheritance {
    /// Puts the tree in this process's own environment, where children of a static program find it too.
    pub fn announce(launch: &Launch, own: &OwnLibrary) -> Inheritance {
        let library = own.lasting_path();
        let preload = variable(PRELOAD).unwrap_or_default();
        if !preload.is_empty() && library != own.path {
            let respelled = libraries(&preload).map(|entry| if entry == own.path { &library } else { entry });
            set_variable(PRELOAD, &Vec::from_iter(respelled).join(&b':'));
        }
        let mut variables = vec![(TREE_VARIABLE.as_bytes(), launch.encode().as_bytes().to_vec())];
        variables.extend(trace_path().map(|path| (&b"LPAK_TRACE"[..], path.as_os_str().as_bytes().to_vec())));
        for name in [&b"LPAK_FD"[..], HELD_VARIABLE.as_bytes()] {
            variables.extend(variable(name).map(|value| (name, value)));
        }
        for (name, value) in variables.iter().filter(|(name, value)| variable(name).as_ref() != Some(value)) {
            set_variable(name, value);
        }
        Inheritance { library, variables }
    }

    /// The variables to set so that a child with `given` sees the tree.
    fn lacking<'a>(
        &self,
        given: impl Iterator<Item = &'a CStr> + Clone,
        loader: Loader,
    ) -> Vec<(&'static [u8], Vec<u8>)> {
        let value = |name: &[u8]| given.clone().filter_map(|entry| value_in(entry, name)).last();
        let has_tree = value(TREE_VARIABLE.as_bytes()).is_some();
        let mut lacking: Vec<_> =
            self.variables.iter().filter(|(name, _)| !has_tree && value(name).is_none()).cloned().collect();
        let preload = value(PRELOAD).unwrap_or_default();
        lacking.extend(self.preload_for(loader, preload).map(|preload| (PRELOAD, preload)));
        lacking
    }

    /// `None` if `given` will do as it is.
    fn preload_for(&self, loader: Loader, given: &[u8]) -> Option<Vec<u8>> {
        let mut entries: Vec<&[u8]> = libraries(given).collect();
        let has_shim = entries.contains(&&self.library[..]);
        if !has_shim {
            entries.push(&self.library);
        }
        match loader {
            Loader::Ours => (!has_shim).then(|| entries.join(&b':')),
            Loader::Other => {
                // With no such entry the shim is left out, so that the child at least starts.
                let in_its_place = bypass::during(|| entry_for_any_loader(as_path(&self.library)));
                let respell =
                    |entry| if entry == self.library { in_its_place.as_deref().map(as_bytes) } else { Some(entry) };
                Some(entries.into_iter().filter_map(respell).collect::<Vec<_>>().join(&b':'))
            }
        }
    }

    /// `None` if `given` will do as it is.
    ///
    /// # Safety
    /// As for [`strings`].
    pub unsafe fn complete(&self, given: Strings, loader: Loader) -> Option<Environment> {
        // SAFETY: the caller's promise.
        let given = unsafe { strings(given) };
        let lacking = Some(self.lacking(given.clone(), loader)).filter(|lacking| !lacking.is_empty())?;
        let added: Vec<CString> = lacking.iter().map(|(name, value)| entry(name, value)).collect();
        let kept =
            given.filter(|entry| lacking.iter().all(|(name, _)| value_in(entry, name).is_none())).map(CStr::as_ptr);
        let pointers = kept.chain(added.iter().map(|entry| entry.as_ptr())).chain([std::ptr::null()]).collect();
        Some(Environment { pointers, _added: added })
    }

    /// For `system` and `popen`, which pass on the process's own environment.
    pub fn restore(&self) {
        // SAFETY: the environment is such an array.
        self.lacking(unsafe { strings(current()) }, Loader::Ours)
            .iter()
            .for_each(|(name, value)| set_variable(name, value));
    }
}
