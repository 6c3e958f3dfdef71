//! What the launcher does with its arguments.

#![allow(unsafe_code)]

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use lpak_format::text::printable;
use lpak_reader::unstable::process::own_program;
use lpak_reader::unstable::view::canonical;
use lpak_reader::{ErrorKind, Vfs};
use lpak_remote::unstable::unfinished_stream;

use crate::environment::{self, JUST_UPDATED};
use crate::failure::{Failure, Result};
use crate::install::Install;
use crate::settings::{Updates, Way};
use crate::streaming::NotStarted;
use crate::telling::Teller;
use crate::updating::{self, Settled};
use crate::{inspecting, installer, progress, system};

fn print(teller: &Teller, lines: &[String]) -> Result<()> {
    system::print(&teller.title, &String::from_iter(lines.iter().map(|line| format!("{}\n", printable(line)))));
    Ok(())
}

/// Whether a pack is only a stub, as in a copy of the folder that left out its hidden files.
fn has_lost_download(install: &Install) -> bool {
    Vfs::from_index(&install.index).is_err_and(|cause| cause.kind() == ErrorKind::NotDownloaded)
}

/// An update may have replaced the launcher, or given it another name.
fn start_again(launcher: &Path, arguments: &[OsString], variable: Option<&str>) -> Failure {
    let renamed = lpak_remote::unstable::installed_program(&launcher.with_file_name("")).filter(|_| !launcher.exists());
    let launcher = renamed.map_or_else(|| launcher.to_owned(), |name| launcher.with_file_name(name));
    let cause = system::become_program(Command::new(&launcher).args(arguments).envs(variable.map(|name| (name, "1"))));
    Failure::cannot_run(&launcher.to_string_lossy(), cause)
}

/// # Safety
///
/// The process must have one thread.
unsafe fn play(launcher: &Path, arguments: &[OsString], teller: &Teller) -> Result<()> {
    let Settled::Yes(lock) = updating::settle(&launcher.with_file_name(""), teller)? else {
        return Err(start_again(launcher, arguments, None));
    };
    let (install, is_just_updated) = (Install::of(launcher)?, std::env::var_os(JUST_UPDATED).is_some());
    let word = |at: usize| arguments.get(at).and_then(|word| word.to_str());
    let updates = install.settings.updates.as_ref();
    if install.settings.way == Way::Installer {
        drop(lock);
        // SAFETY: the caller has one thread.
        match unsafe { installer::run(&install.settings, arguments, teller) }? {}
    }
    // SAFETY: the caller has one thread, and none has been started since.
    unsafe { environment::prepare(&install) };
    match word(0) {
        Some("--lpak-mods") => return print(teller, &inspecting::mods(&install)?),
        Some("--lpak-verify") => return print(teller, &inspecting::verify(&install)?),
        Some("--lpak-channel") if word(1).is_none() => {
            return Err(Failure::new("--lpak-channel needs a channel's name"));
        }
        Some(flag @ ("--lpak-update" | "--lpak-channel")) => {
            drop(lock);
            return print(
                teller,
                &updating::update_now(&install, word(1).filter(|_| flag == "--lpak-channel"), teller)?,
            );
        }
        #[cfg(windows)]
        Some(system::HELPER_FLAG) => {
            drop(lock);
            updates.inspect(|updates| updating::help(updates, &install.folder, teller, Box::new(std::io::stdout())));
            return Ok(());
        }
        Some(flag) if flag.starts_with("--lpak-") => {
            let flags = "--lpak-update, --lpak-channel NAME, --lpak-verify and --lpak-mods";
            return Err(Failure::new(format_args!("there is no {flag}; the launcher takes {flags}")));
        }
        _ => {}
    }
    let unfinished = unfinished_stream(&install.folder).map(|url| Updates { url, ..Updates::default() });
    let is_due = |updates: &&Updates| {
        // SAFETY: there is still one thread.
        unfinished.is_some()
            || has_lost_download(&install)
            || system::is_downloader()
            || unsafe { updating::is_update_required(updates, &install, teller) }
    };
    if let Some(updates) = updates.or(unfinished.as_ref()).filter(|_| !is_just_updated).filter(is_due) {
        drop(lock);
        // SAFETY: there is still one thread.
        match unsafe { progress::stream(|| updating::client(updates, &install.folder, teller), teller) } {
            Err(NotStarted::Cancelled) => return Ok(()),
            Err(NotStarted::Failed(why)) => teller.warn(&format!("cannot update: {why}")),
            Ok(()) => {}
        }
        return Err(start_again(launcher, arguments, Some(JUST_UPDATED)));
    }
    if system::is_downloader() {
        return Ok(());
    }
    // SAFETY: there is still one thread.
    let Err(failure) = unsafe { system::start(&install, arguments, teller, lock) };
    Err(if updates.is_some() { failure.with_way_to_repair(launcher) } else { failure })
}

/// All of the launcher.
///
/// # Safety
///
/// The process must have one thread.
pub unsafe fn main() -> ExitCode {
    let mut launcher = own_program();
    // An update has replaced it just as it started.
    if let Some(path) =
        launcher.to_str().and_then(|path| path.strip_suffix(" (deleted)")).filter(|_| !launcher.exists())
    {
        launcher = path.into();
    }
    let (launcher, arguments) = (canonical(&launcher), Vec::from_iter(std::env::args_os().skip(1)));
    let teller = Teller::new(&launcher);
    // SAFETY: the caller has one thread.
    let Err(failure) = (unsafe { play(&launcher, &arguments, &teller) }) else { return ExitCode::SUCCESS };
    teller.error(&failure.text);
    failure.status.into()
}
