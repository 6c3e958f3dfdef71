//! Reading, seeking and polling a served descriptor.

use libc::{iovec, pollfd};

use super::prelude::*;

/// The most that Linux moves in one call.
const MAX_READ: usize = 0x7fff_f000;

/// Reads into `buffers` from `offset`, or from the descriptor's own. `None` if `fd` is not served.
///
/// # Safety
/// Each buffer is null or can be written.
#[inline]
unsafe fn serve(fd: c_int, buffers: &[iovec], offset: Option<i64>) -> Option<isize> {
    kernel::pthread_testcancel();
    let served = served::get_to_read(fd)?;
    if offset.is_some_and(|offset| offset < 0) {
        return Some(fail(Errno::INVAL));
    }
    let wanted = buffers.iter().fold(0, |sum: usize, buffer| sum.saturating_add(buffer.iov_len)).min(MAX_READ);
    let is_bad = buffers.iter().any(|buffer| buffer.iov_base.is_null() && buffer.iov_len > 0);
    let start = match offset {
        Some(offset) => offset as u64,
        None => served.take(if is_bad { 0 } else { wanted })?,
    };
    let (mut at, end) = (start, start + served.file.available(start, wanted) as u64);
    if is_bad && end > start {
        return Some(fail(Errno::FAULT));
    }
    for buffer in buffers {
        let count = buffer.iov_len.min((end - at) as usize);
        // SAFETY: the caller's promise, and `count` is within both the buffer and the file.
        if let Err(cause) = unsafe { served.file.read(buffer.iov_base.cast(), count, at) } {
            if offset.is_none() {
                served.move_offset(|now| if now == end { start } else { now });
            }
            return Some(fail(cause));
        }
        at += count as u64;
    }
    Some((end - start) as isize)
}

/// As [`serve`]. A count that the kernel would refuse is left for it to refuse.
unsafe fn serve_vector(fd: c_int, buffers: *const iovec, count: c_int, offset: Option<i64>) -> Option<isize> {
    if buffers.is_null() || !(1..=libc::UIO_MAXIOV).contains(&count) {
        return served::promote(fd).err().map(fail);
    }
    // SAFETY: the caller passes that many buffers.
    unsafe { serve(fd, std::slice::from_raw_parts(buffers, count as usize), offset) }
}

/// The kernel calls a placeholder invalid. A file is always ready.
unsafe fn polled(set: *mut pollfd, count: libc::nfds_t, mut real: impl FnMut() -> c_int) -> c_int {
    let mut ready = real();
    if ready <= 0 {
        return ready;
    }
    // SAFETY: the kernel has just written that many entries.
    for entry in unsafe { std::slice::from_raw_parts_mut(set, count as usize) } {
        if entry.revents == libc::POLLNVAL && served::get(entry.fd).is_some() {
            entry.revents = entry.events & (libc::POLLIN | libc::POLLOUT | libc::POLLRDNORM | libc::POLLWRNORM);
            if entry.revents == 0 {
                ready -= c_int::from(served::promote(entry.fd).is_ok());
            }
        }
    }
    if ready == 0 { real() } else { ready }
}

#[hook(also(__read))]
pub unsafe fn read(fd: c_int, out: *mut c_void, size: usize) -> isize {
    // SAFETY: the program gave these buffers to be filled.
    unsafe { serve(fd, &[iovec { iov_base: out, iov_len: size }], None) }
        // SAFETY: the program's own arguments are passed on.
        .unwrap_or_else(|| unsafe { read::real(fd, out, size) })
}

#[hook(also(pread64, __pread64))]
pub unsafe fn pread(fd: c_int, out: *mut c_void, size: usize, offset: i64) -> isize {
    // SAFETY: the program gave these buffers to be filled.
    unsafe { serve(fd, &[iovec { iov_base: out, iov_len: size }], Some(offset)) }
        // SAFETY: the program's own arguments are passed on.
        .unwrap_or_else(|| unsafe { pread::real(fd, out, size, offset) })
}

