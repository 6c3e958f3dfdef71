//! Closing, duplicating and controlling a descriptor.

use std::sync::atomic::Ordering::Relaxed;

use super::prelude::*;
use crate::view::base_folder;

const SETTABLE: c_int = libc::O_APPEND | libc::O_NONBLOCK | libc::O_NOATIME;

fn fresh(fd: c_int) -> c_int {
    base_folder::forget_descriptor(fd);
    fd
}

fn duplicate_onto(old: c_int, new: c_int, real: impl FnOnce() -> c_int) -> c_int {
    promoted(old, || {
        if old != new && rustix::io::fcntl_getfd(kernel::borrow(old)).is_ok() {
            served::forget(new);
        }
        real()
    })
}

fn answer_or(fd: c_int, served_answer: Result<c_int>, real: impl FnOnce() -> c_int) -> c_int {
    if served::get(fd).is_some() { reply(served_answer) } else { real() }
}

hooks! {
    fn close | __close (fd: c_int) -> c_int {
        served::forget(fd);
        close::real(fd)
    }

    fn close_range (first: c_uint, last: c_uint, flags: c_int) -> c_int {
        // With a flag, nothing is closed, or only in this thread's own table.
        if flags == 0 {
            served::forget_range(first..=last);
        }
        close_range::real(first, last, flags)
    }

    fn closefrom (first: c_int) -> () {
        served::forget_range(first.max(0) as u32..=u32::MAX);
        closefrom::real(first)
    }

    fn dup (fd: c_int) -> c_int {
        promoted(fd, || fresh(dup::real(fd)))
    }

    fn dup2 | __dup2 (old: c_int, new: c_int) -> c_int {
        duplicate_onto(old, new, || dup2::real(old, new))
    }

    fn dup3 (old: c_int, new: c_int, flags: c_int) -> c_int {
        if flags & !libc::O_CLOEXEC != 0 { fail(Errno::INVAL) } else { duplicate_onto(old, new, || dup3::real(old, new, flags)) }
    }

    fn fcntl | fcntl64 | __fcntl (fd: c_int, command: c_int, argument: usize) -> c_int {
        match (command, served::get(fd)) {
            (libc::F_GETFL, Some(served)) => served.flags.load(Relaxed),
            (libc::F_SETFL, Some(served)) => {
                served.flags.store(served.flags.load(Relaxed) & !SETTABLE | argument as c_int & SETTABLE, Relaxed);
                0
            }
            (libc::F_GETFD | libc::F_SETFD, _) => fcntl::real(fd, command, argument),
            (libc::F_DUPFD | libc::F_DUPFD_CLOEXEC, _) => promoted(fd, || fresh(fcntl::real(fd, command, argument))),
            _ => promoted(fd, || fcntl::real(fd, command, argument)),
        }
    }

    fn ioctl (fd: c_int, request: libc::c_ulong, argument: usize) -> c_int {
        let Some(served) = served::get(fd) else { return ioctl::real(fd, request, argument) };
        match request {
            libc::FIOCLEX => fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC as usize),
            libc::FIONCLEX => fcntl(fd, libc::F_SETFD, 0),
            libc::TCGETS | libc::TIOCGWINSZ => fail(Errno::NOTTY),
            libc::FIONREAD if argument != 0 && let Some(offset) = served.advance(|offset| offset) => {
                (argument as *mut c_int).write(served.file.identity.size.wrapping_sub(offset) as c_int);
                0
            }
            _ => promoted(fd, || ioctl::real(fd, request, argument)),
        }
    }

    fn isatty (fd: c_int) -> c_int {
        answer_or(fd, Err(Errno::NOTTY), || isatty::real(fd)).max(0)
    }

    fn tcgetattr (fd: c_int, out: *mut c_void) -> c_int {
        answer_or(fd, Err(Errno::NOTTY), || tcgetattr::real(fd, out))
    }

    fn fsync (fd: c_int) -> c_int {
        answer_or(fd, Ok(0), || fsync::real(fd))
    }

    fn fdatasync (fd: c_int) -> c_int {
        answer_or(fd, Ok(0), || fdatasync::real(fd))
    }

    fn ftruncate | ftruncate64 (fd: c_int, size: i64) -> c_int {
        answer_or(fd, Err(Errno::INVAL), || ftruncate::real(fd, size))
    }

    fn epoll_ctl (queue: c_int, operation: c_int, fd: c_int, event: *mut c_void) -> c_int {
        answer_or(fd, Err(Errno::PERM), || epoll_ctl::real(queue, operation, fd, event))
    }

    fn flock (fd: c_int, operation: c_int) -> c_int {
        promoted(fd, || flock::real(fd, operation))
    }

    fn lockf | lockf64 (fd: c_int, command: c_int, length: i64) -> c_int {
        promoted(fd, || lockf::real(fd, command, length))
    }
}
