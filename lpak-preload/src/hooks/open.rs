//! The `open` family.

use std::ffi::CStr;

use super::prelude::*;
use crate::files::open::{self as opening, descriptor};
use crate::paths::locate::{self, Located};
use crate::paths::{base_folder, walk};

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
    let (flags, is_in_root) = (how.flags as c_int, how.resolve & libc::RESOLVE_IN_ROOT != 0);
    let slashes = if is_in_root { path.bytes().iter().take_while(|byte| **byte == b'/').count() } else { 0 };
    let from_folder = &path.text()[slashes..];
    let leaves = how.resolve & libc::RESOLVE_BENEATH != 0 && path.bytes().starts_with(b"/");
    let located = locate::locate(&setup.roots, folder, from_folder.to_bytes(), true).filter(|_| !leaves);
    if located.as_ref().is_some_and(|located| is_direct(folder, from_folder, located, flags)) {
        // No rule for resolving can be broken on such a path, and one that the shim chooses must not be held to them.
        return open_with(folder, from_folder.into(), flags, |chosen_folder, chosen| {
            let mut unruled = how;
            unruled.resolve = 0;
            match chosen.text() == from_folder {
                true => real(folder, path),
                // SAFETY: the path and `unruled` outlive the call.
                false => unsafe { openat2::real(chosen_folder, chosen, &unruled, size_of_val(&unruled)) },
            }
        });
    }
    // The kernel alone can keep its rules through links and `..`. Where it does not see what the program should, the
    // call is absent, as on an old kernel.
    if located.is_some() && opening::change(flags).is_some() {
        return fail(Errno::NOSYS);
    }
    let fd = real(folder, path);
    if located.is_some() && if fd < 0 { errno::get() == libc::ENOENT } else { is_covered(fd) } {
        (fd >= 0).then(|| kernel::close(fd));
        return fail(Errno::NOSYS);
    }
    forget_earlier_use(fd, flags);
    fd
}

/// Whether the path has no `..`, and leads through no link on disk or in home.
fn is_direct(folder: c_int, path: &CStr, located: &Located<'_>, flags: c_int) -> bool {
    let follow = opening::follows(flags);
    let crosses_link_in_home = || {
        let place = |current: &state::Current| {
            current.view().at(kernel::as_path(&located.path)).is_ok_and(|place| place.crosses_link(follow))
        };
        state::current().is_some_and(|current| bypass::during(|| place(&current)))
    };
    !located.needs_walk && !walk::may_have_links(folder, path, follow) && !crosses_link_in_home()
}

/// Whether the view has another file in place of the real one that `fd` is open on.
fn is_covered(fd: c_int) -> bool {
    let (Some(current), Ok(path)) = (state::current(), kernel::read_link(&kernel::fd_path(fd))) else { return false };
    bypass::during(|| {
        let place = current.view().at(kernel::as_path(&path));
        !place.is_ok_and(|place| matches!(place.what, What::Real | What::Folder(_)))
    })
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
