//! `scandir` and `glob`, which in glibc list folders where no hook sees it.

use libc::dirent64;

use super::prelude::*;
use super::{readdir, stat};

type Filter = Option<unsafe extern "C-unwind" fn(*const dirent64) -> c_int>;
pub type Compare = Option<unsafe extern "C" fn(*const c_void, *const c_void) -> c_int>;

#[repr(C)]
pub struct Glob {
    count: usize,
    paths: *mut *mut c_char,
    reserved: usize,
    flags: c_int,
    /// closedir, readdir, opendir, lstat and stat.
    functions: [*const (); 5],
}

#[hook(also(scandirat64))]
pub unsafe fn scandirat(
    folder: c_int,
    path: CPath<'_>,
    out: *mut *mut *mut dirent64,
    filter: Filter,
    compare: Compare,
) -> c_int {
    // SAFETY: each block is checked before it is written, and is either the program's to free or is freed here.
    unsafe {
        if start::setup_for(path.bytes()).is_none() {
            return scandirat::real(folder, path, out, filter, compare);
        }
        let (saved, mut kept) = (errno::get(), Vec::new());
        let listed = readdir::each_entry(folder, path, |entry| {
            if filter.is_none_or(|filter| filter(entry) != 0) {
                let copy = libc::malloc(entry.d_reclen.into());
                kept.push(if copy.is_null() {
                    copy
                } else {
                    libc::memcpy(copy, std::ptr::from_ref(entry).cast(), entry.d_reclen.into())
                });
            }
        });
        let array = if kept.is_empty() { std::ptr::null_mut() } else { libc::malloc(size_of_val(&kept[..])) };
        if listed.is_err() || kept.iter().any(|entry| entry.is_null() || array.is_null()) {
            kept.into_iter().chain([array]).for_each(|block| libc::free(block));
            return fail(listed.err().unwrap_or(Errno::NOMEM));
        }
        if !kept.is_empty() {
            array.cast::<*mut c_void>().copy_from_nonoverlapping(kept.as_ptr(), kept.len());
            compare.inspect(|_| libc::qsort(array, kept.len(), size_of::<usize>(), compare));
        }
        *out = array.cast();
        errno::set(saved);
        kept.len() as c_int
    }
}

#[hook(also(scandir64), alone)]
pub unsafe fn scandir(path: CPath<'_>, out: *mut *mut *mut dirent64, filter: Filter, compare: Compare) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { scandirat(AT_FDCWD, path, out, filter, compare) }
}

#[hook(also(glob64), version = version::GLOB)]
pub unsafe fn glob(pattern: CPath<'_>, flags: c_int, on_error: *const c_void, out: *mut Glob) -> c_int {
    // SAFETY: `out` is a `glob_t`, and the functions put in it are those that glibc expects.
    unsafe {
        if out.is_null() || flags & libc::GLOB_ALTDIRFUNC != 0 || start::setup_for(pattern.bytes()).is_none() {
            return glob::real(pattern, flags, on_error, out);
        }
        (*out).functions =
            [readdir::closedir as _, readdir::readdir as _, readdir::opendir as _, stat::lstat as _, stat::stat as _];
        let outcome = glob::real(pattern, flags | libc::GLOB_ALTDIRFUNC, on_error, out);
        (*out).flags &= !libc::GLOB_ALTDIRFUNC;
        outcome
    }
}
