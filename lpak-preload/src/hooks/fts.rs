//! The `fts` family, for walks that can meet the tree. It never changes directory: `fts_accpath` is the whole path.

use std::mem::offset_of;
use std::ptr::null_mut;

use rustix::fs::{FileType, Stat};

use super::ftw::status_of;
use super::prelude::*;
use super::readdir;
use super::scan::Compare;
use crate::base::environment::{Strings, strings};
use crate::files::identity::no_status;
use crate::paths::base_folder;
use crate::routing::walk_may_meet_tree;

const FOLLOW_ROOTS: c_int = 1;
const LOGICAL: c_int = 2;
const NO_CHDIR: c_int = 4;
const NO_STAT: c_int = 8;
const SEE_DOTS: c_int = 0x20;
const ONE_DEVICE: c_int = 0x40;
const NAMES_ONLY: c_int = 0x100;
/// Among the options, it tells our walks from glibc's.
const OURS: c_int = 1 << 30;

const FOLDER: u16 = 1;
const CYCLE: u16 = 2;
const OTHER: u16 = 3;
const UNREADABLE_FOLDER: u16 = 4;
const DOT: u16 = 5;
const FOLDER_DONE: u16 = 6;
const FILE: u16 = 8;
const BEFORE_FIRST: u16 = 9;
const NO_STATUS: u16 = 10;
const STATUS_NOT_ASKED: u16 = 11;
const LINK: u16 = 12;
const DANGLING_LINK: u16 = 13;

const AGAIN: u16 = 1;
const FOLLOW: u16 = 2;
const NO_INSTRUCTION: u16 = 3;
const SKIP: u16 = 4;

/// `FTS` in `<fts.h>`.
#[repr(C)]
pub struct Walk {
    current: *mut Entry,
    children: *mut Entry,
    unused_array: usize,
    device: u64,
    unused: [c_int; 6],
    compare: Compare,
    options: c_int,
}

/// `FTSENT` in `<fts.h>`. Its name, path and status follow it in the same block.
#[repr(C)]
pub struct Entry {
    cycle: *mut Entry,
    parent: *mut Entry,
    next: *mut Entry,
    number: c_long,
    pointer: *mut c_void,
    access_path: *mut c_char,
    path: *mut c_char,
    error: c_int,
    link_descriptor: c_int,
    path_length: u16,
    name_length: u16,
    inode: u64,
    device: u64,
    links: libc::nlink_t,
    level: i16,
    info: u16,
    flags: u16,
    instruction: u16,
    status: *mut Stat,
    name: [c_char; 1],
}

// In this file, an entry pointer is null or comes from `new_entry`, and is freed only when the walk has passed it.

unsafe fn new_entry(parent: *mut Entry, name: &[u8], path: &[u8]) -> *mut Entry {
    let status_at = (offset_of!(Entry, name) + name.len() + path.len() + 2).next_multiple_of(16);
    // SAFETY: the block is zeroed, and has room for the struct, both strings and the status.
    unsafe {
        let block = libc::calloc(status_at + size_of::<Stat>(), 1).cast::<u8>();
        if block.is_null() {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<Entry>());
        }
        let (name_at, entry) = (block.add(offset_of!(Entry, name)), block.cast::<Entry>());
        let path_at = name_at.add(name.len() + 1);
        name_at.copy_from_nonoverlapping(name.as_ptr(), name.len());
        path_at.copy_from_nonoverlapping(path.as_ptr(), path.len());
        ((*entry).path, (*entry).access_path, (*entry).status) =
            (path_at.cast(), path_at.cast(), block.add(status_at).cast());
        ((*entry).path_length, (*entry).name_length) = (path.len() as u16, name.len() as u16);
        ((*entry).parent, (*entry).level) = (parent, parent.as_ref().map_or(-1, |parent| parent.level + 1));
        (*entry).instruction = NO_INSTRUCTION;
        entry
    }
}

/// Returns the entry after it.
unsafe fn free_one(entry: *mut Entry) -> *mut Entry {
    // SAFETY: see above.
    unsafe {
        let next = (*entry).next;
        libc::free(entry.cast());
        next
    }
}

unsafe fn free_list(mut entry: *mut Entry) {
    while !entry.is_null() {
        // SAFETY: see above.
        entry = unsafe { free_one(entry) };
    }
}