#[hook(alone)]
pub unsafe fn __read_chk(fd: c_int, out: *mut c_void, size: usize, room: usize) -> isize {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if size > room { __chk_fail() } else { unsafe { read(fd, out, size) } }
}

#[hook(also(__pread64_chk), alone)]
pub unsafe fn __pread_chk(fd: c_int, out: *mut c_void, size: usize, offset: i64, room: usize) -> isize {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if size > room { __chk_fail() } else { unsafe { pread(fd, out, size, offset) } }
}

#[hook]
pub unsafe fn readv(fd: c_int, buffers: *const iovec, count: c_int) -> isize {
    // SAFETY: the program gave these buffers to be filled.
    unsafe { serve_vector(fd, buffers, count, None) }.unwrap_or_else(|| unsafe { readv::real(fd, buffers, count) })
}

#[hook(also(preadv64))]
pub unsafe fn preadv(fd: c_int, buffers: *const iovec, count: c_int, offset: i64) -> isize {
    // SAFETY: the program gave these buffers to be filled.
    unsafe { serve_vector(fd, buffers, count, Some(offset)) }
        // SAFETY: the program's own arguments are passed on.
        .unwrap_or_else(|| unsafe { preadv::real(fd, buffers, count, offset) })
}

#[hook(also(preadv64v2))]
pub unsafe fn preadv2(fd: c_int, buffers: *const iovec, count: c_int, offset: i64, flags: c_int) -> isize {
    // SAFETY: the program gave these buffers to be filled.
    unsafe { serve_vector(fd, buffers, count, (offset != -1).then_some(offset)) }
        // SAFETY: the program's own arguments are passed on.
        .unwrap_or_else(|| unsafe { preadv2::real(fd, buffers, count, offset, flags) })
}

#[hook(also(lseek64, __lseek))]
pub unsafe fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64 {
    let serve = || {
        let served = served::get_to_read(fd)?;
        let old = served.move_offset(|at| served.file.seek(at, offset, whence).unwrap_or(at))?;
        Some(reply(served.file.seek(old, offset, whence).map(|target| target as i64)))
    };
    // SAFETY: the program gave these buffers to be filled.
    serve().unwrap_or_else(|| unsafe { lseek::real(fd, offset, whence) })
}

#[hook(also(posix_fadvise64))]
pub unsafe fn posix_fadvise(fd: c_int, offset: i64, length: i64, advice: c_int) -> c_int {
    match served::get(fd) {
        Some(_) if length < 0 || !(0..=libc::POSIX_FADV_NOREUSE).contains(&advice) => libc::EINVAL,
        Some(_) => 0,
        // SAFETY: the program's own arguments are passed on.
        None => unsafe { posix_fadvise::real(fd, offset, length, advice) },
    }
}

#[hook]
pub unsafe fn readahead(fd: c_int, offset: i64, length: usize) -> isize {
    // SAFETY: the program's own arguments are passed on.
    if served::get(fd).is_some() { 0 } else { unsafe { readahead::real(fd, offset, length) } }
}

#[hook(also(__poll))]
pub unsafe fn poll(set: *mut pollfd, count: libc::nfds_t, timeout: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    unsafe { polled(set, count, || poll::real(set, count, timeout)) }
}

#[hook]
pub unsafe fn ppoll(set: *mut pollfd, count: libc::nfds_t, timeout: *const c_void, mask: *const c_void) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    unsafe { polled(set, count, || ppoll::real(set, count, timeout, mask)) }
}

#[hook(alone)]
pub unsafe fn __poll_chk(set: *mut pollfd, count: libc::nfds_t, timeout: c_int, room: usize) -> c_int {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if count as usize > room / size_of::<pollfd>() { __chk_fail() } else { unsafe { poll(set, count, timeout) } }
}

#[hook(alone)]
pub unsafe fn __ppoll_chk(
    set: *mut pollfd,
    count: libc::nfds_t,
    timeout: *const c_void,
    mask: *const c_void,
    room: usize,
) -> c_int {
    // SAFETY: the program's own arguments, once they are seen to fit.
    if count as usize > room / size_of::<pollfd>() { __chk_fail() } else { unsafe { ppoll(set, count, timeout, mask) } }
}
