//! The structures and constants of `physfs.h`.

use std::ffi::{c_char, c_int, c_void};

pub const REGULAR: c_int = 0;
pub const DIRECTORY: c_int = 1;
pub const SYMLINK: c_int = 2;
pub const OTHER: c_int = 3;

pub const ENUM_ERROR: c_int = -1;
pub const ENUM_STOP: c_int = 0;
pub const ENUM_OK: c_int = 1;

/// For a size or a time.
pub const UNKNOWN: i64 = -1;

pub type EnumerateCallback = unsafe extern "C-unwind" fn(*mut c_void, *const c_char, *const c_char) -> c_int;
pub type EnumFilesCallback = unsafe extern "C-unwind" fn(*mut c_void, *const c_char, *const c_char);
pub type StringCallback = unsafe extern "C-unwind" fn(*mut c_void, *const c_char);
pub type Release = unsafe extern "C" fn(*mut c_void);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stat {
    pub size: i64,
    pub modified: i64,
    pub created: i64,
    pub accessed: i64,
    pub kind: c_int,
    pub is_read_only: c_int,
}

impl Stat {
    pub const BLANK: Stat =
        Stat { size: UNKNOWN, modified: UNKNOWN, created: UNKNOWN, accessed: UNKNOWN, kind: OTHER, is_read_only: 1 };
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Allocator {
    pub init: Option<unsafe extern "C" fn() -> c_int>,
    pub deinit: Option<unsafe extern "C" fn()>,
    pub malloc: Option<unsafe extern "C" fn(u64) -> *mut c_void>,
    pub realloc: Option<unsafe extern "C" fn(*mut c_void, u64) -> *mut c_void>,
    pub free: Option<Release>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Io {
    pub version: u32,
    pub opaque: *mut c_void,
    pub read: Option<unsafe extern "C" fn(*mut Io, *mut c_void, u64) -> i64>,
    pub write: Option<unsafe extern "C" fn(*mut Io, *const c_void, u64) -> i64>,
    pub seek: Option<unsafe extern "C" fn(*mut Io, u64) -> c_int>,
    pub tell: Option<unsafe extern "C" fn(*mut Io) -> i64>,
    pub length: Option<unsafe extern "C" fn(*mut Io) -> i64>,
    pub duplicate: Option<unsafe extern "C" fn(*mut Io) -> *mut Io>,
    pub flush: Option<unsafe extern "C" fn(*mut Io) -> c_int>,
    pub destroy: Option<unsafe extern "C" fn(*mut Io)>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArchiveInfo {
    pub extension: *const c_char,
    pub description: *const c_char,
    pub author: *const c_char,
    pub url: *const c_char,
    pub supports_symlinks: c_int,
}

pub type OpenFile = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut Io;
pub type ChangeName = unsafe extern "C" fn(*mut c_void, *const c_char) -> c_int;
type Enumerate =
    unsafe extern "C" fn(*mut c_void, *const c_char, EnumerateCallback, *const c_char, *mut c_void) -> c_int;

#[repr(C)]
pub struct Archiver {
    pub version: u32,
    pub info: ArchiveInfo,
    pub functions: ArchiverFunctions,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArchiverFunctions {
    pub open_archive: Option<unsafe extern "C" fn(*mut Io, *const c_char, c_int, *mut c_int) -> *mut c_void>,
    pub enumerate: Option<Enumerate>,
    pub open_read: Option<OpenFile>,
    pub open_write: Option<OpenFile>,
    pub open_append: Option<OpenFile>,
    pub remove: Option<ChangeName>,
    pub mkdir: Option<ChangeName>,
    pub stat: Option<unsafe extern "C" fn(*mut c_void, *const c_char, *mut Stat) -> c_int>,
    pub close_archive: Option<Release>,
}
