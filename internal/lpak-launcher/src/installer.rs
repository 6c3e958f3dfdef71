//! The installer: a launcher that has only a URL.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use lpak_remote::unstable::installed_program;
use lpak_remote::{Client, Deadlines, ErrorKind};

use crate::failure::{Failure, Result};
use crate::settings::{Settings, Updates};
use crate::telling::Teller;
use crate::{progress, system, updating};

/// How long a bad line may keep a player from a game that is installed already.
const OUTAGE_BEFORE_PLAYING: Duration = Duration::from_secs(3);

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
pub(crate) fn run(settings: &Settings, arguments: &[OsString], teller: &Teller) -> Result<Infallible> {
    let updates = settings.updates.clone().unwrap_or_default();
    let (folder, arguments) = split(&updates, arguments)?;
    let folder = std::path::absolute(&folder).map_err(|cause| Failure::new(format_args!("--into: {cause}")))?;
    let (client, is_first) = (updating::client(&updates, &folder, teller), installed_program(&folder).is_none());
    let client = updates.channel.as_deref().filter(|_| is_first).into_iter().fold(client, Client::channel);
    let mut deadlines = Deadlines::default();
    deadlines.outage = (!is_first).then_some(OUTAGE_BEFORE_PLAYING);
    match progress::fetch(client.deadlines(deadlines), teller) {
        Ok(_) => teller.inform(&format!("the game is installed in {}", folder.display())),
        Err(cause) if cause.kind() == ErrorKind::Cancelled => std::process::exit(1),
        Err(cause) if is_first => return Err(Failure::new(format_args!("cannot install the game: {cause}"))),
        Err(cause) => teller.warn(&format!("cannot update: {cause}")),
    }
    let Some(program) = installed_program(&folder).filter(|program| !program.is_empty()) else {
        teller.inform("the release names no program, so nothing is started");
        std::process::exit(0)
    };
    let cause = system::become_program(Command::new(folder.join(&program)).args(arguments).current_dir(&folder));
    Err(Failure::cannot_run(&program, cause))
}
