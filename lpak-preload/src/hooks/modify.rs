//! Calls that change what is at one path.

use std::os::fd::AsRawFd;

use lpak_reader::unstable::view::Change::{self, Add, Modify, RemoveFile, RemoveFolder};
use rustix::fs::{Mode, OFlags};

use super::prelude::*;

fn changing(
    change: Change,
    folder: c_int,
    path: CPath<'_>,
    follow: bool,
    real: impl FnMut(c_int, CPath<'_>) -> c_int,
) -> c_int {
    Request::new(Operation::Write, path).at(folder).following(follow).change(change, real)
}

fn modifying(path: CPath<'_>, follow: bool, mut real: impl FnMut(CPath<'_>) -> c_int) -> c_int {
    changing(Modify, AT_FDCWD, path, follow, |_, path| real(path))
}

fn modifying_at(
    folder: c_int,
    path: CPath<'_>,
    flags: c_int,
    mut real: impl FnMut(c_int, CPath<'_>) -> c_int,
) -> c_int {
    if path.is_null() || (path.bytes().is_empty() && flags & libc::AT_EMPTY_PATH != 0) {
        return through_descriptor(folder, |folder| real(folder, path));
    }
    changing(Modify, folder, path, flags & libc::AT_SYMLINK_NOFOLLOW == 0, real)
}

/// For a change through a descriptor. One to a folder or to a shipped file goes where one through its path would.
fn through_descriptor(fd: c_int, mut real: impl FnMut(c_int) -> c_int) -> c_int {
    let path = match contained(|| status::path_to_change(fd)) {
        Ok(Some(path)) => path,
        Ok(None) => return if status::is_stand_in(fd) { fail(Errno::ROFS) } else { real(fd) },
        Err(cause) => return fail(cause),
    };
    modifying(path.as_c_str().into(), true, |chosen| {
        match rustix::fs::open(chosen.text(), OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) {
            Ok(opened) => real(opened.as_raw_fd()),
            Err(_) if chosen.text() == path.as_c_str() && !status::is_stand_in(fd) => real(fd),
            Err(cause) => fail(cause),
        }
    })
}

#[hook]
pub unsafe fn mkdirat(folder: c_int, path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(Add, folder, path, false, |folder, path| unsafe { mkdirat::real(folder, path, mode) })
}

#[hook]
pub unsafe fn mkdir(path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(Add, AT_FDCWD, path, false, |_, path| unsafe { mkdir::real(path, mode) })
}

#[hook(otherwise = old_glibc::mknodat)]
pub unsafe fn mknodat(folder: c_int, path: CPath<'_>, mode: mode_t, device: u64) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(Add, folder, path, false, |folder, path| unsafe { mknodat::real(folder, path, mode, device) })
}

#[hook(alone)]
pub unsafe fn mknod(path: CPath<'_>, mode: mode_t, device: u64) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { mknodat(AT_FDCWD, path, mode, device) }
}

// What programs built before glibc 2.33 call.
#[hook(alone)]
pub unsafe fn __xmknodat(_layout: c_int, folder: c_int, path: CPath<'_>, mode: mode_t, device: *const u64) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does, which reads `device` too.
    unsafe { mknodat(folder, path, mode, *device) }
}

#[hook(alone)]
pub unsafe fn __xmknod(layout: c_int, path: CPath<'_>, mode: mode_t, device: *const u64) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { __xmknodat(layout, AT_FDCWD, path, mode, device) }
}

#[hook(alone)]
pub unsafe fn mkfifoat(folder: c_int, path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { mknodat(folder, path, mode | libc::S_IFIFO, 0) }
}

#[hook(alone)]
pub unsafe fn mkfifo(path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { mkfifoat(AT_FDCWD, path, mode) }
}

#[hook]
pub unsafe fn symlinkat(target: CPath<'_>, folder: c_int, path: CPath<'_>) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(Add, folder, path, false, |folder, path| unsafe { symlinkat::real(target, folder, path) })
}

#[hook(alone)]
pub unsafe fn symlink(target: CPath<'_>, path: CPath<'_>) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { symlinkat(target, AT_FDCWD, path) }
}

#[hook]
pub unsafe fn unlinkat(folder: c_int, path: CPath<'_>, flags: c_int) -> c_int {
    let change = if flags & libc::AT_REMOVEDIR == 0 { RemoveFile } else { RemoveFolder };
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(change, folder, path, false, |folder, path| unsafe { unlinkat::real(folder, path, flags) })
}

#[hook]
pub unsafe fn unlink(path: CPath<'_>) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(RemoveFile, AT_FDCWD, path, false, |_, path| unsafe { unlink::real(path) })
}

