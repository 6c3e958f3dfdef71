//! An archive that the game's own archiver has opened. The library's lock is held in every call to it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;

use crate::abi::{ArchiverFunctions, ChangeName, ENUM_ERROR, ENUM_OK, SYMLINK, Stat};
use crate::error::{Code, Failed, Result, fail};
use crate::names::{Listing, c_string, join};
use crate::stream::{Access, ForeignIo, Stream};

pub struct Registered {
    functions: ArchiverFunctions,
    supports_links: bool,
    archive: NonNull<c_void>,
}

// SAFETY: an archiver must serve any thread, and the library's lock lets in one at a time.
unsafe impl Send for Registered {}
// SAFETY: as above.
unsafe impl Sync for Registered {}

/// A callback that fails has set the code.
fn succeeded(answer: c_int) -> Result<()> {
    if answer == 0 { Err(Failed) } else { Ok(()) }
}

unsafe extern "C-unwind" fn collect(listing: *mut c_void, _folder: *const c_char, name: *const c_char) -> c_int {
    if !name.is_null() {
        // SAFETY: the archiver passes back the pointer that `list` gave it, with a C string.
        unsafe { (*listing.cast::<Listing>()).push(CStr::from_ptr(name).to_bytes()) };
    }
    ENUM_OK
}

impl Registered {
    /// # Safety
    /// `archive` is what the `open_archive` of these functions gave, and they work as `physfs.h` says.
    pub unsafe fn new(functions: ArchiverFunctions, supports_links: bool, archive: NonNull<c_void>) -> Registered {
        Registered { functions, supports_links, archive }
    }

    pub fn stat(&self, name: &[u8]) -> Result<Stat> {
        let Some(stat) = self.functions.stat else { return fail(Code::Unsupported) };
        let mut found = Stat::BLANK;
        // SAFETY: it is the archive's own function, with a C string and room for the answer.
        succeeded(unsafe { stat(self.archive.as_ptr(), c_string(name).as_ptr(), &mut found) })?;
        Ok(found)
    }

    pub fn list(&self, folder: &[u8], with_links: bool) -> Result<Listing> {
        let Some(enumerate) = self.functions.enumerate else { return fail(Code::Unsupported) };
        let (mut listing, name) = (Listing::default(), c_string(folder));
        // SAFETY: it is the archive's own function, and `collect` takes a listing.
        let answer = unsafe {
            enumerate(self.archive.as_ptr(), name.as_ptr(), collect, name.as_ptr(), (&raw mut listing).cast())
        };
        if answer == ENUM_ERROR {
            return Err(Failed);
        }
        if self.supports_links && !with_links {
            listing.retain(|name| self.stat(&join(folder, name)).is_ok_and(|found| found.kind != SYMLINK));
        }
        Ok(listing)
    }

    pub fn open(&self, name: &[u8], access: Access) -> Result<Box<dyn Stream>> {
        let open = match access {
            Access::Read => self.functions.open_read,
            Access::Write => self.functions.open_write,
            Access::Append => self.functions.open_append,
        };
        let Some(open) = open else { return fail(Code::Unsupported) };
        // SAFETY: it is the archive's own function, and gives null or an io for us to destroy.
        unsafe {
            let io = NonNull::new(open(self.archive.as_ptr(), c_string(name).as_ptr())).ok_or(Failed)?;
            Ok(Box::new(ForeignIo::new(io, true)))
        }
    }

    pub fn remove(&self, name: &[u8]) -> Result<()> {
        self.change(self.functions.remove, name)
    }

    pub fn create_folder(&self, name: &[u8]) -> Result<()> {
        self.change(self.functions.mkdir, name)
    }

    fn change(&self, function: Option<ChangeName>, name: &[u8]) -> Result<()> {
        let Some(function) = function else { return fail(Code::Unsupported) };
        // SAFETY: it is the archive's own function, with a C string.
        succeeded(unsafe { function(self.archive.as_ptr(), c_string(name).as_ptr()) })
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        if let Some(close) = self.functions.close_archive {
            // SAFETY: it is the archive's own function, and its files are all closed.
            unsafe { close(self.archive.as_ptr()) }
        }
    }
}
