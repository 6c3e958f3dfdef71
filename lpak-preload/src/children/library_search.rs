//! Where the loader would find a library, and the libraries that it needs, if it could see the tree.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;

use elf::abi::{DT_NEEDED, DT_NULL, DT_RPATH, DT_RUNPATH, DT_STRTAB};
use lpak_reader::unstable::trace::Operation;
use lpak_reader::unstable::tree::Hit;
use lpak_reader::unstable::view::{Place, What};

use super::loadable::{past_mods, with_packed};
use crate::base::errno::of_reader;
use crate::base::{bypass, environment, kernel};
use crate::paths::answer::{Answer, on_disk};
use crate::routing::{Request, Resolved};
use crate::stand_ins::mirror::unmirrored;

/// The start of glibc's `struct link_map`, as `<link.h>` has it.
#[repr(C)]
pub struct LinkMap {
    address: usize,
    pub name: *mut c_char,
    dynamic: *const [i64; 2],
}

/// What a library's dynamic section says of other libraries.
#[derive(Default)]
pub struct Needs {
    pub names: Vec<Vec<u8>>,
    rpath: Vec<u8>,
    runpath: Option<Vec<u8>>,
    origin: Vec<u8>,
    /// Whether the loader takes `$ORIGIN` to be in a mirror, which is gone.
    pub has_lost_origin: bool,
}

/// A place to look for a library.
pub struct Candidate {
    pub path: Vec<u8>,
    /// Whether it is spelled from `$ORIGIN`, and so moves with the library that asks.
    pub follows_origin: bool,
}

/// A library that exists.
pub struct Found {
    /// Absolute, with its links resolved, if it is under a root.
    pub path: Vec<u8>,
    /// Where the kernel finds it. `None` if it is packed.
    pub on_disk: Option<Vec<u8>>,
    pub is_under_root: bool,
}

impl Found {
    pub fn at(path: &[u8]) -> Option<Found> {
        let mut resolved = None;
        let logic = |place: &Place<'_>| {
            resolved = place.name.map(|_| kernel::as_bytes(place.path).to_vec());
            past_mods(place, |place| match &place.what {
                What::Packed(_) => Ok(Answer::Done(())),
                _ => on_disk(place),
            })
        };
        let on_disk =
            match Request::new(Operation::Stat, kernel::c_string(path).as_c_str().into()).resolve(logic).ok()? {
                Resolved::Ours(()) => None,
                Resolved::Real(_, real) => Some(real.into_bytes()),
            };
        let is_under_root = resolved.is_some();
        let path = resolved.unwrap_or_else(|| path.to_vec());
        let on_disk = on_disk.map(|real| if real.starts_with(b"/") { real } else { path.clone() });
        Some(Found { path, on_disk, is_under_root })
    }

    /// Whether the loader would not find it by itself.
    pub fn is_in_tree(&self) -> bool {
        self.on_disk.as_ref() != Some(&self.path)
    }

    /// Reads the file that will be loaded. The hooks could give a mod's, which must not say what else is.
    pub fn needs(&self, origin: &[u8]) -> Option<Needs> {
        let open_packed = |place: &Place<'_>, hit: &Hit<'_>| place.view.sources().open(hit).map_err(of_reader);
        match &self.on_disk {
            Some(path) => bypass::during(|| Needs::read(std::fs::File::open(OsStr::from_bytes(path)).ok()?, origin)),
            None => Needs::read(with_packed(&self.path, open_packed).ok()?, origin),
        }
    }
}

impl Needs {
    fn read(stream: impl Read + Seek, origin: &[u8]) -> Option<Needs> {
        let mut file = elf::ElfStream::<elf::endian::NativeEndian, _>::open_stream(stream).ok()?;
        let dynamic = file.section_headers().iter().find(|section| section.sh_type == elf::abi::SHT_DYNAMIC)?;
        let names = *file.section_headers().get(dynamic.sh_link as usize)?;
        let entries: Vec<_> = file.dynamic().ok()??.iter().collect();
        let names = file.section_data_as_strtab(&names).ok()?;
        let texts = entries.iter().filter_map(|entry| Some((entry.d_tag, names.get_raw(entry.d_val() as usize).ok()?)));
        Some(Needs::of(texts, origin))
    }

