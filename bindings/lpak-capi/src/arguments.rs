//! Arguments as C passes them. Only C makes values of these types, so they hold what `lpak.h` says they do.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use lpak_archive::error;
use lpak_reader::{ErrorKind, Result};

use crate::errors::invalid;

/// Null, or a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn raw(&self) -> Result<&CStr> {
        // SAFETY: the type's invariant.
        required((!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }))
    }

    pub fn name(&self) -> Result<&str> {
        let raw = self.raw()?;
        raw.to_str()
            .map_err(|_| error(ErrorKind::InvalidName, format_args!("{} is not UTF-8", raw.to_bytes().escape_ascii())))
    }

    pub fn optional_name(&self) -> Result<Option<&str>> {
        (!self.0.is_null()).then(|| self.name()).transpose()
    }

    #[cfg(unix)]
    pub fn path(&self) -> Result<&Path> {
        Ok(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(self.raw()?.to_bytes())))
    }

    #[cfg(not(unix))]
    pub fn path(&self) -> Result<&Path> {
        self.name().map(Path::new)
    }
}

pub fn required<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| invalid("a required argument is NULL"))
}

/// # Safety
/// `data` is null, or points to `size` bytes that stay unchanged for `'a`.
pub unsafe fn bytes<'a>(data: *const c_void, size: usize) -> Result<&'a [u8]> {
    if size == 0 {
        return Ok(&[]);
    }
    // SAFETY: the caller's promise.
    required((!data.is_null()).then(|| unsafe { std::slice::from_raw_parts(data.cast(), size) }))
}

/// # Safety
/// `buffer` is null, or has room for `size` bytes. They are only to be written.
pub unsafe fn room<'a>(buffer: *mut c_void, size: usize) -> Result<&'a mut [u8]> {
    if size == 0 {
        return Ok(&mut []);
    }
    // SAFETY: the caller's promise.
    required(
        (!buffer.is_null())
            .then(|| unsafe { std::slice::from_raw_parts_mut(buffer.cast::<u8>(), size.min(isize::MAX as usize)) }),
    )
}

/// Strings, ending with null. Only C makes one.
#[repr(transparent)]
pub struct TextList(*const Text);

impl TextList {
    /// At least one.
    pub fn names(&self) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        loop {
            // SAFETY: the header asks for null, or for a list that ends with null, and nothing after that is read.
            let next = unsafe { self.0.wrapping_add(names.len()).as_ref() };
            let Some(name) = next.map_or(Ok(None), Text::optional_name)? else { break };
            names.push(name);
        }
        if names.is_empty() { Err(invalid("a list is NULL or empty")) } else { Ok(names) }
    }
}
