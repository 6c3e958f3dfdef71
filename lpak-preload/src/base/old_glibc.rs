//! What a hook calls where glibc lacks its function. Each has that function's contract.
//!
//! Such a hook is still reached from other hooks, from `syscall()`, and through a weak reference.

use std::ffi::{CStr, c_int, c_long, c_uint, c_void};

use libc::{aiocb, mode_t, open_how};
use rustix::fs::Stat;
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

use super::c_path::CPath;
use super::environment::Strings;
use super::errno::fail;
use super::machine::{MKNOD_LAYOUT, STAT_LAYOUT, version};

// Before 2.33.
next_function!(fn xstat = __xstat(layout: c_int, path: CPath<'_>, out: *mut Stat) -> c_int);
next_function!(fn lxstat = __lxstat(layout: c_int, path: CPath<'_>, out: *mut Stat) -> c_int);
next_function!(fn fxstat = __fxstat(layout: c_int, fd: c_int, out: *mut Stat) -> c_int);
next_function!(fn fxstatat = __fxstatat(layout: c_int, folder: c_int, path: CPath<'_>, out: *mut Stat, flags: c_int) -> c_int);
next_function!(fn xmknodat = __xmknodat(layout: c_int, folder: c_int, path: CPath<'_>, mode: mode_t, device: *const u64) -> c_int);

pub unsafe fn stat(path: CPath<'_>, out: *mut Stat) -> c_int {
    // SAFETY: the same contract.
    unsafe { xstat(STAT_LAYOUT, path, out) }
}

pub unsafe fn lstat(path: CPath<'_>, out: *mut Stat) -> c_int {
    // SAFETY: the same contract.
    unsafe { lxstat(STAT_LAYOUT, path, out) }
}

pub unsafe fn fstat(fd: c_int, out: *mut Stat) -> c_int {
    // SAFETY: the same contract.
    unsafe { fxstat(STAT_LAYOUT, fd, out) }
}

pub unsafe fn fstatat(folder: c_int, path: CPath<'_>, out: *mut Stat, flags: c_int) -> c_int {
    // SAFETY: the same contract.
    unsafe { fxstatat(STAT_LAYOUT, folder, path, out, flags) }
}

pub unsafe fn mknodat(folder: c_int, path: CPath<'_>, mode: mode_t, device: u64) -> c_int {
    // SAFETY: the same contract.
    unsafe { xmknodat(MKNOD_LAYOUT, folder, path, mode, &device) }
}

next_function!(fn syscall = syscall(number: c_long, a: usize, b: usize, c: usize, d: usize, e: usize) -> c_long);

pub unsafe fn execveat(folder: c_int, path: CPath<'_>, arguments: Strings, variables: Strings, flags: c_int) -> c_int {
    // SAFETY: the same contract.
    unsafe {
        syscall(libc::SYS_execveat, folder as _, path.as_ptr() as _, arguments as _, variables as _, flags as _)
            as c_int
    }
}

pub unsafe fn openat2(folder: c_int, path: CPath<'_>, how: *const open_how, size: usize) -> c_int {
    // SAFETY: the same contract.
    unsafe { syscall(libc::SYS_openat2, folder as _, path.as_ptr() as _, how as _, size, 0) as c_int }
}

pub unsafe fn close_range(first: c_uint, last: c_uint, flags: c_int) -> c_int {
    // SAFETY: the same contract.
    unsafe { syscall(libc::SYS_close_range, first as _, last as _, flags as _, 0, 0) as c_int }
}

pub unsafe fn closefrom(first: c_int) {
    let first = first.max(0) as c_uint;
    // SAFETY: the program has asked for all of these to be closed.
    unsafe {
        if close_range(first, c_uint::MAX, 0) != 0 {
            for fd in u64::from(first)..getrlimit(Resource::Nofile).current.unwrap_or(0) {
                syscall(libc::SYS_close, fd as _, 0, 0, 0, 0);
            }
        }
    }
}

/// Before 2.34, asynchronous I/O is in librt, which a plugin may bring in long after the shim has started.
fn in_librt(name: &CStr, version: &str) -> *mut c_void {
    next_function!(fn dlopen = dlopen(path: CPath<'_>, flags: c_int) -> *mut c_void);
    // SAFETY: each string ends in NUL, and the library is never closed.
    unsafe {
        let library = dlopen(c"librt.so.1".into(), libc::RTLD_LAZY);
        if library.is_null() { library } else { libc::dlvsym(library, name.as_ptr(), version.as_ptr().cast()) }
    }
}

pub unsafe fn aio_read(request: *mut aiocb) -> c_int {
    type Call = unsafe extern "C" fn(*mut aiocb) -> c_int;
    // SAFETY: the symbol has this signature and the same contract.
    unsafe {
        let call = std::mem::transmute::<*mut c_void, Option<Call>>(in_librt(c"aio_read", version::FIRST));
        call.map_or_else(|| fail(Errno::NOSYS), |call| call(request))
    }
}

pub unsafe fn lio_listio(mode: c_int, requests: *const *mut aiocb, count: c_int, event: *mut c_void) -> c_int {
    type Call = unsafe extern "C-unwind" fn(c_int, *const *mut aiocb, c_int, *mut c_void) -> c_int;
    // SAFETY: the symbol has this signature and the same contract.
    unsafe {
        let call = std::mem::transmute::<*mut c_void, Option<Call>>(in_librt(c"lio_listio", version::LIO_LISTIO));
        call.map_or_else(|| fail(Errno::NOSYS), |call| call(mode, requests, count, event))
    }
}
