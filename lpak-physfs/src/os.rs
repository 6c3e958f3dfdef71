//! All that is specific to an operating system. So far that is Unix, where a path is any bytes.

use std::ffi::{CStr, CString, OsStr, c_int};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::abi::{DIRECTORY, OTHER, REGULAR, SYMLINK, Stat};
use crate::error::{Code, Failed};

pub const SEPARATOR: &CStr = c"/";

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn bytes(name: &OsStr) -> &[u8] {
    name.as_bytes()
}

/// With a separator at the end.
pub fn as_folder(path: &[u8]) -> Vec<u8> {
    if path.ends_with(b"/") { path.to_vec() } else { [path, b"/"].concat() }
}

impl From<io::Error> for Failed {
    fn from(cause: io::Error) -> Failed {
        let code = match cause.raw_os_error() {
            Some(libc::ENOENT | libc::ENOTDIR) => Code::NotFound,
            Some(libc::EISDIR) => Code::NotAFile,
            Some(libc::EACCES | libc::EPERM) => Code::Permission,
            Some(libc::ENOSPC | libc::EDQUOT | libc::EMLINK) => Code::NoSpace,
            Some(libc::EBUSY | libc::ETXTBSY) => Code::Busy,
            Some(libc::EIO) => Code::Io,
            Some(libc::ELOOP) => Code::SymlinkLoop,
            Some(libc::ENAMETOOLONG) => Code::BadFilename,
            Some(libc::ENOMEM) => Code::OutOfMemory,
            Some(libc::ENOTEMPTY) => Code::DirNotEmpty,
            Some(libc::EROFS) => Code::ReadOnly,
            Some(_) => Code::OsError,
            None => match cause.downcast::<lpak_reader::Error>() {
                Ok(own) => return own.into(),
                Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => Code::OutOfMemory,
                Err(_) => Code::Io,
            },
        };
        code.record()
    }
}

pub fn kind_of(kind: fs::FileType) -> c_int {
    match kind {
        _ if kind.is_file() => REGULAR,
        _ if kind.is_dir() => DIRECTORY,
        _ if kind.is_symlink() => SYMLINK,
        _ => OTHER,
    }
}

pub fn stat_of(path: &Path, found: &Metadata) -> Stat {
    let kind = kind_of(found.file_type());
    // SAFETY: the path is a C string.
    let may_write = |path: CString| unsafe { libc::access(path.as_ptr(), libc::W_OK) } == 0;
    Stat {
        size: if matches!(kind, DIRECTORY | SYMLINK) { 0 } else { found.len() as i64 },
        modified: found.mtime(),
        created: found.ctime(),
        accessed: found.atime(),
        kind,
        is_read_only: (!CString::new(bytes(path.as_os_str())).is_ok_and(may_write)).into(),
    }
}

/// Seconds since 1970, for a DOS date and time in the local zone.
pub fn local_time(date: u16, time: u16) -> i64 {
    // SAFETY: it holds only numbers, and a pointer that may be null.
    let mut parts: libc::tm = unsafe { std::mem::zeroed() };
    let (date, time) = (c_int::from(date), c_int::from(time));
    (parts.tm_year, parts.tm_mon, parts.tm_mday) = ((date >> 9) + 80, (date >> 5 & 15) - 1, date & 31);
    (parts.tm_hour, parts.tm_min, parts.tm_sec) = (time >> 11, time >> 5 & 63, (time & 31) * 2);
    parts.tm_isdst = -1;
    // SAFETY: `parts` is valid to read and write.
    unsafe { libc::mktime(&mut parts) as i64 }
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// What PhysicsFS creates is its owner's alone.
pub fn open_to_write(path: &Path, truncates: bool) -> io::Result<File> {
    File::options().write(true).create(true).truncate(truncates).mode(0o600).open(path)
}

pub fn create_folder(path: &Path, with_parents: bool) -> io::Result<()> {
    fs::DirBuilder::new().recursive(with_parents).mode(0o700).create(path)
}

/// A file, a link or an empty folder.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(_) if path.symlink_metadata().is_ok_and(|found| found.is_dir()) => fs::remove_dir(path),
        outcome => outcome,
    }
}

/// Waits until the file is on the disk. A device or a pipe has nothing to wait for.
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(cause) if matches!(cause.raw_os_error(), Some(libc::EINVAL | libc::ENOTSUP)) => Ok(()),
        outcome => outcome,
    }
}

pub fn program(argv0: Option<&[u8]>) -> Option<PathBuf> {
    if let Ok(program) = std::env::current_exe() {
        return Some(program);
    }
    let argv0 = argv0?;
    if argv0.contains(&b'/') {
        return Some(path(argv0).into());
    }
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(path(argv0))).find(|program| program.is_file())
}

/// A user with no home gets the root, since most games never ask.
pub fn user_folder() -> Vec<u8> {
    match std::env::var_os("HOME").filter(|home| Path::new(home).is_dir()) {
        Some(home) => as_folder(bytes(&home)),
        None => as_folder(&home_of_account().unwrap_or_default()),
    }
}

fn home_of_account() -> Option<Vec<u8>> {
    let (mut account, mut found) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut());
    let mut strings = vec![0; 16 << 10];
    // SAFETY: the buffers have the sizes given. `found` is null or the filled account, whose strings are in `strings`.
    unsafe {
        libc::getpwuid_r(libc::getuid(), account.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found);
        let home = found.as_ref()?.pw_dir;
        (!home.is_null()).then(|| CStr::from_ptr(home).to_bytes().to_vec())
    }
}

/// On Unix the organisation is no part of it.
pub fn preferences_folder(user_folder: &[u8], _organisation: &[u8], game: &[u8]) -> Vec<u8> {
    match std::env::var_os("XDG_DATA_HOME").filter(|data| !data.is_empty()) {
        Some(data) => [bytes(&data), b"/", game, b"/"].concat(),
        None => [user_folder, b".local/share/", game, b"/"].concat(),
    }
}

/// Where discs are mounted.
pub fn discs() -> Vec<Vec<u8>> {
    let table = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let disc = |line: &str| match Vec::from_iter(line.split(' '))[..] {
        [_, folder, "iso9660" | "udf", ..] => Some(folder.replace("\\040", " ").replace("\\134", "\\").into_bytes()),
        _ => None,
    };
    table.lines().filter_map(disc).collect()
}

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// While it lives, the thread cannot be cancelled. That would unwind through Rust, and end the process.
pub struct Uncancellable(c_int);

impl Uncancellable {
    pub fn new() -> Uncancellable {
        const DISABLE: c_int = if cfg!(target_vendor = "apple") { 0 } else { 1 };
        let mut before = 0;
        // SAFETY: `before` is valid to write to.
        unsafe { pthread_setcancelstate(DISABLE, &mut before) };
        Uncancellable(before)
    }
}

impl Drop for Uncancellable {
    fn drop(&mut self) {
        // SAFETY: the state is one that the same function gave.
        unsafe { pthread_setcancelstate(self.0, &mut 0) };
    }
}
