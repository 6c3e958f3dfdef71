use std::io;
use std::path::Path;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written, or changed while it was read.
    Io,
    /// The input cannot be packed: an illegal or repeated name, unreadable rules, or nothing at all.
    InvalidInput,
    /// The input is past a limit of the format.
    TooLarge,
    /// There were warnings, and [`Writer::strict`](crate::Writer::strict) was on.
    Strict,
    /// The progress callback asked to stop.
    Cancelled,
}

/// A failure to pack. Its message names the path and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    os_code: Option<i32>,
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The operating system's error code, if the failure came from there.
    pub fn raw_os_error(&self) -> Option<i32> {
        self.os_code
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), os_code: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Error {
        let message = format!("cannot {action} {}: {cause}", path.display());
        Error { kind: ErrorKind::Io, message, os_code: cause.raw_os_error() }
    }

    pub(crate) fn too_large(cause: lpak_format::FormatError) -> Error {
        Error::new(ErrorKind::TooLarge, format!("the pack would be {cause}"))
    }
}
