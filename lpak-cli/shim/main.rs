//! `liblpak_preload.so`, in the form that `cargo install` installs.

#![cfg_attr(has_shim, no_main)]
#![allow(unsafe_code)]

use lpak_preload as _;

/// Runs if someone executes the library. Nothing is relocated then, so it makes only system calls.
#[cfg(has_shim)]
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn lpak_shim_entry() -> ! {
    std::arch::naked_asm!(
        "mov eax, 1",
        "mov edi, 2",
        "lea rsi, [rip + 2f]",
        "lea rdx, [rip + 3f]",
        "sub rdx, rsi",
        "syscall",
        "mov eax, 60",
        "syscall",
        "2: .ascii \"lpak-shim is a library for LD_PRELOAD. Use: lpak run -- PROGRAM\\n\"",
        "3:",
    )
}

#[cfg(not(has_shim))]
fn main() -> std::process::ExitCode {
    eprintln!("lpak-shim works only on x86-64 Linux with glibc");
    std::process::ExitCode::FAILURE
}
