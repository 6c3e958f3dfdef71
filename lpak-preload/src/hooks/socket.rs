//! Unix sockets, whose addresses are paths. One that is made under a root goes to home, like any new file.

use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};

use libc::{sockaddr, sockaddr_un, socklen_t};
use lpak_reader::unstable::view::Change;
use rustix::fs::{Mode, OFlags};

use super::prelude::*;
use crate::base::fd_table::FdTable;

const PATH_AT: usize = offset_of!(sockaddr_un, sun_path);
const MAX_PATH: usize = size_of::<sockaddr_un>() - PATH_AT - 1;

/// For each socket that was bound elsewhere than the program said: the address that it got, and the one that it gave.
static BOUND: FdTable<(Vec<u8>, Vec<u8>)> = FdTable::new();

/// The path in an address, unless that is of another family, or abstract.
///
/// # Safety
/// `address` is null, or has `size` bytes.
#[inline]
unsafe fn path_in(address: *const sockaddr, size: socklen_t) -> Option<std::ffi::CString> {
    let is_plausible = !address.is_null() && (PATH_AT + 1..=size_of::<sockaddr_un>()).contains(&(size as usize));
    // SAFETY: the caller's promise.
    let bytes = is_plausible.then(|| unsafe { std::slice::from_raw_parts(address.cast::<u8>(), size as usize) })?;
    let path = bytes.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?.split(|byte| *byte == 0).next()?;
    (!path.is_empty()).then(|| kernel::c_string(path))
}

fn address_of(path: &[u8]) -> Vec<u8> {
    [&(libc::AF_UNIX as u16).to_ne_bytes()[..], path, &[0]].concat()
}

/// An address has little room, so a long path is reached through a descriptor on its folder, which is returned too.
fn reach(path: &[u8]) -> Result<(Vec<u8>, Option<OwnedFd>)> {
    if path.len() <= MAX_PATH {
        return Ok((address_of(path), None));
    }
    let parent = kernel::parent(path);
    let folder = rustix::fs::open(parent, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    let short = [format!("/proc/self/fd/{}", folder.as_raw_fd()).as_bytes(), &path[parent.len()..]].concat();
    if short.len() <= MAX_PATH { Ok((address_of(&short), Some(folder))) } else { Err(Errno::NAMETOOLONG) }
}

/// Calls `real` with the address of the socket that `address` means in the view.
///
/// # Safety
/// As for [`path_in`].
#[inline]
pub unsafe fn sending_to<R: errno::Returned>(
    address: *const sockaddr,
    size: socklen_t,
    mut real: impl FnMut(*const sockaddr, socklen_t) -> R,
) -> R {
    // SAFETY: the caller's promise.
    let Some(given) = (unsafe { path_in(address, size) }) else { return real(address, size) };
    let logic = |place: &Place<'_>| match place.what {
        What::Packed(_) | What::Folder(_) => Err(Errno::CONNREFUSED),
        _ => on_disk(place),
    };
    Request::new(Operation::Stat, given.as_c_str().into()).route(logic, |_, path| match reach(path.bytes()) {
        _ if path.as_ptr() == given.as_ptr() => real(address, size),
        Ok((other, _folder)) => real(other.as_ptr().cast(), other.len() as socklen_t),
        Err(cause) => fail(cause),
    })
}

#[hook]
pub unsafe fn bind(socket: c_int, address: *const sockaddr, size: socklen_t) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    let Some(given) = (unsafe { path_in(address, size) }) else { return unsafe { bind::real(socket, address, size) } };
    let real = |_, path: CPath<'_>| match reach(path.bytes()) {
        // SAFETY: the program's own arguments are passed on.
        _ if path.as_ptr() == given.as_ptr() => unsafe { bind::real(socket, address, size) },
        Ok((other, _folder)) => {
            // SAFETY: the program's own arguments are passed on.
            let outcome = unsafe { bind::real(socket, other.as_ptr().cast(), other.len() as socklen_t) };
            if outcome == 0 {
                let _only_getsockname_needs_it = BOUND.insert(socket, (other, address_of(given.as_bytes())));
            }
            outcome
        }
        Err(cause) => fail(cause),
    };
    match Request::new(Operation::Write, given.as_c_str().into()).following(false).change(Change::Add, real) {
        -1 if errno::get() == libc::EEXIST => fail(Errno::ADDRINUSE),
        outcome => outcome,
    }
}

#[hook(also(__connect))]
pub unsafe fn connect(socket: c_int, address: *const sockaddr, size: socklen_t) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    unsafe { sending_to(address, size, |address, size| connect::real(socket, address, size)) }
}

#[hook]
pub unsafe fn sendto(
    socket: c_int,
    data: *const c_void,
    length: usize,
    flags: c_int,
    address: *const sockaddr,
    size: socklen_t,
) -> isize {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    unsafe { sending_to(address, size, |address, size| sendto::real(socket, data, length, flags, address, size)) }
}

#[hook]
pub unsafe fn getsockname(socket: c_int, out: *mut sockaddr, size: *mut socklen_t) -> c_int {
    // SAFETY: `out` has room for `*size` bytes.
    unsafe {
        let Some(bound) = BOUND.read(socket).filter(|_| !out.is_null() && !size.is_null()) else {
            return getsockname::real(socket, out, size);
        };
        let (mut actual, mut actual_size) = ([0u8; size_of::<sockaddr_un>()], size_of::<sockaddr_un>() as socklen_t);
        let is_it = getsockname::real(socket, actual.as_mut_ptr().cast(), &mut actual_size) == 0
            && actual.starts_with(&bound.0);
        if !is_it {
            return getsockname::real(socket, out, size);
        }
        out.cast::<u8>().copy_from_nonoverlapping(bound.1.as_ptr(), bound.1.len().min(*size as usize));
        *size = bound.1.len() as socklen_t;
        0
    }
}
