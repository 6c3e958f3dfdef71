//! The stat and access families.

use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, Stat};

use super::prelude::*;
use crate::files::identity;

const _: () = assert!(size_of::<Stat>() == size_of::<libc::stat>());

/// # Safety
/// `out` is null or can be written.
unsafe fn put<T>(out: *mut T, value: T) -> Result<c_int> {
    // SAFETY: the caller's promise.
    (!out.is_null()).then(|| unsafe { out.write_unaligned(value) }).map(|()| 0).ok_or(Errno::FAULT)
}

#[inline]
fn of_path(
    request: Request<'_>,
    deliver: impl Fn(Stat) -> Result<c_int>,
    real: impl FnMut(c_int, CPath<'_>) -> c_int,
) -> c_int {
    request.route(
        |place| status::of_place(place)?.map_or_else(|| on_disk(place), |status| deliver(status).map(Answer::Done)),
        real,
    )
}

/// `real` makes the real call, and on success gives the mode and the number of links.
#[inline]
fn of_descriptor(
    fd: c_int,
    deliver: impl Fn(Stat) -> Result<c_int>,
    real: impl FnOnce() -> Option<(u32, libc::nlink_t)>,
) -> c_int {
    if let Some(served) = served::get(fd) {
        return reply(deliver(identity::of_file(served.file.status)));
    }
    let Some((mode, links)) = real() else { return -1 };
    status::of_descriptor(fd, mode, links).map_or(0, |status| reply(deliver(status)))
}

fn names_descriptor(path: CPath<'_>, flags: c_int) -> bool {
    flags & libc::AT_EMPTY_PATH != 0 && path.bytes().is_empty()
}

/// `flags` may have `AT_EACCESS` and `AT_SYMLINK_NOFOLLOW`.
fn check_access(place: &Place<'_>, wanted: c_int, flags: c_int) -> Result<Answer<c_int>> {
    let ask = |path: &Path, wanted: c_int| {
        let flags = AtFlags::from_bits_retain(flags as u32);
        rustix::fs::accessat(CWD, path, Access::from_bits_retain(wanted as _), flags)
    };
    if wanted & !(libc::R_OK | libc::W_OK | libc::X_OK) != 0 {
        return Err(Errno::INVAL);
    }
    if wanted & libc::W_OK == 0 && matches!(place.what, What::Real | What::Loose { .. }) {
        return on_disk(place);
    }
    let to_read = wanted & !libc::W_OK;
    match &place.what {
        What::Packed(hit) if wanted & libc::X_OK != 0 && !hit.node.executable => return Err(Errno::ACCESS),
        What::Packed(_) => {}
        What::Folder(_) => {
            if let Some((path, _)) = place.folder_status().map_err(of_reader)?.and_then(|status| status.on_disk) {
                ask(&path, to_read)?;
            }
        }
        What::Loose { path, .. } => ask(path, to_read)?,
        _ if !place.view.has_home() => return Ok(Answer::Pass),
        _ => ask(place.path, to_read)?,
    }
    if wanted & libc::W_OK != 0
        && let Some(path) = bypass::during(|| place.check_writable()).map_err(of_reader)?
    {
        ask(&path, libc::W_OK)?;
    }
    Ok(Answer::Done(0))
}

#[hook(also(stat64), otherwise = old_glibc::stat)]
pub unsafe fn stat(path: CPath<'_>, out: *mut Stat) -> c_int {
    of_path(
        Request::new(Operation::Stat, path),
        // SAFETY: the program gave `out` for the result.
        |status| unsafe { put(out, status) },
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        |_, path| unsafe { stat::real(path, out) },
    )
}

#[hook(also(lstat64), otherwise = old_glibc::lstat)]
pub unsafe fn lstat(path: CPath<'_>, out: *mut Stat) -> c_int {
    of_path(
        Request::new(Operation::Stat, path).following(false),
        // SAFETY: the program gave `out` for the result.
        |status| unsafe { put(out, status) },
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        |_, path| unsafe { lstat::real(path, out) },
    )
}

#[hook(also(fstat64), otherwise = old_glibc::fstat)]
pub unsafe fn fstat(fd: c_int, out: *mut Stat) -> c_int {
    // SAFETY: `out` is read only after the real call has filled it.
    unsafe {
        of_descriptor(
            fd,
            |status| put(out, status),
            || (fstat::real(fd, out) == 0).then(|| ((*out).st_mode, (*out).st_nlink)),
        )
    }
}

#[hook(also(fstatat64), otherwise = old_glibc::fstatat)]
pub unsafe fn fstatat(folder: c_int, path: CPath<'_>, out: *mut Stat, flags: c_int) -> c_int {
    // SAFETY: `out` is read only after the real call has filled it.
    unsafe {
        if names_descriptor(path, flags) {
            return of_descriptor(
                folder,
                |status| put(out, status),
                || (fstatat::real(folder, path, out, flags) == 0).then(|| ((*out).st_mode, (*out).st_nlink)),
            );
        }
        let request = Request::new(Operation::Stat, path).at(folder).with_flags(flags);
        of_path(request, |status| put(out, status), |folder, path| fstatat::real(folder, path, out, flags))
    }
}

#[hook]
pub unsafe fn statx(folder: c_int, path: CPath<'_>, flags: c_int, mask: c_uint, out: *mut libc::statx) -> c_int {
    // SAFETY: `out` is read only after the real call has filled it.
    unsafe {
        let deliver = |status: Stat| put(out, identity::extended(&status));
        if names_descriptor(path, flags) {
            return of_descriptor(folder, deliver, || {
                (statx::real(folder, path, flags, mask, out) == 0)
                    .then(|| ((*out).stx_mode.into(), (*out).stx_nlink as _))
            });
        }
        let request = Request::new(Operation::Stat, path).at(folder).with_flags(flags);
        of_path(request, deliver, |folder, path| statx::real(folder, path, flags, mask, out))
    }
}

// What programs built before glibc 2.33 call.
#[hook(also(__xstat64), alone)]
pub unsafe fn __xstat(_layout: c_int, path: CPath<'_>, out: *mut Stat) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { stat(path, out) }
}

#[hook(also(__lxstat64), alone)]
pub unsafe fn __lxstat(_layout: c_int, path: CPath<'_>, out: *mut Stat) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { lstat(path, out) }
}

#[hook(also(__fxstat64), alone)]
pub unsafe fn __fxstat(_layout: c_int, fd: c_int, out: *mut Stat) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { fstat(fd, out) }
}

