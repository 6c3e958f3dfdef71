//! Calls that hand a descriptor to the kernel, to glibc's own threads or to another process. It is made real first.

use libc::{aiocb, fd_set, msghdr};

use super::prelude::*;

/// # Safety
/// `message` is null, or as `sendmsg` takes it.
unsafe fn promote_rights(message: *const msghdr) -> Result<()> {
    // SAFETY: the macros stay within the control data.
    unsafe {
        let mut header = if message.is_null() { std::ptr::null_mut() } else { libc::CMSG_FIRSTHDR(message) };
        while let Some(control) = header.as_ref() {
            if (control.cmsg_level, control.cmsg_type) == (libc::SOL_SOCKET, libc::SCM_RIGHTS)
                && control.cmsg_len <= (*message).msg_controllen
            {
                let count = control.cmsg_len.saturating_sub(size_of::<libc::cmsghdr>()) / size_of::<c_int>();
                (0..count).try_for_each(|at| {
                    served::promote(libc::CMSG_DATA(header).cast::<c_int>().add(at).read_unaligned())
                })?;
            }
            header = libc::CMSG_NXTHDR(message, header);
        }
    }
    Ok(())
}

/// # Safety
/// Each set is null, or has at least `count` bits.
unsafe fn promote_sets(count: c_int, sets: [*mut fd_set; 3]) -> Result<()> {
    let is_in = |fd: c_int, set: &*mut fd_set| {
        // SAFETY: the caller gave `select` a set that holds this number.
        !set.is_null() && unsafe { *set.cast::<u8>().add(fd as usize / 8) } >> (fd % 8) & 1 == 1
    };
    served::numbers()
        .take_while(|fd| *fd < count)
        .filter(|fd| sets.iter().any(|set| is_in(*fd, set)))
        .try_for_each(served::promote)
}

#[hook(also(sendfile64))]
pub unsafe fn sendfile(to: c_int, from: c_int, offset: *mut i64, size: usize) -> isize {
    // SAFETY: the program's own arguments are passed on.
    promoted(from, || unsafe { sendfile::real(to, from, offset, size) })
}

#[hook]
pub unsafe fn splice(
    from: c_int,
    from_offset: *mut i64,
    to: c_int,
    to_offset: *mut i64,
    size: usize,
    flags: c_uint,
) -> isize {
    // SAFETY: the program's own arguments are passed on.
    promoted(from, || unsafe { splice::real(from, from_offset, to, to_offset, size, flags) })
}

#[hook]
pub unsafe fn copy_file_range(
    from: c_int,
    from_offset: *mut i64,
    to: c_int,
    to_offset: *mut i64,
    size: usize,
    flags: c_uint,
) -> isize {
    // SAFETY: each offset is null, or can be read and written.
    unsafe {
        let (saved, copied) =
            (errno::get(), promoted(from, || copy_file_range::real(from, from_offset, to, to_offset, size, flags)));
        if copied >= 0 || errno::get() != libc::EXDEV || !status::is_stand_in(from) {
            return copied;
        }
        // The copy is on another filesystem, though `stat` said that the file was not.
        errno::set(saved);
        let own_offset = (!to_offset.is_null()).then(|| libc::lseek(to, 0, libc::SEEK_CUR));
        if own_offset.is_some() {
            libc::lseek(to, *to_offset, libc::SEEK_SET);
        }
        let sent = sendfile::real(to, from, from_offset, size);
        if let Some(own_offset) = own_offset {
            *to_offset += sent.max(0) as i64;
            libc::lseek(to, own_offset, libc::SEEK_SET);
        }
        sent
    }
}

#[hook]
pub unsafe fn sendmsg(socket: c_int, message: *const msghdr, flags: c_int) -> isize {
    // SAFETY: `message` is null or as `sendmsg` takes it, and its copy differs only in the address.
    unsafe {
        if let Err(cause) = promote_rights(message) {
            return fail(cause);
        }
        let Some(given) = message.as_ref() else { return sendmsg::real(socket, message, flags) };
        super::socket::sending_to(given.msg_name.cast(), given.msg_namelen, |address, size| {
            sendmsg::real(socket, &msghdr { msg_name: address.cast_mut().cast(), msg_namelen: size, ..*given }, flags)
        })
    }
}

#[hook]
pub unsafe fn sendmmsg(socket: c_int, messages: *mut libc::mmsghdr, count: c_uint, flags: c_int) -> c_int {
    // SAFETY: `messages` is null, or holds `count` messages.
    unsafe {
        let promoted = (0..count as usize)
            .take_while(|_| !messages.is_null())
            .try_for_each(|at| promote_rights(messages.add(at).cast()));
        promoted.map_or_else(fail, |()| sendmmsg::real(socket, messages, count, flags))
    }
}

#[hook]
pub unsafe fn select(
    count: c_int,
    reads: *mut fd_set,
    writes: *mut fd_set,
    errors: *mut fd_set,
    timeout: *mut c_void,
) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { promote_sets(count, [reads, writes, errors]) }
        // SAFETY: the program's own arguments are passed on.
        .map_or_else(fail, |()| unsafe { select::real(count, reads, writes, errors, timeout) })
}

#[hook]
pub unsafe fn pselect(
    count: c_int,
    reads: *mut fd_set,
    writes: *mut fd_set,
    errors: *mut fd_set,
    timeout: *mut c_void,
    mask: *mut c_void,
) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { promote_sets(count, [reads, writes, errors]) }
        // SAFETY: the program's own arguments are passed on.
        .map_or_else(fail, |()| unsafe { pselect::real(count, reads, writes, errors, timeout, mask) })
}

#[hook(also(aio_read64), otherwise = old_glibc::aio_read)]
pub unsafe fn aio_read(request: *mut aiocb) -> c_int {
    // SAFETY: `request` is a control block.
    unsafe { promoted((*request).aio_fildes, || aio_read::real(request)) }
}

#[hook(also(lio_listio64), version = version::LIO_LISTIO, otherwise = old_glibc::lio_listio)]
pub unsafe fn lio_listio(mode: c_int, requests: *const *mut aiocb, count: c_int, event: *mut c_void) -> c_int {
    // SAFETY: `requests` holds `count` requests, each of which may be null.
    unsafe {
        let mut all = (0..count.max(0) as usize).filter_map(|at| (*requests.add(at)).as_ref());
        all.try_for_each(|request| served::promote(request.aio_fildes))
            .map_or_else(fail, |()| lio_listio::real(mode, requests, count, event))
    }
}
