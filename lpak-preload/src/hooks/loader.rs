//! `dlopen`. It looks at its caller for a search path, so for anything not packed the hook leaves no frame.

use super::prelude::*;
use crate::children::library;

unsafe extern "C-unwind" fn open_packed(name: CPath<'_>, flags: c_int) -> *mut c_void {
    // SAFETY: the program asked for this library.
    unsafe { library::load(library::find(name.text()).as_deref().unwrap_or(name.text()), flags, 0) }
}

detours! {
    dlopen => |arguments| library::find(CPath::from_ptr(arguments[0] as _).text()).map(|_| open_packed as *const () as usize);
}
