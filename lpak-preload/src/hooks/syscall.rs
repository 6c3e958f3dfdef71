//! `syscall()`, which libuv and others use for calls that once had no wrapper.

use libc::*;

use super::prelude::{Arguments, CPath, Errno, fail, served, state};
use super::{attributes, control, io, memory, modify, open, paths, process, readdir, rename, share, stat};
use crate::files::sharing::{self, Sharing};

/// The sixth argument is on the stack, so each of these is declared with all of them.
type Call = unsafe extern "C-unwind" fn(c_long, usize, usize, usize, usize, usize, usize) -> c_long;

/// Turns a register into an argument.
trait Argument {
    unsafe fn of(register: usize) -> Self;
}

macro_rules! arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            unsafe fn of(register: usize) -> $type {
                register as $type
            }
        }
    )*};
}

arguments!(i32, u32, i64, u64, usize);

impl<T> Argument for *mut T {
    unsafe fn of(register: usize) -> *mut T {
        register as *mut T
    }
}

impl<T> Argument for *const T {
    unsafe fn of(register: usize) -> *const T {
        register as *const T
    }
}

impl Argument for CPath<'_> {
    unsafe fn of(register: usize) -> Self {
        // SAFETY: the system call takes a path here.
        unsafe { CPath::from_ptr(register as *const c_char) }
    }
}

/// Sends each number to the hook of the same meaning. The letters stand for the system call's arguments, in order.
macro_rules! translations {
    ([$a:ident $b:ident $c:ident $d:ident $e:ident $f:ident] $($(#[$only:meta])? $number:path => $hook:path[$($argument:ident)*],)*) => {
        fn translation(number: c_long) -> Option<Call> {
            match number {
                $($(#[$only])? number if number == $number => {
                    #[allow(unused_variables, clippy::unnecessary_cast)]
                    unsafe extern "C-unwind" fn call(_: c_long, $a: usize, $b: usize, $c: usize, $d: usize, $e: usize, $f: usize) -> c_long {
                        // SAFETY: the hook takes what the system call takes.
                        unsafe { $hook($(Argument::of($argument)),*) as c_long }
                    }
                    Some(call)
                })*
                _ => None,
            }
        }
    };
}

translations! {
    [a b c d e f]
    #[cfg(target_arch = "x86_64")] SYS_open => open::open[a b c],
    SYS_openat => open::openat[a b c d],
    SYS_openat2 => open::openat2[a b c d],
    #[cfg(target_arch = "x86_64")] SYS_creat => open::creat[a b],
    SYS_close => control::close[a],
    SYS_close_range => control::close_range[a b c],
    SYS_dup => control::dup[a],
    #[cfg(target_arch = "x86_64")] SYS_dup2 => control::dup2[a b],
    SYS_dup3 => control::dup3[a b c],
    SYS_fcntl => control::fcntl[a b c],
    SYS_ioctl => control::ioctl[a b c],
    SYS_read => io::read[a b c],
    SYS_pread64 => io::pread[a b c d],
    SYS_readv => io::readv[a b c],
    SYS_preadv => io::preadv[a b c d],
    SYS_preadv2 => io::preadv2[a b c d f],
    SYS_lseek => io::lseek[a b c],
    SYS_mmap => memory::mmap[a b c d e f],
    #[cfg(target_arch = "x86_64")] SYS_stat => stat::stat[a b],
    #[cfg(target_arch = "x86_64")] SYS_lstat => stat::lstat[a b],
    SYS_fstat => stat::fstat[a b],
    SYS_newfstatat => stat::fstatat[a b c d],
    SYS_statx => stat::statx[a b c d e],
    #[cfg(target_arch = "x86_64")] SYS_access => stat::access[a b],
    SYS_faccessat => faccessat_without_flags[a b c],
    SYS_faccessat2 => stat::faccessat[a b c d],
    SYS_statfs => attributes::statfs[a b],
    SYS_fstatfs => attributes::fstatfs[a b],
    SYS_getdents64 => readdir::getdents64[a b c],
    SYS_chdir => paths::chdir[a],
    SYS_fchdir => paths::fchdir[a],
    SYS_getcwd => getcwd_length[a b],
    #[cfg(target_arch = "x86_64")] SYS_readlink => paths::readlink[a b c],
    SYS_readlinkat => paths::readlinkat[a b c d],
    #[cfg(target_arch = "x86_64")] SYS_mkdir => modify::mkdir[a b],
    SYS_mkdirat => modify::mkdirat[a b c],
    #[cfg(target_arch = "x86_64")] SYS_unlink => modify::unlink[a],
    SYS_unlinkat => modify::unlinkat[a b c],
    #[cfg(target_arch = "x86_64")] SYS_rmdir => modify::rmdir[a],
    #[cfg(target_arch = "x86_64")] SYS_rename => rename::rename[a b],
    SYS_renameat => rename::renameat[a b c d],
    SYS_renameat2 => rename::renameat2[a b c d e],
    SYS_linkat => rename::linkat[a b c d e],
    SYS_symlinkat => modify::symlinkat[a b c],
    SYS_sendfile => share::sendfile[a b c d],
    SYS_splice => share::splice[a b c d e f],
    SYS_copy_file_range => share::copy_file_range[a b c d e f],
    SYS_sendmsg => share::sendmsg[a b c],
    SYS_execve => process::execve[a b c],
    SYS_execveat => process::execveat[a b c d e],
}

unsafe fn faccessat_without_flags(folder: c_int, path: CPath<'_>, wanted: c_int) -> c_int {
    // SAFETY: the same contract.
    unsafe { stat::faccessat(folder, path, wanted, 0) }
}

unsafe fn getcwd_length(out: *mut c_char, size: usize) -> c_long {
    if out.is_null() {
        return fail(Errno::FAULT);
    }
    // SAFETY: the same contract, and on success `out` holds a C string.
    unsafe { if paths::getcwd(out, size).is_null() { -1 } else { strlen(out) as c_long + 1 } }
}

unsafe fn choose_for(arguments: &mut Arguments) -> Option<usize> {
    let number = arguments[0] as c_long;
    if number == SYS_futex || state::setup().is_none() {
        return None;
    }
    #[allow(non_upper_case_globals)]
    match number {
        #[cfg(target_arch = "x86_64")]
        SYS_fork => process::prepare_clone(0),
        #[cfg(target_arch = "x86_64")]
        SYS_vfork => process::prepare_clone(process::VFORK),
        SYS_clone => process::prepare_clone(arguments[1]),
        // SAFETY: the arguments of `clone3` start with its flags.
        SYS_clone3 if arguments[1] != 0 => process::prepare_clone(unsafe { *(arguments[1] as *const usize) }),
        SYS_io_uring_setup | SYS_io_setup => {
            served::stop_serving();
            sharing::prepare(Sharing::Kernel);
            None
        }
        _ => translation(number).map(|call| call as usize),
    }
}

trampolines! {
    syscall => choose_for;
}