    fn of<'a>(entries: impl Iterator<Item = (i64, &'a [u8])>, origin: &[u8]) -> Needs {
        let mut needs = Needs { origin: origin.to_vec(), ..Needs::default() };
        for (tag, text) in entries {
            match tag {
                DT_NEEDED => needs.names.push(text.to_vec()),
                DT_RPATH => needs.rpath = text.to_vec(),
                DT_RUNPATH => needs.runpath = Some(text.to_vec()),
                _ => {}
            }
        }
        needs
    }

    /// The search path of the program or library that holds `code`. The loader's own copy of it will not do, because
    /// the loader drops the folders that are not on disk.
    pub fn of_caller(code: usize) -> Option<Needs> {
        const GIVE_LINK_MAP: c_int = 2;
        // SAFETY: the link map of running code stays, with its name and its dynamic section, which ends in `DT_NULL`.
        // The loader knows the origin of a library with an absolute name, and no origin is longer than a path.
        unsafe {
            let mut map: *mut c_void = std::ptr::null_mut();
            libc::dladdr1(code as *const c_void, &mut std::mem::zeroed(), &mut map, GIVE_LINK_MAP);
            let map = map.cast::<LinkMap>().as_ref().filter(|map| !map.dynamic.is_null())?;
            let entries = (0..).map(|at| *map.dynamic.add(at)).take_while(|[tag, _]| *tag != DT_NULL);
            let [_, strings] = entries.clone().find(|[tag, _]| *tag == DT_STRTAB)?;
            // The loader makes the address absolute unless the section is read-only.
            let strings = if (strings as usize) < map.address { strings + map.address as i64 } else { strings };
            let lists = entries.filter(|[tag, _]| matches!(*tag, DT_RPATH | DT_RUNPATH));
            let texts = lists.map(|[tag, at]| (tag, CStr::from_ptr((strings + at) as *const c_char).to_bytes()));
            let path = match CStr::from_ptr(map.name).to_bytes() {
                [] => crate::paths::walk::link_target(b"/proc/self/exe").ok()?,
                name => name.to_vec(),
            };
            let mut origin = vec![0u8; 2 * libc::PATH_MAX as usize];
            if map.name.read() == b'/' as c_char {
                libc::dlinfo(
                    std::ptr::from_ref(map).cast_mut().cast(),
                    libc::RTLD_DI_ORIGIN,
                    origin.as_mut_ptr().cast(),
                );
            }
            Some(Needs { has_lost_origin: unmirrored(&origin).is_some(), ..Needs::of(texts, kernel::parent(&path)) })
        }
    }

    fn expand(&self, path: &[u8]) -> Candidate {
        let rest = path.strip_prefix(b"$ORIGIN").or_else(|| path.strip_prefix(b"${ORIGIN}"));
        let path = rest.map_or_else(|| path.to_vec(), |rest| [&self.origin, rest].concat());
        Candidate { path, follows_origin: rest.is_some() }
    }

    /// The first place that has `name`, in the order that ld.so(8) gives, short of the system's folders.
    pub fn find(&self, name: &[u8]) -> Option<(Candidate, Found)> {
        let exists = |place: Candidate| Found::at(&place.path).map(|found| (place, found));
        if name.contains(&b'/') {
            return exists(self.expand(name));
        }
        let variable = environment::variable(b"LD_LIBRARY_PATH").unwrap_or_default();
        let lists = self.runpath.as_ref().map_or([&self.rpath, &variable], |runpath| [&variable, runpath]);
        let folders =
            lists.iter().flat_map(|list| list.split(|byte| *byte == b':')).filter(|folder| !folder.is_empty());
        folders.map(|folder| self.expand(&[folder, b"/", name].concat())).find_map(exists)
    }
}
