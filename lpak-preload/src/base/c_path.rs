use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

/// A path as C passes it: null, or NUL-terminated and alive for the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CPath<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> CPath<'a> {
    /// # Safety
    /// `pointer` is null, or a C string that outlives `'a`.
    pub unsafe fn from_ptr(pointer: *const c_char) -> CPath<'a> {
        CPath(pointer, PhantomData)
    }

    pub fn as_ptr(self) -> *const c_char {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Empty for null.
    pub fn text(self) -> &'a CStr {
        // SAFETY: the type's invariant.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }
    }

    pub fn bytes(self) -> &'a [u8] {
        self.text().to_bytes()
    }
}

impl<'a> From<&'a CStr> for CPath<'a> {
    fn from(text: &'a CStr) -> CPath<'a> {
        CPath(text.as_ptr(), PhantomData)
    }
}
