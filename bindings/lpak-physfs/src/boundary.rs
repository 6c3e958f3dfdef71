//! What every call from C goes through.

use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Code, Result, fail};
use crate::os::Uncancellable;

/// Turns a panic into a failure, since one that reached C would end the process.
#[inline]
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _held = Uncancellable::new();
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| fail(Code::Other))
}

/// As [`guarded`], for a function that returns 1 or 0.
#[inline]
pub fn status(work: impl FnOnce() -> Result<()>) -> c_int {
    guarded(work).is_ok().into()
}

/// A string argument. The game promises that it is null or a C string, and only C can make one.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub fn optional(&self) -> Option<&CStr> {
        // SAFETY: it is an argument of the current call, and not null.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn required(&self) -> Result<&CStr> {
        self.optional().ok_or_else(|| Code::InvalidArgument.record())
    }

    pub fn bytes(&self) -> Result<&[u8]> {
        Ok(self.required()?.to_bytes())
    }

    pub fn as_ptr(self) -> *const c_char {
        self.0
    }
}
