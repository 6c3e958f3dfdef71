//! Windows lets no one cut a mapped file short, but a disk can still fail. No page of a view can be replaced there, so
//! the read cannot go on. The handler names the archive, and leaves the exception to the program.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use windows_sys::Win32::Foundation::EXCEPTION_IN_PAGE_ERROR;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS, RemoveVectoredExceptionHandler,
};

use super::faults::Faults;

unsafe extern "C" {
    fn atexit(function: extern "C" fn()) -> c_int;
}

static HANDLER: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

unsafe extern "system" fn on_exception(pointers: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system gives valid pointers.
    let record = unsafe { &*(*pointers).ExceptionRecord };
    if record.ExceptionCode == EXCEPTION_IN_PAGE_ERROR {
        Faults::at(record.ExceptionInformation[1], |faults| {
            let _no_one_to_tell = writeln!(std::io::stderr(), "lpak: {}: the disk has failed", faults.path.display());
        });
    }
    EXCEPTION_CONTINUE_SEARCH
}

/// In a DLL, `atexit` runs this when that is unloaded.
extern "C" fn remove_handler() {
    // SAFETY: it is the one that was added.
    unsafe { RemoveVectoredExceptionHandler(HANDLER.load(Relaxed)) };
}

/// Adds lpak's fault handler. Nothing takes the place of a vectored one, so once is enough.
pub fn renew_fault_handler() {
    static ADDED: Once = Once::new();
    // SAFETY: both functions stay loaded until the second has removed the first.
    ADDED.call_once(|| unsafe {
        HANDLER.store(AddVectoredExceptionHandler(0, Some(on_exception)), Relaxed);
        atexit(remove_handler);
    });
}
