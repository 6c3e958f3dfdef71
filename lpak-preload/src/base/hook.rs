//! Defines hooks, and finds the functions that they stand in front of.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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

/// The next definition of a symbol: libc's, or another preloaded library's.
pub struct Next {
    /// The name, a NUL, and then any version with its NUL.
    symbol: &'static str,
    address: AtomicUsize,
}

impl Next {
    pub const fn new(symbol: &'static str) -> Next {
        Next { symbol, address: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn address(&self) -> usize {
        match self.address.load(Relaxed) {
            0 => self.resolve(),
            known => known,
        }
    }

    #[cold]
    fn resolve(&self) -> usize {
        extern "C" fn missing() -> isize {
            super::errno::fail(rustix::io::Errno::NOSYS)
        }
        let name = self.symbol.as_ptr().cast();
        let version = self.symbol.split_once('\0').map_or("", |(_, version)| version);
        let mut found = std::ptr::null_mut();
        // SAFETY: both strings end in NUL.
        unsafe {
            // Before glibc 2.36, dlsym gives the oldest version of a symbol that has several.
            if !version.is_empty() {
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
    // SAFETY: it has no preconditions. It forgets any symbol that this glibc lacks.
    unsafe { libc::dlerror() };
}

macro_rules! next_symbol {
    ($name:ident $($version:literal)?) => {
        #[unsafe(link_section = "lpak_next")]
        pub static NEXT: $crate::base::hook::Next = $crate::base::hook::Next::new(concat!(stringify!($name), "\0" $(, $version, "\0")?));
    };
}

/// For each `fn name | alias (…)`: a function `name` that other hooks can call, an export under each of the names,
/// and, unless it is marked `alone`, `name::real` for the next definition.
///
/// Everything is `C-unwind`, because thread cancellation and C++ exceptions from callbacks unwind through hooks.
macro_rules! hooks {
    ($($(#[$kind:ident])? fn $name:ident $(@ $version:literal)? $(| $alias:ident)* ($($parameters:tt)*) -> $returned:ty $body:block)*) => {$(
        hooks!(@define [$($kind)?] $name [$($version)?] [$name $($alias)*] ($($parameters)*) $returned $body);
    )*};
    (@define $kind:tt $name:ident $version:tt [$($export:ident)*] $parameters:tt $returned:ty $body:block) => {
        hooks!(@body $name $parameters $returned $body);
        hooks!(@real $kind $name $version $parameters $returned);
        $(hooks!(@export $export $name $parameters $returned);)*
    };
    (@body $name:ident ($($argument:ident: $type:ty),* $(,)?) $returned:ty $body:block) => {
        #[allow(unused_unsafe, clippy::too_many_arguments)]
        pub unsafe extern "C-unwind" fn $name($($argument: $type),*) -> $returned {
            // SAFETY: a hook's caller keeps the contract of the libc function of the same name, and the body uses its
            // arguments only as that function would.
            unsafe { $body }
        }
    };
    (@real [alone] $($rest:tt)*) => {};
    (@real [] $name:ident [$($version:literal)?] ($($argument:ident: $type:ty),* $(,)?) $returned:ty) => {
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;
            next_symbol!($name $($version)?);

            #[inline]
            pub unsafe fn real($($argument: $type),*) -> $returned {
                type Function = unsafe extern "C-unwind" fn($($type),*) -> $returned;
                // SAFETY: the symbol has this signature. On x86-64 a variadic one takes integers the same way.
                unsafe { std::mem::transmute::<usize, Function>(NEXT.address())($($argument),*) }
            }
        }
    };
    (@export $export:ident $name:ident ($($argument:ident: $type:ty),* $(,)?) $returned:ty) => {
        #[cfg(not(test))]
        const _: () = {
            #[unsafe(export_name = stringify!($export))]
            unsafe extern "C-unwind" fn exported($($argument: $type),*) -> $returned {
                // SAFETY: the same contract.
                unsafe { $name($($argument),*) }
            }
        };
    };
}

/// The six arguments that are passed in registers, then `rax` and the return address.
pub type Arguments = [usize; 8];
pub const CALLER: usize = 7;

/// Hooks that must leave no frame behind: the function returns twice, is variadic, or looks at its caller.
/// The body can change the arguments, and gives the address to jump to, or `None` for the next definition.
macro_rules! detours {
    ($($($name:ident)|+ => |$arguments:pat_param| $body:expr;)*) => {$($(
        #[allow(non_snake_case)]
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;
            next_symbol!($name);

            extern "C" fn choose($arguments: &mut $crate::base::hook::Arguments) -> usize {
                #[allow(unused_unsafe)]
                // SAFETY: the arguments are those of the libc function of this name.
                let chosen: Option<usize> = unsafe { $body };
                chosen.unwrap_or_else(|| NEXT.address())
            }

            #[cfg(not(test))]
            #[unsafe(naked)]
            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn exported() {
                std::arch::naked_asm!(
                    "push rax", "push r9", "push r8", "push rcx", "push rdx", "push rsi", "push rdi",
                    "mov rdi, rsp",
                    "call {choose}",
                    "mov r11, rax",
                    "pop rdi", "pop rsi", "pop rdx", "pop rcx", "pop r8", "pop r9", "pop rax",
                    "jmp r11",
                    choose = sym choose,
                )
            }
        }
    )+)*};
}

/// Hooks of the form `f(path, arg0, …, NULL)`. The arguments in registers are put next to those on the stack, so
/// that `$target(path, argv)` gets one array.
macro_rules! list_hooks {
    ($($name:ident => $target:path;)*) => {$(
        #[cfg(not(test))]
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "pop rax",
                "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                "mov rsi, rsp",
                "push rax",
                "call {target}",
                "pop rcx", "add rsp, 40", "push rcx",
                "ret",
                target = sym $target,
            )
        }
    )*};
}
