use std::io;
use std::path::{Path, PathBuf};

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
///
/// If a file could not be read or written, that error is the [`source`](std::error::Error::source).
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    cause: Option<io::Error>,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_ref()?)
    }
}

#[cfg(feature = "patch")]
impl From<lpak_reader::Error> for Error {
    fn from(cause: lpak_reader::Error) -> Error {
        let path = cause.path().map(Path::to_owned);
        Error { kind: ErrorKind::Io, message: cause.to_string(), path, cause: Some(cause.into()) }
    }
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The operating system's error code, if the failure came from there.
    pub fn raw_os_error(&self) -> Option<i32> {
        self.cause.as_ref()?.raw_os_error()
    }

    /// The file at fault, if it is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn about(self, path: &Path) -> Error {
        Error { path: Some(path.to_owned()), ..self }
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), path: None, cause: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Error {
        let message = format!("cannot {action} {}: {cause}", path.display());
        Error { kind: ErrorKind::Io, message, path: Some(path.to_owned()), cause: Some(cause) }
    }

    pub(crate) fn too_large(cause: lpak_format::FormatError) -> Error {
        Error::new(ErrorKind::TooLarge, format!("the pack would be {cause}"))
    }
}
