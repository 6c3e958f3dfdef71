//! This thread's errno.

use std::ffi::c_int;

unsafe extern "C" {
    /// The C library gives every thread a valid errno.
    #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
    #[cfg_attr(target_os = "android", link_name = "__errno")]
    #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__error")]
    #[cfg_attr(windows, link_name = "_errno")]
    safe fn errno_location() -> *mut c_int;
}

/// This thread's errno.
#[inline]
pub fn get() -> c_int {
    // SAFETY: see `errno_location`.
    unsafe { *errno_location() }
}

/// Sets this thread's errno.
#[inline]
pub fn set(code: c_int) {
    // SAFETY: see `errno_location`.
    unsafe { *errno_location() = code }
}
