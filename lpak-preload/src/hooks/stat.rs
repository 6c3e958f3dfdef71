//! The stat and access families.

use rustix::fs::Stat;

use super::prelude::*;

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
        |spot| status::of_spot(spot).map_or_else(|| spot.on_disk(), |status| deliver(status).map(Answer::Done)),
        real,
    )
}

/// `real` makes the real call, and on success gives the number of links.
#[inline]
fn of_descriptor(fd: c_int, deliver: impl Fn(Stat) -> Result<c_int>, real: impl FnOnce() -> Option<u64>) -> c_int {
    if let Some(served) = served::get(fd) {
        return reply(deliver(served.file.identity.status()));
    }
    match real() {
        Some(0) => status::of_stand_in(fd).map_or(0, |status| reply(deliver(status))),
        Some(_) => 0,
        None => -1,
    }
}

fn names_descriptor(path: CPath<'_>, flags: c_int) -> bool {
    flags & libc::AT_EMPTY_PATH != 0 && path.bytes().is_empty()
}

fn check_access(spot: &Spot<'_>, wanted: c_int) -> Result<Answer<c_int>> {
    let is_write = wanted & libc::W_OK != 0;
    match &spot.what {
        _ if wanted & !7 != 0 => Err(Errno::INVAL),
        What::Packed(hit) if wanted & libc::X_OK != 0 && !hit.node.executable => Err(Errno::ACCESS),
        What::Packed(_) | What::Loose { .. }
            if is_write && !spot.is_overridable() && spot.layer().is_some_and(|layer| !layer.is_home) =>
        {
            Err(Errno::ROFS)
        }
        // A new file in it would go to the real filesystem.
        What::Folder(_) if is_write && spot.view.home.is_none() => {
            Ok(Answer::Redirect(kernel::c_string(kernel::nearest_real_folder(spot.path))))
        }
        What::Packed(_) | What::Folder(_) => Ok(Answer::Done(0)),
        _ => spot.on_disk(),
    }
}

hooks! {
    fn stat | stat64 (path: CPath<'_>, out: *mut Stat) -> c_int {
        of_path(Request::new(Operation::Stat, path), |status| put(out, status), |_, path| stat::real(path, out))
    }

    fn lstat | lstat64 (path: CPath<'_>, out: *mut Stat) -> c_int {
        of_path(Request::new(Operation::Stat, path).following(false), |status| put(out, status), |_, path| lstat::real(path, out))
    }

    fn fstat | fstat64 (fd: c_int, out: *mut Stat) -> c_int {
        of_descriptor(fd, |status| put(out, status), || (fstat::real(fd, out) == 0).then(|| (*out).st_nlink))
    }

    fn fstatat | fstatat64 (folder: c_int, path: CPath<'_>, out: *mut Stat, flags: c_int) -> c_int {
        if names_descriptor(path, flags) {
            return of_descriptor(folder, |status| put(out, status), || (fstatat::real(folder, path, out, flags) == 0).then(|| (*out).st_nlink));
        }
        let request = Request::new(Operation::Stat, path).at(folder).with_flags(flags);
        of_path(request, |status| put(out, status), |folder, path| fstatat::real(folder, path, out, flags))
    }

    fn statx (folder: c_int, path: CPath<'_>, flags: c_int, mask: c_uint, out: *mut libc::statx) -> c_int {
        let deliver = |status: Stat| put(out, status::extended(&status));
        if names_descriptor(path, flags) {
            return of_descriptor(folder, deliver, || (statx::real(folder, path, flags, mask, out) == 0).then(|| (*out).stx_nlink.into()));
        }
        let request = Request::new(Operation::Stat, path).at(folder).with_flags(flags);
        of_path(request, deliver, |folder, path| statx::real(folder, path, flags, mask, out))
    }

    // What programs built before glibc 2.33 call. x86-64 has only ever had one layout.
    #[alone]
    fn __xstat | __xstat64 (_layout: c_int, path: CPath<'_>, out: *mut Stat) -> c_int {
        stat(path, out)
    }

    #[alone]
    fn __lxstat | __lxstat64 (_layout: c_int, path: CPath<'_>, out: *mut Stat) -> c_int {
        lstat(path, out)
    }

    #[alone]
    fn __fxstat | __fxstat64 (_layout: c_int, fd: c_int, out: *mut Stat) -> c_int {
        fstat(fd, out)
    }

    #[alone]
    fn __fxstatat | __fxstatat64 (_layout: c_int, folder: c_int, path: CPath<'_>, out: *mut Stat, flags: c_int) -> c_int {
        fstatat(folder, path, out, flags)
    }

    fn access (path: CPath<'_>, wanted: c_int) -> c_int {
        Request::new(Operation::Stat, path).route(|spot| check_access(spot, wanted), |_, path| access::real(path, wanted))
    }

    fn faccessat (folder: c_int, path: CPath<'_>, wanted: c_int, flags: c_int) -> c_int {
        if names_descriptor(path, flags) {
            return promoted(folder, || faccessat::real(folder, path, wanted, flags));
        }
        let request = Request::new(Operation::Stat, path).at(folder).with_flags(flags);
        request.route(|spot| check_access(spot, wanted), |folder, path| faccessat::real(folder, path, wanted, flags))
    }

    #[alone]
    fn euidaccess | eaccess (path: CPath<'_>, wanted: c_int) -> c_int {
        faccessat(AT_FDCWD, path, wanted, libc::AT_EACCESS)
    }
}
