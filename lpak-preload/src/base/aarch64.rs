//! All that the shim knows of arm64. `x86_64.rs` says what each item is for.

use std::ffi::c_int;

/// Kernels are built with pages of 4, 16 or 64 KiB.
#[inline]
pub fn page_size() -> usize {
    // SAFETY: it only reads what the kernel gave the process.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

pub const ADDRESS_BITS: u32 = 48;
pub const LARGE_FILE: c_int = 0o400_000;

pub const STAT_LAYOUT: c_int = 0;
pub const MKNOD_LAYOUT: c_int = 0;

/// The port is as young as glibc 2.17.
pub mod version {
    pub const FIRST: &str = "GLIBC_2.17\0";
    pub const GLOB: &str = "GLIBC_2.27\0";
    pub const LIO_LISTIO: &str = FIRST;
    pub const NFTW: &str = FIRST;
    pub const POSIX_SPAWN: &str = FIRST;
    pub const REALPATH: &str = FIRST;
}

/// `x0` to `x7`, the frame pointer, and the return address.
pub type Arguments = [usize; 10];
pub const CALLER: usize = 9;

#[cfg(not(test))]
macro_rules! jump_as_chosen {
    ($choose:path) => {
        std::arch::naked_asm!(
            "sub sp, sp, #96",
            "stp x0, x1, [sp]", "stp x2, x3, [sp, #16]", "stp x4, x5, [sp, #32]", "stp x6, x7, [sp, #48]",
            "stp x29, x30, [sp, #64]", "str x8, [sp, #80]",
            "mov x0, sp",
            "bl {choose}",
            // A function that checks where branches land accepts one through this register.
            "mov x16, x0",
            "ldp x0, x1, [sp]", "ldp x2, x3, [sp, #16]", "ldp x4, x5, [sp, #32]", "ldp x6, x7, [sp, #48]",
            "ldp x29, x30, [sp, #64]", "ldr x8, [sp, #80]",
            "add sp, sp, #96",
            "br x16",
            choose = sym $choose,
        )
    };
}

macro_rules! list_hooks {
    ($($name:ident => $target:path;)*) => {$(
        #[cfg(not(test))]
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "stp x29, x30, [sp, #-80]!",
                "str x1, [sp, #24]", "stp x2, x3, [sp, #32]", "stp x4, x5, [sp, #48]", "stp x6, x7, [sp, #64]",
                "add x1, sp, #24",
                "bl {target}",
                "ldp x29, x30, [sp], #80",
                "ret",
                target = sym $target,
            )
        }
    )*};
}
