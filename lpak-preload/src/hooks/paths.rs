//! The working directory, links and real paths.

use super::prelude::*;
use crate::files::open;
use crate::paths::base_folder::{self, Base};
use crate::paths::{locate, walk};

fn moved(outcome: c_int) -> c_int {
    if outcome == 0 {
        base_folder::working_directory_changed();
    }
    outcome
}

fn stood_in_working_directory() -> Option<Vec<u8>> {
    state::setup()?;
    Base::working_directory()
        .filter(|base| base.is_stand_in && !base.path.ends_with(b" (deleted)"))
        .map(|base| base.path)
}

/// Copies `text` and a NUL to `out`, or to a new block of at least `size` bytes if that is null.
///
/// # Safety
/// `out` is null or has room for both.
unsafe fn give(text: &[u8], out: *mut c_char, size: usize) -> *mut c_char {
    // SAFETY: the caller's promise, or a block of that size.
    unsafe {
        let out = if out.is_null() { libc::calloc(size.max(text.len() + 1), 1).cast() } else { out };
        if !out.is_null() {
            out.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
            out.add(text.len()).write(0);
        }
        out
    }
}

/// The path with its links resolved, if the kernel could not work that out alone.
fn resolved_through_tree(path: CPath<'_>) -> Option<Result<Vec<u8>>> {
    let (setup, current) = start::setup_for(path.bytes()).zip(state::current())?;
    let absolute = locate::absolute(&setup.roots, AT_FDCWD, path.bytes())?;
    let walked = bypass::during(|| walk::walk(current.view(), &absolute, true));
    let is_ours = walked.as_ref().map_or_else(
        |_| locate::locate(&setup.roots, AT_FDCWD, path.bytes(), true).is_some(),
        |walked| walked.is_respelled,
    );
    is_ours.then(|| walked.map(|walked| walked.path.into_owned()))
}

/// Makes the `real` call, and shows a stand-in as what it stands for. Nothing past the result is written to `out`.
///
/// # Safety
/// `out` is null, or has room for `size` bytes.
unsafe fn read_unmasked(out: *mut u8, size: usize, real: impl FnOnce(*mut u8, usize) -> isize) -> isize {
    if out.is_null() || size as c_int <= 0 || state::setup().is_none() {
        return real(out, size);
    }
    let mut target = Vec::with_capacity(libc::PATH_MAX as usize);
    let Ok(length) = usize::try_from(real(target.as_mut_ptr(), target.capacity())) else { return -1 };
    // SAFETY: the call has written that many bytes, and no more are copied than `out` has room for.
    unsafe {
        target.set_len(length);
        let target = walk::unmasked(&target).unwrap_or(target);
        out.copy_from_nonoverlapping(target.as_ptr(), target.len().min(size));
        target.len().min(size) as isize
    }
}

#[hook]
pub unsafe fn chdir(path: CPath<'_>) -> c_int {
    let logic = |place: &Place<'_>| match place.what {
        What::Folder(_) => {
            rustix::process::fchdir(open::folder(place, libc::O_PATH | libc::O_CLOEXEC, rustix::fs::Access::EXEC_OK)?)
                .map(|()| Answer::Done(0))
        }
        What::Real => Ok(Answer::Pass),
        _ => Err(Errno::NOTDIR),
    };
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    moved(Request::new(Operation::Stat, path).route(logic, |_, path| unsafe { chdir::real(path) }))
}

#[hook]
pub unsafe fn fchdir(fd: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    moved(unsafe { fchdir::real(fd) })
}

#[hook]
pub unsafe fn getcwd(out: *mut c_char, size: usize) -> *mut c_char {
    // SAFETY: the program's own arguments are passed on.
    let (saved, real) = (errno::get(), unsafe { getcwd::real(out, size) });
    let Some(path) = (real.is_null() && errno::get() == libc::ENOENT).then(stood_in_working_directory).flatten() else {
        return real;
    };
    errno::set(saved);
    // SAFETY: the program gave `out` for the result.
    if size != 0 && size <= path.len() { fail(Errno::RANGE) } else { unsafe { give(&path, out, size) } }
}

