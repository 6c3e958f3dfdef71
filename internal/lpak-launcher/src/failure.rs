use std::fmt::Display;
use std::path::Path;

use lpak_archive::Hint;
use lpak_reader::unstable::process::MISCONFIGURED;

/// As a shell has it for a program that it cannot run.
const CANNOT_RUN: u8 = 126;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why the game does not start, and the status that the launcher ends with.
pub(crate) struct Failure {
    pub(crate) status: u8,
    pub(crate) text: String,
}

impl Failure {
    pub(crate) fn new(text: impl Display) -> Failure {
        Failure { status: 1, text: text.to_string() }
    }

    /// Something is wrong with the installed files.
    pub(crate) fn of_install(text: impl Display) -> Failure {
        Failure { status: MISCONFIGURED as u8, ..Failure::new(text) }
    }

    pub(crate) fn cannot_run(program: &str, cause: impl Display) -> Failure {
        Failure { status: CANNOT_RUN, text: format!("cannot run {program}: {cause}") }
    }

    /// For a game that updates itself. Its player has no `lpak` command.
    pub(crate) fn with_way_to_repair(mut self, launcher: &Path) -> Failure {
        if self.status == MISCONFIGURED as u8 {
            let name = launcher.file_name().unwrap_or_default().display();
            self.text += &format!(". To repair the game, delete any damaged .lpak, and run {name} --lpak-update");
        }
        self
    }
}

impl From<lpak_remote::Error> for Failure {
    fn from(cause: lpak_remote::Error) -> Failure {
        Failure::new(cause)
    }
}

impl From<lpak_reader::Error> for Failure {
    fn from(cause: lpak_reader::Error) -> Failure {
        Failure::of_install(cause.message().worded(Hint::in_command))
    }
}
