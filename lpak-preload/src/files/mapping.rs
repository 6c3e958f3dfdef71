//! `mmap` of a served descriptor, with no copy.

use std::ffi::{c_int, c_void};

use super::packed_file::PackedFile;
use crate::base::errno::Result;
use crate::base::machine::page_size;

unsafe extern "C" {
    fn mremap(old: *mut c_void, old_size: usize, new_size: usize, flags: c_int, ...) -> *mut c_void;
}

/// A copy-on-write view of part of the pack's own private mapping, or `None` if it takes a real descriptor.
///
/// # Safety
/// With `MAP_FIXED`, whatever is at `address` is replaced.
pub unsafe fn view(
    file: &PackedFile,
    address: *mut c_void,
    length: usize,
    protection: c_int,
    flags: c_int,
    offset: i64,
) -> Result<Option<*mut c_void>> {
    let (Ok(offset), Some(length)) = (usize::try_from(offset), length.checked_next_multiple_of(page_size())) else {
        return Ok(None);
    };
    let is_fixed = flags & libc::MAP_FIXED != 0;
    let is_allowed = match flags & !(libc::MAP_FIXED | libc::MAP_NORESERVE | libc::MAP_POPULATE | libc::MAP_DENYWRITE) {
        libc::MAP_PRIVATE => true,
        libc::MAP_SHARED => protection & libc::PROT_WRITE == 0,
        _ => false,
    };
    // Zeros must follow the end of the file. The pack has them only up to its own page size, which may be smaller.
    let fits = offset.is_multiple_of(page_size())
        && length > 0
        && offset.saturating_add(length) as u64 <= file.status.size.next_multiple_of(lpak_format::PAGE);
    // The pack may be on a filesystem that forbids execution.
    if !(is_allowed && fits) || protection & libc::PROT_EXEC != 0 {
        return Ok(None);
    }
    let Some(pages) = file.own_pages(offset as u64..(offset + length) as u64)? else { return Ok(None) };
    let how = libc::MREMAP_MAYMOVE | libc::MREMAP_DONTUNMAP | if is_fixed { libc::MREMAP_FIXED } else { 0 };
    let saved = crate::base::errno::get();
    // SAFETY: the range is inside a private file mapping that is never written. DONTUNMAP leaves it mapped, and its
    // pages are read from the file again when they are next touched.
    let view = unsafe {
        let old = pages.as_ptr().add(offset).cast_mut().cast();
        let view = mremap(old, length, length, how, if is_fixed { address } else { std::ptr::null_mut() });
        // It changes nothing for the kernel. qemu-user ignores DONTUNMAP, and needs telling that the range is there.
        libc::mprotect(old, length, libc::PROT_READ);
        if view != libc::MAP_FAILED && protection != libc::PROT_READ && libc::mprotect(view, length, protection) != 0 {
            libc::munmap(view, length);
            libc::MAP_FAILED
        } else {
            view
        }
    };
    crate::base::errno::set(saved);
    Ok((view != libc::MAP_FAILED).then_some(view))
}
