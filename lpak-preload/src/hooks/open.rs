//! The `open` family.

use super::prelude::*;
use crate::files::open::descriptor;
use crate::paths::{base_folder, locate};

#[inline]
fn open_with(folder: c_int, path: CPath<'_>, flags: c_int, real: impl FnMut(c_int, CPath<'_>) -> c_int) -> c_int {
    let fd =
        Request::opening(path, flags).at(folder).open(flags, |place| descriptor(place, flags), real, kernel::close);
    forget_earlier_use(fd, flags);
    fd
}

/// The number that `open` has given may have been closed without our seeing.
#[inline]
fn forget_earlier_use(fd: c_int, flags: c_int) {
    base_folder::forget_descriptor(fd);
    // Such a descriptor is never served, but a read would take it for a placeholder.
    if flags & libc::O_PATH != 0 && fd >= 0 {
        served::forget(fd);
    }
}

#[hook(also(open64, __open, __open64))]
pub unsafe fn open(path: CPath<'_>, flags: c_int, mode: mode_t) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    open_with(AT_FDCWD, path, flags, |_, path| unsafe { open::real(path, flags, mode) })
}

#[hook(also(openat64))]
pub unsafe fn openat(folder: c_int, path: CPath<'_>, flags: c_int, mode: mode_t) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    open_with(folder, path, flags, |folder, path| unsafe { openat::real(folder, path, flags, mode) })
}

/// Its rules for resolving are the kernel's to keep. So under a root they are absent, as on an old kernel.
#[hook(otherwise = old_glibc::openat2)]
pub unsafe fn openat2(folder: c_int, path: CPath<'_>, how: *const libc::open_how, size: usize) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |folder: c_int, path: CPath<'_>| unsafe { openat2::real(folder, path, how, size) };
    let Some(setup) = start::setup_for(path.bytes()) else { return real(folder, path) };
    // The kernel checks `how` before it finds that the path is empty.
    let saved = errno::get();
    if real(AT_FDCWD, c"".into()) < 0 && errno::get() != libc::ENOENT {
        return -1;
    }
    errno::set(saved);
    // SAFETY: the kernel has just read it.
    let how = unsafe { how.read_unaligned() };
    if how.resolve == 0 {
        return open_with(folder, path, how.flags as c_int, real);
    }
    if locate::locate(&setup.roots, folder, path.bytes(), true).is_some() {
        return fail(Errno::NOSYS);
    }
    let fd = real(folder, path);
    forget_earlier_use(fd, how.flags as c_int);
    fd
}

#[hook(also(__open64_2), alone)]
pub unsafe fn __open_2(path: CPath<'_>, flags: c_int) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { open(path, flags, 0) }
}

#[hook(also(__openat64_2), alone)]
pub unsafe fn __openat_2(folder: c_int, path: CPath<'_>, flags: c_int) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { openat(folder, path, flags, 0) }
}

#[hook(also(creat64), alone)]
pub unsafe fn creat(path: CPath<'_>, mode: mode_t) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { open(path, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, mode) }
}
