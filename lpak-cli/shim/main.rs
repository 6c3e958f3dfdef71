//! `liblpak_preload.so`, in the form that `cargo install` installs.

#![cfg_attr(has_shim, no_main)]

#[cfg(has_shim)]
mod entry;

use lpak_preload as _;

#[cfg(not(has_shim))]
fn main() -> std::process::ExitCode {
    eprintln!("lpak-shim works only on x86-64 and arm64 Linux with glibc");
    std::process::ExitCode::FAILURE
}
