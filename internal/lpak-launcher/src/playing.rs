//! What the launcher does with its arguments.

use std::ffi::OsString;
use std::process::ExitCode;

use lpak_format::text::printable;
use lpak_reader::unstable::process::own_program;

use crate::failure::Result;
use crate::install::Install;
use crate::telling::Teller;
use crate::{environment, inspecting, system};

fn print(teller: &Teller, lines: &[String]) -> Result<()> {
    system::print(&teller.title, &String::from_iter(lines.iter().map(|line| format!("{}\n", printable(line)))));
    Ok(())
}

/// All of the launcher.
///
/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
pub unsafe fn main() -> ExitCode {
    let (launcher, arguments) = (own_program(), Vec::<OsString>::from_iter(std::env::args_os().skip(1)));
    let teller = Teller::new(&launcher);
    let outcome = Install::of(&launcher).and_then(|install| {
        // SAFETY: the caller has one thread, and mounting starts none.
        unsafe { environment::prepare(&install) };
        match arguments.first().and_then(|first| first.to_str()) {
            Some("--lpak-mods") => print(&teller, &inspecting::mods(&install)?),
            Some("--lpak-verify") => print(&teller, &inspecting::verify(&install)?),
            // SAFETY: there is still one thread.
            _ => match unsafe { system::start(&install, &arguments, &teller) }? {},
        }
    });
    let Err(failure) = outcome else { return ExitCode::SUCCESS };
    teller.error(&failure.text);
    failure.status.into()
}
