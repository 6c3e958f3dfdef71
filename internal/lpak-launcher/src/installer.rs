//! The installer: a launcher that has only a URL.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use lpak_remote::Client;
use lpak_remote::unstable::installed_program;

use crate::environment::JUST_UPDATED;
use crate::failure::{Failure, Result};
use crate::settings::{SETTINGS_FILE, Settings, Updates};
use crate::streaming::NotStarted;
use crate::telling::Teller;
use crate::{progress, system, updating};

const USAGE: &str = "\
Installs or updates the game, and then starts it.

  --into FOLDER  Install it there, not in your data directory. Give this first

Any other arguments go to the game.
";

/// Two sites may have games of one name, so a checksum of the URL is part of the folder's.
fn default_folder(url: &str) -> Result<PathBuf> {
    let address = url.split(['?', '#']).next().unwrap_or(url).trim_end_matches(['/', '\\']);
    let last_part = address.rsplit(['/', '\\', '@']).next().unwrap_or(address);
    let name = last_part.replace(|own: char| !own.is_ascii_alphanumeric(), "-");
    let top =
        dirs::data_local_dir().ok_or_else(|| Failure::new("there is no user data directory; give --into FOLDER"))?;
    Ok(top.join("lpak").join("games").join(format!("{name}-{:08x}", crc32fast::hash(address.as_bytes()))))
}

/// The folder to fill, and the arguments that are the game's.
fn split<'a>(updates: &Updates, arguments: &'a [OsString]) -> Result<(PathBuf, &'a [OsString])> {
    match arguments {
        [flag, folder, rest @ ..] if flag == "--into" => Ok((folder.into(), rest)),
        [flag] if flag == "--into" => Err(Failure::new("--into needs a folder")),
        [flag, rest @ ..] if let Some(folder) = flag.to_str().and_then(|flag| flag.strip_prefix("--into=")) => {
            Ok((folder.into(), rest))
        }
        _ => {
            Ok((updates.folder.as_ref().map_or_else(|| default_folder(&updates.url), |own| Ok(own.into()))?, arguments))
        }
    }
}

/// Returns only if the game cannot be installed, or started.
///
/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
pub(crate) unsafe fn run(settings: &Settings, arguments: &[OsString], teller: &Teller) -> Result<Infallible> {
    if matches!(arguments, [flag] if flag == "--help" || flag == "-h") {
        system::print(&teller.title, USAGE);
        std::process::exit(0)
    }
    let updates = settings.updates.clone().unwrap_or_default();
    let (folder, arguments) = split(&updates, arguments)?;
    let folder = std::path::absolute(&folder).map_err(|cause| Failure::new(format_args!("--into: {cause}")))?;
    let is_first = installed_program(&folder).is_none();
    let channel = updates.channel.as_deref().filter(|_| is_first);
    let client = || channel.into_iter().fold(updating::client(&updates, &folder, teller), Client::channel);
    // SAFETY: the caller has one thread.
    match unsafe { progress::stream(client, teller) } {
        Ok(()) => teller.inform(&format!("the game is installed in {}", folder.display())),
        Err(NotStarted::Cancelled) => std::process::exit(1),
        Err(NotStarted::Failed(why)) if is_first => {
            return Err(Failure::new(format_args!("cannot install the game: {why}")));
        }
        Err(NotStarted::Failed(why)) => teller.warn(&format!("cannot update: {why}")),
    }
    let Some(program) = installed_program(&folder).filter(|program| !program.is_empty()) else {
        teller.inform("the release names no program, so nothing is started");
        std::process::exit(0)
    };
    let mut command = Command::new(folder.join(&program));
    command
        .args(arguments)
        .current_dir(&folder)
        .envs(folder.join(SETTINGS_FILE).exists().then_some((JUST_UPDATED, "1")));
    Err(Failure::cannot_run(&program, system::become_program(&mut command)))
}
