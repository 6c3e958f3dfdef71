//! The game's allocator, which provides the lists that it is given and the buffers that it asks for.

use std::ffi::{c_char, c_void};
use std::ptr::{self, NonNull};

use parking_lot::Mutex;

use crate::abi::{Allocator, Release};
use crate::error::{Code, Result, fail};

unsafe extern "C" fn system_malloc(size: u64) -> *mut c_void {
    // SAFETY: any size may be asked for.
    usize::try_from(size).map_or(ptr::null_mut(), |size| unsafe { libc::malloc(size) })
}

unsafe extern "C" fn system_realloc(old: *mut c_void, size: u64) -> *mut c_void {
    // SAFETY: the caller passes null or what this allocator gave.
    usize::try_from(size).map_or(ptr::null_mut(), |size| unsafe { libc::realloc(old, size) })
}

const SYSTEM: Allocator = Allocator {
    init: None,
    deinit: None,
    malloc: Some(system_malloc),
    realloc: Some(system_realloc),
    free: Some(libc::free),
};

static CURRENT: Mutex<Allocator> = Mutex::new(SYSTEM);

pub fn current() -> Allocator {
    *CURRENT.lock()
}

/// It stays valid, and what it points to changes only while the library is not initialised.
pub fn address() -> *const Allocator {
    CURRENT.data_ptr()
}

pub fn replace(allocator: Option<Allocator>) -> Result<()> {
    let allocator = allocator.unwrap_or(SYSTEM);
    if allocator.malloc.is_none() || allocator.free.is_none() {
        return fail(Code::InvalidArgument);
    }
    *CURRENT.lock() = allocator;
    Ok(())
}

pub fn start() -> Result<()> {
    // SAFETY: the game gave this function to be called now.
    if current().init.is_none_or(|init| unsafe { init() } != 0) { Ok(()) } else { Err(crate::error::Failed) }
}

pub fn stop() {
    if let Some(deinit) = current().deinit {
        // SAFETY: the game gave this function to be called now.
        unsafe { deinit() }
    }
}

/// Zeroed bytes.
pub struct Block {
    bytes: NonNull<[u8]>,
    free: Option<Release>,
}

// SAFETY: it owns its bytes, and an allocator must serve any thread.
unsafe impl Send for Block {}

impl Block {
    pub fn new(size: usize) -> Result<Block> {
        Block::from(&current(), size)
    }

    fn from(allocator: &Allocator, size: usize) -> Result<Block> {
        // SAFETY: any size may be asked for.
        let start = allocator.malloc.and_then(|malloc| NonNull::new(unsafe { malloc(size as u64) }.cast::<u8>()));
        let start = start.ok_or_else(|| Code::OutOfMemory.record())?;
        // SAFETY: that many bytes were just allocated.
        unsafe { start.write_bytes(0, size) };
        Ok(Block { bytes: NonNull::slice_from_raw_parts(start, size), free: allocator.free })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: they are initialised, and this block's alone.
        unsafe { self.bytes.as_mut() }
    }

    fn leak<T>(self) -> *mut T {
        std::mem::ManuallyDrop::new(self).bytes.as_ptr().cast()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(free) = self.free {
            // SAFETY: its allocator gave these bytes.
            unsafe { free(self.bytes.as_ptr().cast()) }
        }
    }
}

/// A null-terminated array. Each string is a block of its own, since some games free or replace single ones.
pub fn list_of(strings: &[impl AsRef<[u8]>]) -> Result<*mut *mut c_char> {
    let (allocator, mut copies) = (current(), Vec::with_capacity(strings.len()));
    for string in strings.iter().map(AsRef::as_ref) {
        let mut copy = Block::from(&allocator, string.len() + 1)?;
        copy.bytes()[..string.len()].copy_from_slice(string);
        copies.push(copy);
    }
    let list = Block::from(&allocator, (copies.len() + 1) * size_of::<*mut c_char>())?.leak::<*mut c_char>();
    for (position, copy) in copies.into_iter().enumerate() {
        // SAFETY: the list has room for every copy, and an allocator aligns for pointers.
        unsafe { list.add(position).write(copy.leak()) };
    }
    Ok(list)
}

/// # Safety
/// `list` is null, or from [`list_of`] and not yet freed.
pub unsafe fn free_list(list: *mut *mut c_char) {
    let Some(free) = current().free.filter(|_| !list.is_null()) else { return };
    // SAFETY: the list ends with a null, and it and its strings are from this allocator.
    unsafe {
        let mut next = list;
        while !(*next).is_null() {
            free((*next).cast());
            next = next.add(1);
        }
        free(list.cast());
    }
}