#[hook(also(__fxstatat64), alone)]
pub unsafe fn __fxstatat(_layout: c_int, folder: c_int, path: CPath<'_>, out: *mut Stat, flags: c_int) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { fstatat(folder, path, out, flags) }
}

#[hook]
pub unsafe fn access(path: CPath<'_>, wanted: c_int) -> c_int {
    Request::new(Operation::Stat, path)
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        .route(|place| check_access(place, wanted, 0), |_, path| unsafe { access::real(path, wanted) })
}

#[hook]
pub unsafe fn faccessat(folder: c_int, path: CPath<'_>, wanted: c_int, flags: c_int) -> c_int {
    if names_descriptor(path, flags) {
        // SAFETY: the program's own arguments are passed on.
        return promoted(folder, || unsafe { faccessat::real(folder, path, wanted, flags) });
    }
    let request = Request::new(Operation::Stat, path).at(folder).with_flags(flags);
    request.route(
        |place| check_access(place, wanted, flags),
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        |folder, path| unsafe { faccessat::real(folder, path, wanted, flags) },
    )
}

#[hook(also(eaccess), alone)]
pub unsafe fn euidaccess(path: CPath<'_>, wanted: c_int) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { faccessat(AT_FDCWD, path, wanted, libc::AT_EACCESS) }
}
