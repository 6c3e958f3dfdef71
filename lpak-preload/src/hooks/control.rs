//! Closing, duplicating and controlling a descriptor.

use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;

use rustix::fs::{Mode, OFlags};

use super::prelude::*;
use crate::files::sharing;
use crate::paths::base_folder;

const SETTABLE: c_int = libc::O_APPEND | libc::O_NONBLOCK | libc::O_NOATIME;

/// `real` gives the number of the duplicate.
fn duplicate(old: c_int, real: impl FnOnce() -> c_int) -> c_int {
    let twin = match sharing::prepare_duplicate(old) {
        Ok(twin) => twin,
        Err(cause) => return fail(cause),
    };
    let new = real();
    base_folder::forget_descriptor(new);
    let Some(twin) = twin else { return new };
    if new < 0 {
        let cause = errno::last();
        drop(twin);
        return fail(cause);
    }
    reply(contained(|| twin.attach(new)).map(|()| new).inspect_err(|_| kernel::close(new)))
}

fn duplicate_onto(old: c_int, new: c_int, real: impl FnOnce() -> c_int) -> c_int {
    let replace = || {
        if old != new && rustix::io::fcntl_getfd(kernel::borrow(old)).is_ok() {
            served::forget(new);
        }
        real()
    };
    // Copying before the call leaves `new` as it was if that fails.
    if old == new || new <= 2 { promoted(old, replace) } else { duplicate(old, replace) }
}

fn answer_or(fd: c_int, served_answer: Result<c_int>, real: impl FnOnce() -> c_int) -> c_int {
    if served::get(fd).is_some() { reply(served_answer) } else { real() }
}

/// A program flushes a folder to make a rename in it last, and with a home that rename was made there.
fn flush(fd: c_int, real: impl Fn(c_int) -> c_int) -> c_int {
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    match status::folder_in_home(fd).map(|folder| rustix::fs::open(&folder, flags, Mode::empty())) {
        Some(Ok(in_home)) => real(in_home.as_raw_fd()),
        _ => answer_or(fd, Ok(0), || real(fd)),
    }
}

#[hook(also(__close))]
pub unsafe fn close(fd: c_int) -> c_int {
    served::forget(fd);
    // SAFETY: the program's own arguments are passed on.
    unsafe { close::real(fd) }
}

#[hook(otherwise = old_glibc::close_range)]
pub unsafe fn close_range(first: c_uint, last: c_uint, flags: c_int) -> c_int {
    // With a flag, nothing is closed, or only in this thread's own table.
    if flags == 0 {
        served::forget_range(first..=last);
    }
    // SAFETY: the program's own arguments are passed on.
    unsafe { close_range::real(first, last, flags) }
}

#[hook(otherwise = old_glibc::closefrom)]
pub unsafe fn closefrom(first: c_int) {
    served::forget_range(first.max(0) as u32..=u32::MAX);
    // SAFETY: the program's own arguments are passed on.
    unsafe { closefrom::real(first) }
}

#[hook]
pub unsafe fn dup(fd: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    duplicate(fd, || unsafe { dup::real(fd) })
}

#[hook(also(__dup2))]
pub unsafe fn dup2(old: c_int, new: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    duplicate_onto(old, new, || unsafe { dup2::real(old, new) })
}

#[hook]
pub unsafe fn dup3(old: c_int, new: c_int, flags: c_int) -> c_int {
    if flags & !libc::O_CLOEXEC != 0 {
        fail(Errno::INVAL)
    } else {
        // SAFETY: the program's own arguments are passed on.
        duplicate_onto(old, new, || unsafe { dup3::real(old, new, flags) })
    }
}

#[hook(also(fcntl64, __fcntl))]
pub unsafe fn fcntl(fd: c_int, command: c_int, argument: usize) -> c_int {
    match (command, served::get(fd)) {
        (libc::F_GETFL, Some(served)) => served.flags.load(Relaxed),
        (libc::F_SETFL, Some(served)) => {
            served.flags.store(served.flags.load(Relaxed) & !SETTABLE | argument as c_int & SETTABLE, Relaxed);
            0
        }
        // SAFETY: the program's own arguments are passed on.
        (libc::F_GETFD | libc::F_SETFD, _) => unsafe { fcntl::real(fd, command, argument) },
        (libc::F_DUPFD | libc::F_DUPFD_CLOEXEC, _) => {
            // SAFETY: the program's own arguments are passed on.
            duplicate(fd, || unsafe { fcntl::real(fd, command, argument) })
        }
        // SAFETY: the program's own arguments are passed on.
        _ => promoted(fd, || unsafe { fcntl::real(fd, command, argument) }),
    }
}

#[hook]
pub unsafe fn ioctl(fd: c_int, request: libc::c_ulong, argument: usize) -> c_int {
    // SAFETY: the argument is what the request takes, which for `FIONREAD` is an `int` to write.
    unsafe {
        let Some(served) = served::get(fd) else { return ioctl::real(fd, request, argument) };
        match request {
            libc::FIOCLEX => fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC as usize),
            libc::FIONCLEX => fcntl(fd, libc::F_SETFD, 0),
            libc::TCGETS | libc::TIOCGWINSZ => fail(Errno::NOTTY),
            libc::FIONREAD
                if argument != 0
                    && let Some(offset) = served.move_offset(|offset| offset) =>
            {
                (argument as *mut c_int).write(served.file.status.size.wrapping_sub(offset) as c_int);
                0
            }
            _ => promoted(fd, || ioctl::real(fd, request, argument)),
        }
    }
}

#[hook]
pub unsafe fn isatty(fd: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    answer_or(fd, Err(Errno::NOTTY), || unsafe { isatty::real(fd) }).max(0)
}

#[hook]
pub unsafe fn tcgetattr(fd: c_int, out: *mut c_void) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    answer_or(fd, Err(Errno::NOTTY), || unsafe { tcgetattr::real(fd, out) })
}

#[hook]
pub unsafe fn fsync(fd: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    flush(fd, |fd| unsafe { fsync::real(fd) })
}

#[hook]
pub unsafe fn fdatasync(fd: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    flush(fd, |fd| unsafe { fdatasync::real(fd) })
}

#[hook(also(ftruncate64))]
pub unsafe fn ftruncate(fd: c_int, size: i64) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    answer_or(fd, Err(Errno::INVAL), || unsafe { ftruncate::real(fd, size) })
}

#[hook]
pub unsafe fn epoll_ctl(queue: c_int, operation: c_int, fd: c_int, event: *mut c_void) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    answer_or(fd, Err(Errno::PERM), || unsafe { epoll_ctl::real(queue, operation, fd, event) })
}

#[hook]
pub unsafe fn flock(fd: c_int, operation: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    promoted(fd, || unsafe { flock::real(fd, operation) })
}

#[hook(also(lockf64))]
pub unsafe fn lockf(fd: c_int, command: c_int, length: i64) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    promoted(fd, || unsafe { lockf::real(fd, command, length) })
}
