//! Questions about a file's filesystem and extended attributes. The filesystem is the one that the root is on.

use std::ffi::CString;

use lpak_reader::unstable::view::nearest_real_folder;

use super::prelude::*;

fn about_filesystem<R: errno::Returned>(path: CPath<'_>, mut real: impl FnMut(CPath<'_>) -> R) -> R {
    let logic = |place: &Place<'_>| match place.what {
        What::Packed(_) | What::Folder(_) => Ok(Answer::to(bypass::during(|| nearest_real_folder(place.path)))),
        _ => on_disk(place),
    };
    Request::new(Operation::Stat, path).route(logic, |_, path| real(path))
}

/// A folder on disk to ask in place of a packed descriptor.
fn stand_in_for(fd: c_int) -> Option<CString> {
    let root = state::setup().filter(|_| status::is_stand_in(fd))?.roots.first()?;
    Some(kernel::c_path(bypass::during(|| nearest_real_folder(root))))
}

fn about_attributes(
    path: CPath<'_>,
    follow: bool,
    none: Result<isize>,
    mut real: impl FnMut(CPath<'_>) -> isize,
) -> isize {
    let logic = |place: &Place<'_>| match place.what {
        What::Folder(_) if let Some(in_home) = place.folder_in_home().map_err(of_reader)? => Ok(Answer::to(&in_home)),
        What::Folder(_) if place.path.is_dir() => Ok(Answer::Pass),
        What::Packed(_) | What::Folder(_) => none.map(Answer::Done),
        _ => on_disk(place),
    };
    Request::new(Operation::Stat, path).following(follow).route(logic, |_, path| real(path))
}

#[hook(also(statfs64))]
pub unsafe fn statfs(path: CPath<'_>, out: *mut c_void) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_filesystem(path, |path| unsafe { statfs::real(path, out) })
}

#[hook(also(statvfs64))]
pub unsafe fn statvfs(path: CPath<'_>, out: *mut c_void) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_filesystem(path, |path| unsafe { statvfs::real(path, out) })
}

#[hook]
pub unsafe fn pathconf(path: CPath<'_>, name: c_int) -> c_long {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_filesystem(path, |path| unsafe { pathconf::real(path, name) })
}

#[hook(also(fstatfs64))]
pub unsafe fn fstatfs(fd: c_int, out: *mut c_void) -> c_int {
    stand_in_for(fd)
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        .map_or_else(|| unsafe { fstatfs::real(fd, out) }, |path| unsafe { statfs::real(path.as_c_str().into(), out) })
}

#[hook(also(fstatvfs64))]
pub unsafe fn fstatvfs(fd: c_int, out: *mut c_void) -> c_int {
    stand_in_for(fd).map_or_else(
        // SAFETY: the program's own arguments are passed on.
        || unsafe { fstatvfs::real(fd, out) },
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        |path| unsafe { statvfs::real(path.as_c_str().into(), out) },
    )
}

#[hook]
pub unsafe fn fpathconf(fd: c_int, name: c_int) -> c_long {
    stand_in_for(fd).map_or_else(
        // SAFETY: the program's own arguments are passed on.
        || unsafe { fpathconf::real(fd, name) },
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        |path| unsafe { pathconf::real(path.as_c_str().into(), name) },
    )
}

#[hook]
pub unsafe fn getxattr(path: CPath<'_>, name: CPath<'_>, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_attributes(path, true, Err(Errno::NODATA), |path| unsafe { getxattr::real(path, name, out, size) })
}

#[hook]
pub unsafe fn lgetxattr(path: CPath<'_>, name: CPath<'_>, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_attributes(path, false, Err(Errno::NODATA), |path| unsafe { lgetxattr::real(path, name, out, size) })
}

#[hook]
pub unsafe fn fgetxattr(fd: c_int, name: CPath<'_>, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program's own arguments are passed on.
    if status::is_stand_in(fd) { fail(Errno::NODATA) } else { unsafe { fgetxattr::real(fd, name, out, size) } }
}

#[hook]
pub unsafe fn listxattr(path: CPath<'_>, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_attributes(path, true, Ok(0), |path| unsafe { listxattr::real(path, out, size) })
}

#[hook]
pub unsafe fn llistxattr(path: CPath<'_>, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    about_attributes(path, false, Ok(0), |path| unsafe { llistxattr::real(path, out, size) })
}

#[hook]
pub unsafe fn flistxattr(fd: c_int, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program's own arguments are passed on.
    if status::is_stand_in(fd) { 0 } else { unsafe { flistxattr::real(fd, out, size) } }
}

// What is packed never changes, so the watch goes on something else that never does.
#[hook]
pub unsafe fn inotify_add_watch(queue: c_int, path: CPath<'_>, events: u32) -> c_int {
    let logic = |place: &Place<'_>| match place.what {
        What::Folder(_) if let Some(in_home) = place.folder_in_home().map_err(of_reader)? => Ok(Answer::to(&in_home)),
        What::Folder(_) if place.path.is_dir() => Ok(Answer::Pass),
        What::Packed(_) | What::Folder(_) => Ok(Answer::Redirect(c"/proc/sys/debug".into())),
        _ => on_disk(place),
    };
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    Request::new(Operation::Stat, path).route(logic, |_, path| unsafe { inotify_add_watch::real(queue, path, events) })
}
