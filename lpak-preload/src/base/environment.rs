//! The process's environment, without the locks that `std::env` takes.

use std::ffi::{CStr, CString, c_char};

use super::kernel;

/// A null-terminated array of C strings, or null.
pub type Strings = *const *const c_char;

unsafe extern "C" {
    static environ: Strings;
}

pub fn current() -> Strings {
    // SAFETY: reading the pointer is sound; what it points to is the program's to keep valid.
    unsafe { environ }
}

/// # Safety
/// `array` is null or null-terminated, and outlives `'a` with its strings.
pub unsafe fn strings<'a>(array: Strings) -> impl Iterator<Item = &'a CStr> + Clone {
    // SAFETY: nothing past the null is read.
    (0..).map_while(move |at| unsafe {
        (!array.is_null() && !(*array.add(at)).is_null()).then(|| CStr::from_ptr(*array.add(at)))
    })
}

pub fn value_in<'a>(entry: &'a CStr, name: &[u8]) -> Option<&'a [u8]> {
    entry.to_bytes().strip_prefix(name)?.strip_prefix(b"=")
}

pub fn variable(name: &[u8]) -> Option<Vec<u8>> {
    // SAFETY: the environment is such an array.
    unsafe { strings(current()) }.find_map(|entry| value_in(entry, name)).map(<[u8]>::to_vec)
}

pub fn entry(name: &[u8], value: &[u8]) -> CString {
    kernel::c_string(&[name, b"=", value].concat())
}

/// Changes the array itself, because some programs, bash among them, define a `setenv` that does not work yet.
pub fn set_variable(name: &[u8], value: &[u8]) {
    next_function!(fn putenv = putenv(entry: *mut c_char) -> i32);
    // SAFETY: `putenv` keeps the string, which is never freed.
    unsafe { putenv(entry(name, value).into_raw()) };
}

pub fn remove_variable(name: &[u8]) {
    next_function!(fn unsetenv = unsetenv(name: *const c_char) -> i32);
    // SAFETY: the string outlives the call.
    unsafe { unsetenv(kernel::c_string(name).as_ptr()) };
}
