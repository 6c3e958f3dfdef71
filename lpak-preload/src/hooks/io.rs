//! Reading, seeking, mapping and polling a served descriptor.

use libc::{iovec, pollfd};

use super::prelude::*;
use crate::files::mapping;

unsafe extern "C-unwind" {
    /// A thread that only ever reads must still be able to be cancelled.
    pub safe fn pthread_testcancel();
}

/// The most that Linux moves in one call.
const MAX_READ: usize = 0x7fff_f000;

/// Reads into `buffers` from `offset`, or from the descriptor's own. `None` if `fd` is not served.
///
/// # Safety
/// Each buffer is null or can be written.
#[inline]
unsafe fn serve(fd: c_int, buffers: &[iovec], offset: Option<i64>) -> Option<isize> {
    pthread_testcancel();
    let served = served::get(fd)?;
    if offset.is_some_and(|offset| offset < 0) {
        return Some(fail(Errno::INVAL));
    }
    let is_bad = buffers.iter().any(|buffer| buffer.iov_base.is_null() && buffer.iov_len > 0);
    let wanted = buffers.iter().fold(0, |sum: usize, buffer| sum.saturating_add(buffer.iov_len)).min(MAX_READ);
    let step = |at: u64| if is_bad { at } else { at + served.file.at(at, wanted).len() as u64 };
    let mut bytes = served.file.at(offset.map(|offset| offset as u64).or_else(|| served.advance(step))?, wanted);
    let count = bytes.len() as isize;
    if is_bad && count > 0 {
        return Some(fail(Errno::FAULT));
    }
    for buffer in buffers {
        let part = bytes.split_off(..buffer.iov_len.min(bytes.len())).unwrap_or_default();
        // SAFETY: the caller's promise, and `part` is no longer than the buffer.
        unsafe { buffer.iov_base.cast::<u8>().copy_from_nonoverlapping(part.as_ptr(), part.len()) };
    }
    Some(count)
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

hooks! {
    fn read | __read (fd: c_int, out: *mut c_void, size: usize) -> isize {
        serve(fd, &[iovec { iov_base: out, iov_len: size }], None).unwrap_or_else(|| read::real(fd, out, size))
    }

    fn pread | pread64 | __pread64 (fd: c_int, out: *mut c_void, size: usize, offset: i64) -> isize {
        serve(fd, &[iovec { iov_base: out, iov_len: size }], Some(offset)).unwrap_or_else(|| pread::real(fd, out, size, offset))
    }

    #[alone]
    fn __read_chk (fd: c_int, out: *mut c_void, size: usize, room: usize) -> isize {
        if size > room { __chk_fail() } else { read(fd, out, size) }
    }

    #[alone]
    fn __pread_chk | __pread64_chk (fd: c_int, out: *mut c_void, size: usize, offset: i64, room: usize) -> isize {
        if size > room { __chk_fail() } else { pread(fd, out, size, offset) }
    }

    fn readv (fd: c_int, buffers: *const iovec, count: c_int) -> isize {
        serve_vector(fd, buffers, count, None).unwrap_or_else(|| readv::real(fd, buffers, count))
    }

    fn preadv | preadv64 (fd: c_int, buffers: *const iovec, count: c_int, offset: i64) -> isize {
        serve_vector(fd, buffers, count, Some(offset)).unwrap_or_else(|| preadv::real(fd, buffers, count, offset))
    }

    fn preadv2 | preadv64v2 (fd: c_int, buffers: *const iovec, count: c_int, offset: i64, flags: c_int) -> isize {
        serve_vector(fd, buffers, count, (offset != -1).then_some(offset)).unwrap_or_else(|| preadv2::real(fd, buffers, count, offset, flags))
    }

    fn lseek | lseek64 | __lseek (fd: c_int, offset: i64, whence: c_int) -> i64 {
        let serve = || {
            let served = served::get(fd)?;
            let old = served.advance(|at| served.file.seek(at, offset, whence).unwrap_or(at))?;
            Some(reply(served.file.seek(old, offset, whence).map(|target| target as i64)))
        };
        serve().unwrap_or_else(|| lseek::real(fd, offset, whence))
    }

    fn mmap | mmap64 (address: *mut c_void, length: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64) -> *mut c_void {
        if flags & libc::MAP_ANONYMOUS == 0 && let Some(served) = served::get(fd) {
            if let Some(view) = mapping::view(&served.file, address, length, protection, flags, offset) {
                return view;
            }
            if let Err(cause) = served::promote(fd) {
                return fail::<isize>(cause) as *mut c_void;
            }
        }
        mmap::real(address, length, protection, flags, fd, offset)
    }

    fn posix_fadvise | posix_fadvise64 (fd: c_int, offset: i64, length: i64, advice: c_int) -> c_int {
        match served::get(fd) {
            Some(_) if length < 0 || !(0..=libc::POSIX_FADV_NOREUSE).contains(&advice) => libc::EINVAL,
            Some(_) => 0,
            None => posix_fadvise::real(fd, offset, length, advice),
        }
    }

    fn readahead (fd: c_int, offset: i64, length: usize) -> isize {
        if served::get(fd).is_some() { 0 } else { readahead::real(fd, offset, length) }
    }

    fn poll | __poll (set: *mut pollfd, count: libc::nfds_t, timeout: c_int) -> c_int {
        polled(set, count, || poll::real(set, count, timeout))
    }

    fn ppoll (set: *mut pollfd, count: libc::nfds_t, timeout: *const c_void, mask: *const c_void) -> c_int {
        polled(set, count, || ppoll::real(set, count, timeout, mask))
    }

    #[alone]
    fn __poll_chk (set: *mut pollfd, count: libc::nfds_t, timeout: c_int, room: usize) -> c_int {
        if count as usize > room / size_of::<pollfd>() { __chk_fail() } else { poll(set, count, timeout) }
    }

    #[alone]
    fn __ppoll_chk (set: *mut pollfd, count: libc::nfds_t, timeout: *const c_void, mask: *const c_void, room: usize) -> c_int {
        if count as usize > room / size_of::<pollfd>() { __chk_fail() } else { ppoll(set, count, timeout, mask) }
    }
}