#[hook(alone)]
pub unsafe fn __getcwd_chk(out: *mut c_char, size: usize, room: usize) -> *mut c_char {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if size > room { __chk_fail() } else { unsafe { getcwd(out, size) } }
}

#[hook(alone)]
pub unsafe fn getwd(out: *mut c_char) -> *mut c_char {
    // SAFETY: it asks no more of its arguments than this call does.
    if out.is_null() { fail(Errno::INVAL) } else { unsafe { getcwd(out, libc::PATH_MAX as usize) } }
}

#[hook]
pub unsafe fn get_current_dir_name() -> *mut c_char {
    stood_in_working_directory()
        // SAFETY: the program gave `out` for the result.
        .map_or_else(|| unsafe { get_current_dir_name::real() }, |path| unsafe { give(&path, std::ptr::null_mut(), 0) })
}

#[hook(version = version::REALPATH)]
pub unsafe fn realpath(path: CPath<'_>, out: *mut c_char) -> *mut c_char {
    match contained(|| resolved_through_tree(path).transpose()) {
        // SAFETY: the program's own arguments are passed on.
        Ok(None) => unsafe { realpath::real(path, out) },
        Ok(Some(real)) if real.len() >= libc::PATH_MAX as usize => fail(Errno::NAMETOOLONG),
        // SAFETY: it asks no more of its arguments than this call does.
        Ok(Some(_)) if unsafe { super::stat::access(path, libc::F_OK) } != 0 => std::ptr::null_mut(),
        // SAFETY: the program gave `out` for the result.
        Ok(Some(real)) => unsafe { give(kernel::spelled(&real), out, 0) },
        Err(cause) => fail(cause),
    }
}

#[hook(alone)]
pub unsafe fn __realpath_chk(path: CPath<'_>, out: *mut c_char, room: usize) -> *mut c_char {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if room < libc::PATH_MAX as usize { __chk_fail() } else { unsafe { realpath(path, out) } }
}

#[hook(alone)]
pub unsafe fn canonicalize_file_name(path: CPath<'_>) -> *mut c_char {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { realpath(path, std::ptr::null_mut()) }
}

#[hook]
pub unsafe fn readlinkat(folder: c_int, path: CPath<'_>, out: *mut u8, size: usize) -> isize {
    let logic = |place: &Place<'_>| {
        if let Some(folder) = bypass::during(|| place.real_folder_behind_link()).map_err(of_reader)? {
            let target = [locate::PAST_THE_VIEW, kernel::as_bytes(&folder)].concat();
            // SAFETY: `out` has room for `size` bytes.
            unsafe { out.copy_from_nonoverlapping(target.as_ptr(), target.len().min(size)) };
            return Ok(Answer::Done(target.len().min(size) as isize));
        }
        if let What::Packed(_) | What::Folder(_) = place.what { Err(Errno::INVAL) } else { on_disk(place) }
    };
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |folder: c_int, path: CPath<'_>| unsafe {
        read_unmasked(out, size, |out, size| readlinkat::real(folder, path, out, size))
    };
    Request::new(Operation::Stat, path).at(folder).following(false).route(logic, real)
}

#[hook(alone)]
pub unsafe fn readlink(path: CPath<'_>, out: *mut u8, size: usize) -> isize {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { readlinkat(AT_FDCWD, path, out, size) }
}

#[hook(alone)]
pub unsafe fn __readlink_chk(path: CPath<'_>, out: *mut u8, size: usize, room: usize) -> isize {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if size > room { __chk_fail() } else { unsafe { readlink(path, out, size) } }
}

#[hook(alone)]
pub unsafe fn __readlinkat_chk(folder: c_int, path: CPath<'_>, out: *mut u8, size: usize, room: usize) -> isize {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if size > room { __chk_fail() } else { unsafe { readlinkat(folder, path, out, size) } }
}
