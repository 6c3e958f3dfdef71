//! Questions about a file's filesystem and extended attributes. The filesystem is the one that the root is on.

use std::ffi::CString;

use super::prelude::*;

fn about_filesystem<R: errno::Returned>(path: CPath<'_>, mut real: impl FnMut(CPath<'_>) -> R) -> R {
    let logic = |spot: &Spot<'_>| match spot.what {
        What::Packed(_) | What::Folder(_) => {
            Ok(Answer::Redirect(kernel::c_string(kernel::nearest_real_folder(spot.path))))
        }
        _ => spot.on_disk(),
    };
    Request::new(Operation::Stat, path).route(logic, |_, path| real(path))
}

/// A folder on disk to ask in place of a packed descriptor.
fn stand_in_for(fd: c_int) -> Option<CString> {
    start::setup()
        .filter(|_| status::is_packed(fd))
        .map(|setup| kernel::c_string(kernel::nearest_real_folder(setup.roots.first())))
}

fn about_attributes(
    path: CPath<'_>,
    follow: bool,
    none: Result<isize>,
    mut real: impl FnMut(CPath<'_>) -> isize,
) -> isize {
    let logic = |spot: &Spot<'_>| match spot.what {
        What::Folder(_) if kernel::real_folder(spot.path).is_some() => Ok(Answer::Pass),
        What::Packed(_) | What::Folder(_) => none.map(Answer::Done),
        _ => spot.on_disk(),
    };
    Request::new(Operation::Stat, path).following(follow).route(logic, |_, path| real(path))
}

hooks! {
    fn statfs | statfs64 (path: CPath<'_>, out: *mut c_void) -> c_int {
        about_filesystem(path, |path| statfs::real(path, out))
    }

    fn statvfs | statvfs64 (path: CPath<'_>, out: *mut c_void) -> c_int {
        about_filesystem(path, |path| statvfs::real(path, out))
    }

    fn pathconf (path: CPath<'_>, name: c_int) -> c_long {
        about_filesystem(path, |path| pathconf::real(path, name))
    }

    fn fstatfs | fstatfs64 (fd: c_int, out: *mut c_void) -> c_int {
        stand_in_for(fd).map_or_else(|| fstatfs::real(fd, out), |path| statfs::real(path.as_c_str().into(), out))
    }

    fn fstatvfs | fstatvfs64 (fd: c_int, out: *mut c_void) -> c_int {
        stand_in_for(fd).map_or_else(|| fstatvfs::real(fd, out), |path| statvfs::real(path.as_c_str().into(), out))
    }

    fn fpathconf (fd: c_int, name: c_int) -> c_long {
        stand_in_for(fd).map_or_else(|| fpathconf::real(fd, name), |path| pathconf::real(path.as_c_str().into(), name))
    }

    fn getxattr (path: CPath<'_>, name: CPath<'_>, out: *mut c_void, size: usize) -> isize {
        about_attributes(path, true, Err(Errno::NODATA), |path| getxattr::real(path, name, out, size))
    }

    fn lgetxattr (path: CPath<'_>, name: CPath<'_>, out: *mut c_void, size: usize) -> isize {
        about_attributes(path, false, Err(Errno::NODATA), |path| lgetxattr::real(path, name, out, size))
    }

    fn fgetxattr (fd: c_int, name: CPath<'_>, out: *mut c_void, size: usize) -> isize {
        if status::is_packed(fd) { fail(Errno::NODATA) } else { fgetxattr::real(fd, name, out, size) }
    }

    fn listxattr (path: CPath<'_>, out: *mut c_void, size: usize) -> isize {
        about_attributes(path, true, Ok(0), |path| listxattr::real(path, out, size))
    }

    fn llistxattr (path: CPath<'_>, out: *mut c_void, size: usize) -> isize {
        about_attributes(path, false, Ok(0), |path| llistxattr::real(path, out, size))
    }

    fn flistxattr (fd: c_int, out: *mut c_void, size: usize) -> isize {
        if status::is_packed(fd) { 0 } else { flistxattr::real(fd, out, size) }
    }

    // What is packed never changes, so the watch goes on something else that never does.
    fn inotify_add_watch (queue: c_int, path: CPath<'_>, events: u32) -> c_int {
        let logic = |spot: &Spot<'_>| match spot.what {
            What::Folder(_) if let Some(written) = spot.folder_in_home() => Ok(Answer::Redirect(kernel::c_string(&written))),
            What::Folder(_) if kernel::real_folder(spot.path).is_some() => Ok(Answer::Pass),
            What::Packed(_) | What::Folder(_) => Ok(Answer::Redirect(c"/proc/sys/debug".into())),
            _ => spot.on_disk(),
        };
        Request::new(Operation::Stat, path).route(logic, |_, path| inotify_add_watch::real(queue, path, events))
    }
}
