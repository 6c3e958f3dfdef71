//! The launcher, which `lpak bundle` copies into a bundle. It is here so that `cargo install` installs it.

use std::process::ExitCode;

#[cfg(any(target_os = "linux", windows))]
#[allow(unsafe_code)]
fn main() -> ExitCode {
    // SAFETY: no thread has been started yet.
    unsafe { lpak_launcher::main() }
}

#[cfg(not(any(target_os = "linux", windows)))]
fn main() -> ExitCode {
    eprintln!("lpak-launcher works only on Linux and Windows");
    ExitCode::FAILURE
}
