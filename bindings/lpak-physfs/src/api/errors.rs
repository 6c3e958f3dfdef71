use std::ffi::{c_char, c_int};
use std::ptr;

use crate::error;

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_getLastErrorCode() -> c_int {
    error::take()
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_setErrorCode(code: c_int) {
    error::set(code);
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_getErrorByCode(code: c_int) -> *const c_char {
    usize::try_from(code).ok().and_then(|code| error::TEXTS.get(code)).map_or(ptr::null(), |text| text.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn PHYSFS_getLastError() -> *const c_char {
    match error::take() {
        0 => ptr::null(),
        code => PHYSFS_getErrorByCode(code),
    }
}
