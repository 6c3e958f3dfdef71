//! Finds the functions that the hooks stand in front of.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The next definition of a symbol: libc's, or another preloaded library's.
pub struct Next {
    /// Both end in NUL.
    symbol: &'static str,
    version: Option<&'static str>,
    address: AtomicUsize,
}

/// Never inlined, so that it has one address.
#[inline(never)]
extern "C" fn missing() -> isize {
    super::errno::fail(rustix::io::Errno::NOSYS)
}

impl Next {
    pub const fn new(symbol: &'static str, version: Option<&'static str>) -> Next {
        Next { symbol, version, address: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn address(&self) -> usize {
        match self.address.load(Relaxed) {
            0 => self.resolve(),
            known => known,
        }
    }

    #[inline]
    pub fn is_missing(&self) -> bool {
        self.address() == missing as *const () as usize
    }

    #[cold]
    fn resolve(&self) -> usize {
        let name = self.symbol.as_ptr().cast();
        let mut found = std::ptr::null_mut();
        // SAFETY: both strings end in NUL.
        unsafe {
            // Before glibc 2.36, dlsym gives the oldest version of a symbol that has several.
            if let Some(version) = self.version {
                found = libc::dlvsym(libc::RTLD_NEXT, name, version.as_ptr().cast());
            }
            if found.is_null() {
                found = libc::dlsym(libc::RTLD_NEXT, name);
            }
        }
        let address = if found.is_null() { missing as *const () as usize } else { found as usize };
        self.address.store(address, Relaxed);
        address
    }
}

std::arch::global_asm!(".hidden __start_lpak_next", ".hidden __stop_lpak_next");

/// Finds every next definition now. Later, `dlsym` would take the loader's lock and wipe the program's `dlerror`.
pub fn resolve_all() {
    unsafe extern "Rust" {
        static __start_lpak_next: Next;
        static __stop_lpak_next: Next;
    }
    let (start, stop) = (&raw const __start_lpak_next, &raw const __stop_lpak_next);
    // SAFETY: the linker puts these two symbols around the section, which holds nothing but `Next` values.
    let all = unsafe { std::slice::from_raw_parts(start, (stop.addr() - start.addr()) / size_of::<Next>()) };
    for next in all {
        next.address();
    }
    super::exports::withdraw_what_glibc_lacks();
    // SAFETY: it has no preconditions. It forgets any symbol that this glibc lacks.
    unsafe { libc::dlerror() };
}

macro_rules! next_symbol {
    ($name:ident) => {
        next_symbol!($name, None);
    };
    ($name:ident, $version:expr) => {
        #[unsafe(link_section = "lpak_next")]
        pub static NEXT: $crate::base::next::Next =
            $crate::base::next::Next::new(concat!(stringify!($name), "\0"), $version);
    };
}

/// Declares a function that calls the next definition of a symbol.
macro_rules! next_function {
    ($visibility:vis fn $own:ident = $name:ident $([$version:path])? ($($argument:ident: $type:ty),*) $(-> $returned:ty)? $(, otherwise $otherwise:path)?) => {
        #[inline]
        #[allow(clippy::too_many_arguments)]
        $visibility unsafe fn $own($($argument: $type),*) $(-> $returned)? {
            next_symbol!($name $(, Some($version))?);
            let otherwise: Option<unsafe fn($($type),*) $(-> $returned)?> = None;
            $(let otherwise = otherwise.or(Some($otherwise));)?
            if let Some(otherwise) = otherwise.filter(|_| NEXT.is_missing()) {
                // SAFETY: it has the symbol's contract.
                return unsafe { otherwise($($argument),*) };
            }
            // SAFETY: the symbol has this signature, and `machine` says why a variadic one can be called so.
            unsafe { std::mem::transmute::<usize, unsafe extern "C-unwind" fn($($type),*) $(-> $returned)?>(NEXT.address())($($argument),*) }
        }
    };
}
