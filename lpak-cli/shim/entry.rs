//! The shim lies among programs, so someone will run it. No loader has relocated it then, so this uses only system calls.

#![allow(unsafe_code)]

macro_rules! entry {
    ($($instruction:literal),*) => {
        std::arch::global_asm!(
            ".globl lpak_shim_entry",
            ".hidden lpak_shim_entry",
            "lpak_shim_entry:",
            $($instruction,)*
            r#"2: .ascii "lpak: this is a library, and not a program; use lpak run -- PROGRAM\n""#,
            "3:",
            ".balign 4",
        );
    };
}

// `write(2, message, size)`, and `exit_group(2)`.
#[cfg(target_arch = "x86_64")]
entry!(
    "mov edi, 2; lea rsi, [rip + 2f]; lea rdx, [rip + 3f]; sub rdx, rsi; mov eax, 1; syscall",
    "mov edi, 2; mov eax, 231; syscall"
);
#[cfg(target_arch = "aarch64")]
entry!("mov x0, 2; adr x1, 2f; adr x2, 3f; sub x2, x2, x1; mov x8, 64; svc 0", "mov x0, 2; mov x8, 94; svc 0");