impl Entry {
    fn path(&self) -> CPath<'_> {
        // SAFETY: `new_entry` put it there.
        unsafe { CPath::from_ptr(self.path) }
    }

    fn examine(&mut self, follow: bool) {
        let path = self.path().bytes();
        let is_dot = self.level > 0 && (path.ends_with(b"/.") || path.ends_with(b"/.."));
        let (status, info) = match status_of(path, follow) {
            Ok(status) => match kernel::kind(&status) {
                FileType::Directory => (status, if is_dot { DOT } else { FOLDER }),
                FileType::Symlink => (status, LINK),
                FileType::RegularFile => (status, FILE),
                _ => (status, OTHER),
            },
            Err(cause) => status_of(path, false).map(|link| (link, DANGLING_LINK)).unwrap_or_else(|_| {
                self.error = cause.raw_os_error();
                (no_status(), NO_STATUS)
            }),
        };
        (self.inode, self.device, self.links, self.info) = (status.st_ino, status.st_dev, status.st_nlink, info);
        // SAFETY: see above; parents outlive their children.
        unsafe {
            self.status.write(status);
            let above = std::iter::successors(self.parent.as_ref(), |folder| folder.parent.as_ref());
            let mut folders = above.filter(|folder| folder.level >= 0 && info == FOLDER);
            if let Some(same) = folders.find(|folder| (folder.inode, folder.device) == (self.inode, self.device)) {
                (self.cycle, self.info) = (std::ptr::from_ref(same).cast_mut(), CYCLE);
            }
        }
    }
}

impl Walk {
    fn has(&self, option: c_int) -> bool {
        self.options & option != 0
    }

    /// Sorts the entries, and links them into a list.
    unsafe fn chain(&self, mut entries: Vec<*mut Entry>) -> *mut Entry {
        // SAFETY: the comparison takes pointers to entry pointers.
        unsafe {
            self.compare
                .inspect(|_| libc::qsort(entries.as_mut_ptr().cast(), entries.len(), size_of::<usize>(), self.compare));
            entries.windows(2).for_each(|pair| (*pair[0]).next = pair[1]);
        }
        entries.first().copied().unwrap_or(null_mut())
    }

    unsafe fn list_children(&mut self) -> Result<*mut Entry> {
        // SAFETY: see above.
        unsafe {
            let (folder, path) = (self.current, (*self.current).path());
            let prefix = path.bytes().strip_suffix(b"/").unwrap_or(path.bytes());
            let child = |name: &Vec<u8>| {
                let entry = new_entry(folder, name, &[prefix, b"/", name].concat());
                (*entry).examine(self.has(LOGICAL));
                if self.has(NO_STAT) && !self.has(LOGICAL) && matches!((*entry).info, FILE | LINK | OTHER) {
                    (*entry).info = STATUS_NOT_ASKED;
                }
                entry
            };
            Ok(self.chain(readdir::names_in(path, self.has(SEE_DOTS))?.iter().map(child).collect()))
        }
    }

    /// Goes into the current folder. Returns null, with the folder finished, if there is nothing to visit in it.
    unsafe fn descend(&mut self, is_skipped: bool) -> *mut Entry {
        // SAFETY: see above.
        unsafe {
            let (folder, listed) = (self.current, std::mem::take(&mut self.children));
            (*folder).info = FOLDER_DONE;
            if is_skipped || (self.has(ONE_DEVICE) && (*folder).device != self.device) {
                free_list(listed);
                return null_mut();
            }
            if listed.is_null() { self.list_children() } else { Ok(listed) }.unwrap_or_else(|cause| {
                ((*folder).info, (*folder).error) = (UNREADABLE_FOLDER, cause.raw_os_error());
                null_mut()
            })
        }
    }

    unsafe fn step(&mut self) -> *mut Entry {
        // SAFETY: see above.
        unsafe {
            let Some(current) = self.current.as_mut() else { return null_mut() };
            let mut next = match (std::mem::replace(&mut current.instruction, NO_INSTRUCTION), current.info) {
                (instruction @ AGAIN, _) | (instruction @ FOLLOW, LINK | DANGLING_LINK) => {
                    current.examine(instruction == FOLLOW || self.has(LOGICAL));
                    return current;
                }
                (instruction, FOLDER) => match self.descend(instruction == SKIP) {
                    first if first.is_null() => return self.current,
                    first => first,
                },
                _ => null_mut(),
            };
            if next.is_null() {
                let parent = current.parent;
                next = free_one(self.current);
                while !next.is_null() && (*next).level > 0 && (*next).instruction == SKIP {
                    next = free_one(next);
                }
                if next.is_null() {
                    (*parent).info = FOLDER_DONE;
                    self.current = if (*parent).level < 0 { free_one(parent) } else { parent };
                    errno::set(0);
                    return self.current;
                }
            }
            self.arrive(next)
        }
    }