#[hook]
pub unsafe fn rmdir(path: CPath<'_>) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(RemoveFolder, AT_FDCWD, path, false, |_, path| unsafe { rmdir::real(path) })
}

#[hook(alone)]
pub unsafe fn remove(path: CPath<'_>) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    match unsafe { unlink(path) } {
        // SAFETY: it asks no more of its arguments than this call does.
        -1 if errno::get() == libc::EISDIR => unsafe { rmdir(path) },
        outcome => outcome,
    }
}

#[hook(also(truncate64))]
pub unsafe fn truncate(path: CPath<'_>, size: i64) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    changing(Change::Open { creates: false, truncates: size == 0 }, AT_FDCWD, path, true, |_, path| unsafe {
        truncate::real(path, size)
    })
}

#[hook]
pub unsafe fn chmod(path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, true, |path| unsafe { chmod::real(path, mode) })
}

#[hook(alone)]
pub unsafe fn lchmod(path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { fchmodat(AT_FDCWD, path, mode, libc::AT_SYMLINK_NOFOLLOW) }
}

#[hook]
pub unsafe fn fchmodat(folder: c_int, path: CPath<'_>, mode: mode_t, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying_at(folder, path, flags, |folder, path| unsafe { fchmodat::real(folder, path, mode, flags) })
}

#[hook]
pub unsafe fn fchmod(fd: c_int, mode: mode_t) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    through_descriptor(fd, |fd| unsafe { fchmod::real(fd, mode) })
}

#[hook]
pub unsafe fn chown(path: CPath<'_>, user: u32, group: u32) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, true, |path| unsafe { chown::real(path, user, group) })
}

#[hook]
pub unsafe fn lchown(path: CPath<'_>, user: u32, group: u32) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, false, |path| unsafe { lchown::real(path, user, group) })
}

#[hook]
pub unsafe fn fchownat(folder: c_int, path: CPath<'_>, user: u32, group: u32, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying_at(folder, path, flags, |folder, path| unsafe { fchownat::real(folder, path, user, group, flags) })
}

#[hook]
pub unsafe fn fchown(fd: c_int, user: u32, group: u32) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    through_descriptor(fd, |fd| unsafe { fchown::real(fd, user, group) })
}

#[hook]
pub unsafe fn utime(path: CPath<'_>, times: *const c_void) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, true, |path| unsafe { utime::real(path, times) })
}

#[hook]
pub unsafe fn utimes(path: CPath<'_>, times: *const c_void) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, true, |path| unsafe { utimes::real(path, times) })
}

#[hook]
pub unsafe fn lutimes(path: CPath<'_>, times: *const c_void) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, false, |path| unsafe { lutimes::real(path, times) })
}

#[hook]
pub unsafe fn futimesat(folder: c_int, path: CPath<'_>, times: *const c_void) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying_at(folder, path, 0, |folder, path| unsafe { futimesat::real(folder, path, times) })
}

#[hook]
pub unsafe fn utimensat(folder: c_int, path: CPath<'_>, times: *const c_void, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying_at(folder, path, flags, |folder, path| unsafe { utimensat::real(folder, path, times, flags) })
}

#[hook]
pub unsafe fn futimens(fd: c_int, times: *const c_void) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    through_descriptor(fd, |fd| unsafe { futimens::real(fd, times) })
}

#[hook]
pub unsafe fn futimes(fd: c_int, times: *const c_void) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    through_descriptor(fd, |fd| unsafe { futimes::real(fd, times) })
}

#[hook]
pub unsafe fn setxattr(path: CPath<'_>, name: CPath<'_>, value: *const c_void, size: usize, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, true, |path| unsafe { setxattr::real(path, name, value, size, flags) })
}

#[hook]
pub unsafe fn lsetxattr(path: CPath<'_>, name: CPath<'_>, value: *const c_void, size: usize, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, false, |path| unsafe { lsetxattr::real(path, name, value, size, flags) })
}

#[hook]
pub unsafe fn fsetxattr(fd: c_int, name: CPath<'_>, value: *const c_void, size: usize, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    through_descriptor(fd, |fd| unsafe { fsetxattr::real(fd, name, value, size, flags) })
}

#[hook]
pub unsafe fn removexattr(path: CPath<'_>, name: CPath<'_>) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, true, |path| unsafe { removexattr::real(path, name) })
}

#[hook]
pub unsafe fn fremovexattr(fd: c_int, name: CPath<'_>) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    through_descriptor(fd, |fd| unsafe { fremovexattr::real(fd, name) })
}

#[hook]
pub unsafe fn lremovexattr(path: CPath<'_>, name: CPath<'_>) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    modifying(path, false, |path| unsafe { lremovexattr::real(path, name) })
}
