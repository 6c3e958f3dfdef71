//! Mapping a served descriptor.

use std::os::fd::AsRawFd;

use super::prelude::*;
use crate::files::{mapped_copy, mapping};

#[hook(also(mmap64))]
pub unsafe fn mmap(
    address: *mut c_void,
    length: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the program's own arguments are passed on, with a descriptor of the same bytes.
    let real = |fd: c_int| unsafe { mmap::real(address, length, protection, flags, fd, offset) };
    let Some(served) = (flags & libc::MAP_ANONYMOUS == 0).then(|| served::get(fd)).flatten() else { return real(fd) };
    let map = || {
        // SAFETY: it asks no more of its arguments than this call does.
        if let Some(view) = unsafe { mapping::view(&served.file, address, length, protection, flags, offset) }? {
            return Ok(view);
        }
        let Some((copy, reader)) = contained(|| served.mapped_copy.reader(&served.file))? else {
            return served::promote(fd).map(|()| real(fd));
        };
        let start = real(reader.as_raw_fd());
        if start != libc::MAP_FAILED {
            copy.note_mapping(start.addr(), length);
        }
        Ok(start)
    };
    map().unwrap_or_else(|cause| fail::<isize>(cause) as *mut c_void)
}

#[hook]
pub unsafe fn munmap(address: *mut c_void, length: usize) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    let outcome = unsafe { munmap::real(address, length) };
    mapped_copy::after_unmapping(address.addr(), length);
    outcome
}
