//! The working directory, links and real paths.

use super::prelude::*;
use crate::files::open;
use crate::view::base_folder::{self, Base};
use crate::view::locate;

fn moved(outcome: c_int) -> c_int {
    if outcome == 0 {
        base_folder::working_directory_changed();
    }
    outcome
}

fn ghost_working_directory() -> Option<Vec<u8>> {
    start::setup()?;
    Base::working_directory().filter(|base| base.is_ghost).map(|base| base.path)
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
    start::setup_for(path.bytes())?;
    let view = start::view()?;
    let absolute = locate::absolute(&view, AT_FDCWD, path.bytes())?;
    let walked = locate::walk(&view, &absolute, true);
    let is_ours = walked.as_ref().map_or_else(
        |_| locate::locate(&view.setup.roots, AT_FDCWD, path.bytes(), true).is_some(),
        |walked| walked.is_respelled,
    );
    is_ours.then(|| walked.map(|walked| walked.path.into_owned()))
}

/// Shows a stand-in, in a link that `readlink` has put in `out`, as what it stands for.
///
/// # Safety
/// `out` has room for `size` bytes, and holds `length` of them if that is not negative.
unsafe fn unmask(out: *mut u8, size: usize, length: isize) -> isize {
    // SAFETY: the caller's promise.
    unsafe {
        let target = usize::try_from(length)
            .ok()
            .filter(|_| start::setup().is_some())
            .map(|length| std::slice::from_raw_parts(out, length));
        let Some(path) = target.and_then(locate::unmasked) else { return length };
        out.copy_from_nonoverlapping(path.as_ptr(), path.len().min(size));
        path.len().min(size) as isize
    }
}

hooks! {
    fn chdir (path: CPath<'_>) -> c_int {
        let logic = |spot: &Spot<'_>| match spot.what {
            What::Folder(_) => rustix::process::fchdir(open::folder(spot.path, libc::O_PATH | libc::O_CLOEXEC)?).map(|()| Answer::Done(0)),
            What::Real => Ok(Answer::Pass),
            _ => Err(Errno::NOTDIR),
        };
        moved(Request::new(Operation::Stat, path).route(logic, |_, path| chdir::real(path)))
    }

    fn fchdir (fd: c_int) -> c_int {
        moved(fchdir::real(fd))
    }

    fn getcwd (out: *mut c_char, size: usize) -> *mut c_char {
        let (saved, real) = (errno::get(), getcwd::real(out, size));
        let Some(path) = (real.is_null() && errno::get() == libc::ENOENT).then(ghost_working_directory).flatten() else { return real };
        errno::set(saved);
        if size != 0 && size <= path.len() { fail(Errno::RANGE) } else { give(&path, out, size) }
    }

    #[alone]
    fn __getcwd_chk (out: *mut c_char, size: usize, room: usize) -> *mut c_char {
        if size > room { __chk_fail() } else { getcwd(out, size) }
    }

    #[alone]
    fn getwd (out: *mut c_char) -> *mut c_char {
        if out.is_null() { fail(Errno::INVAL) } else { getcwd(out, libc::PATH_MAX as usize) }
    }

    fn get_current_dir_name () -> *mut c_char {
        ghost_working_directory().map_or_else(|| get_current_dir_name::real(), |path| give(&path, std::ptr::null_mut(), 0))
    }

    fn realpath @ "GLIBC_2.3" (path: CPath<'_>, out: *mut c_char) -> *mut c_char {
        match contained(|| resolved_through_tree(path).transpose()) {
            Ok(None) => realpath::real(path, out),
            Ok(Some(real)) if real.len() >= libc::PATH_MAX as usize => fail(Errno::NAMETOOLONG),
            Ok(Some(_)) if super::stat::access(path, libc::F_OK) != 0 => std::ptr::null_mut(),
            Ok(Some(real)) => give(kernel::spelled(&real), out, 0),
            Err(cause) => fail(cause),
        }
    }

    #[alone]
    fn __realpath_chk (path: CPath<'_>, out: *mut c_char, room: usize) -> *mut c_char {
        if room < libc::PATH_MAX as usize { __chk_fail() } else { realpath(path, out) }
    }

    #[alone]
    fn canonicalize_file_name (path: CPath<'_>) -> *mut c_char {
        realpath(path, std::ptr::null_mut())
    }

    fn readlinkat (folder: c_int, path: CPath<'_>, out: *mut u8, size: usize) -> isize {
        let logic = |spot: &Spot<'_>| if let What::Packed(_) | What::Folder(_) = spot.what { Err(Errno::INVAL) } else { spot.on_disk() };
        let real = |folder: c_int, path: CPath<'_>| unmask(out, size, readlinkat::real(folder, path, out, size));
        Request::new(Operation::Stat, path).at(folder).following(false).route(logic, real)
    }

    #[alone]
    fn readlink (path: CPath<'_>, out: *mut u8, size: usize) -> isize {
        readlinkat(AT_FDCWD, path, out, size)
    }

    #[alone]
    fn __readlink_chk (path: CPath<'_>, out: *mut u8, size: usize, room: usize) -> isize {
        if size > room { __chk_fail() } else { readlink(path, out, size) }
    }

    #[alone]
    fn __readlinkat_chk (folder: c_int, path: CPath<'_>, out: *mut u8, size: usize, room: usize) -> isize {
        if size > room { __chk_fail() } else { readlinkat(folder, path, out, size) }
    }
}
