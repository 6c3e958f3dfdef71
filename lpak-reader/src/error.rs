//! Making errors, and telling of those that cannot be returned.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

pub(crate) use lpak_archive::error;

use crate::Error;

/// Says what was being done to which name.
#[cold]
pub(crate) fn cannot(action: &str, name: impl AsRef<Path>, cause: Error) -> Error {
    cause.cannot(action, name.as_ref())
}

pub(crate) fn complain(message: impl Display) {
    // With stderr closed there is no one to tell.
    let _ = io::stderr().write_all(format!("lpak: {message}\n").as_bytes());
}