    unsafe fn arrive(&mut self, entry: *mut Entry) -> *mut Entry {
        // SAFETY: see above. A root's name is shortened in place.
        unsafe {
            if (*entry).level == 0 {
                self.device = (*entry).device;
                let path = (*entry).path().bytes();
                let own = if path == b"/" { path } else { path.rsplit(|byte| *byte == b'/').next().unwrap_or(path) };
                entry.cast::<u8>().add(offset_of!(Entry, name)).copy_from_nonoverlapping(own.as_ptr(), own.len() + 1);
                (*entry).name_length = own.len() as u16;
            } else if (*entry).instruction == FOLLOW {
                (*entry).instruction = NO_INSTRUCTION;
                (*entry).examine(true);
            }
        }
        self.current = entry;
        entry
    }
}

#[hook(also(fts64_open))]
pub unsafe fn fts_open(paths: Strings, options: c_int, compare: Compare) -> *mut Walk {
    // SAFETY: `paths` is a null-terminated array of C strings, and every entry comes from `new_entry`.
    unsafe {
        let paths_given = strings(paths).map(std::ffi::CStr::to_bytes);
        if options & !0xff != 0
            || paths_given.clone().any(<[u8]>::is_empty)
            || !paths_given.clone().any(walk_may_meet_tree)
        {
            if options & (NO_CHDIR | LOGICAL) == 0 {
                base_folder::forget_working_directory();
            }
            return fts_open::real(paths, options, compare);
        }
        let top = new_entry(null_mut(), b"", b"");
        let current = new_entry(top, b"", b"");
        let walk = Walk {
            current,
            children: null_mut(),
            unused_array: 0,
            device: 0,
            unused: [0; 6],
            compare,
            options: options | NO_CHDIR | OURS,
        };
        let root = |path: &[u8]| {
            let entry = new_entry(top, path, path);
            (*entry).examine(walk.has(LOGICAL | FOLLOW_ROOTS));
            entry
        };
        ((*current).next, (*current).info) = (walk.chain(paths_given.map(root).collect()), BEFORE_FIRST);
        Box::into_raw(Box::new(walk))
    }
}

#[hook(also(fts64_read))]
pub unsafe fn fts_read(walk: *mut Walk) -> *mut Entry {
    // SAFETY: `walk` comes from `fts_open`, ours or glibc's.
    unsafe { if (*walk).has(OURS) { (*walk).step() } else { fts_read::real(walk) } }
}

#[hook(also(fts64_children))]
pub unsafe fn fts_children(walk: *mut Walk, options: c_int) -> *mut Entry {
    // SAFETY: `walk` comes from `fts_open`, ours or glibc's.
    unsafe {
        if !(*walk).has(OURS) {
            return fts_children::real(walk, options);
        }
        let listed = match (*walk).current.as_ref().map(|current| (current.info, current.next)) {
            _ if options & !NAMES_ONLY != 0 => Err(Errno::INVAL),
            Some((BEFORE_FIRST, roots)) => Ok(roots),
            Some((FOLDER, _)) => {
                (*walk).list_children().inspect(|list| free_list(std::mem::replace(&mut (*walk).children, *list)))
            }
            _ => Ok(null_mut()),
        };
        errno::set(0);
        reply(listed)
    }
}

#[hook(also(fts64_close))]
pub unsafe fn fts_close(walk: *mut Walk) -> c_int {
    // SAFETY: `walk` comes from `fts_open`, and is not used again.
    unsafe {
        if !(*walk).has(OURS) {
            return fts_close::real(walk);
        }
        let walk = Box::from_raw(walk);
        free_list(walk.children);
        let mut level = walk.current;
        while !level.is_null() {
            let above = (*level).parent;
            free_list(level);
            level = above;
        }
        0
    }
}

const _: () = assert!(offset_of!(Walk, options) == 64 && offset_of!(Entry, name) == 112);
