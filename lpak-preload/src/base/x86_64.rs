//! All that the shim knows of x86-64. Each processor has a file like this one.
//!
//! Hooks also rely on two things that hold here: a variadic function takes integers as a fixed one does, and `stat` has
//! only ever had one layout.

use std::ffi::c_int;

#[inline]
pub fn page_size() -> usize {
    4096
}

/// The kernel gives out no higher address unless it is asked to.
pub const ADDRESS_BITS: u32 = 47;
/// `O_LARGEFILE` as the kernel reports it. glibc's own is 0.
pub const LARGE_FILE: c_int = 0o100_000;

/// The layouts that `__xstat` and `__xmknod` are told to use.
pub const STAT_LAYOUT: c_int = 1;
pub const MKNOD_LAYOUT: c_int = 0;

/// The current versions of the symbols that have several. Each ends in NUL.
pub mod version {
    /// That of a symbol that has never changed.
    pub const FIRST: &str = "GLIBC_2.2.5\0";
    pub const GLOB: &str = "GLIBC_2.27\0";
    pub const LIO_LISTIO: &str = "GLIBC_2.4\0";
    pub const NFTW: &str = "GLIBC_2.3.3\0";
    pub const POSIX_SPAWN: &str = "GLIBC_2.15\0";
    pub const REALPATH: &str = "GLIBC_2.3\0";
}

/// The six arguments that are passed in registers, then `rax` and the return address.
pub type Arguments = [usize; 8];
pub const CALLER: usize = 7;

/// The body of a trampoline: it lets `$choose` see the [`Arguments`], and jumps to the address that it gives.
#[cfg(not(test))]
macro_rules! jump_as_chosen {
    ($choose:path) => {
        std::arch::naked_asm!(
            "push rax", "push r9", "push r8", "push rcx", "push rdx", "push rsi", "push rdi",
            "mov rdi, rsp",
            "call {choose}",
            "mov r11, rax",
            "pop rdi", "pop rsi", "pop rdx", "pop rcx", "pop r8", "pop r9", "pop rax",
            "jmp r11",
            choose = sym $choose,
        )
    };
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
