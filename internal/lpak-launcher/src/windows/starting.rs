use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::process::Command;

use lpak_archive::Hint;
use lpak_reader::Vfs;
use lpak_reader::unstable::tree::snapshot;

use super::processes::follow;
use crate::failure::{Failure, Result};
use crate::install::Install;
use crate::telling::Teller;

/// Returns only if the game cannot start. The lock, which keeps updates away, ends as the game begins.
///
/// # Safety
///
/// It asks nothing here, but does on Linux.
pub(crate) unsafe fn start(
    install: &Install,
    players_arguments: &[OsString],
    teller: &Teller,
    lock: Option<File>,
) -> Result<Infallible> {
    let settings = &install.settings;
    for warning in snapshot(&Vfs::from_index(&install.index)?).warnings() {
        teller.warn(&warning.worded(Hint::in_command));
    }
    let game = Command::new(install.folder.join(install.stored_name()))
        .args(&settings.arguments)
        .args(players_arguments)
        .spawn();
    drop(lock);
    Err(Failure::cannot_run(&settings.program, game.map_or_else(|cause| cause, follow)))
}
