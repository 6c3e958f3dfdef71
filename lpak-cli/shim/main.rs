//! `liblpak_preload.so`, in the form that `cargo install` installs.

#![cfg_attr(has_shim, no_main)]
#![allow(unsafe_code)]

use lpak_preload as _;

#[cfg(has_shim)]
lpak_preload::entry_point!(lpak_shim_entry);

#[cfg(not(has_shim))]
fn main() -> std::process::ExitCode {
    eprintln!("lpak-shim works only on x86-64 and arm64 Linux with glibc");
    std::process::ExitCode::FAILURE
}
