//! The `open` family.

use super::prelude::*;
use crate::files::open::descriptor;
use crate::paths::base_folder;

#[inline]
fn open_with(folder: c_int, path: CPath<'_>, flags: c_int, real: impl FnMut(c_int, CPath<'_>) -> c_int) -> c_int {
    let fd =
        Request::opening(path, flags).at(folder).open(flags, |place| descriptor(place, flags), real, kernel::close);
    base_folder::forget_descriptor(fd);
    fd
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
