use std::fmt::Display;
use std::io;
use std::path::Path;

use lpak_format::FormatError;

/// `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No such file, folder, source or package.
    NotFound,
    /// A file was needed, but the name is a folder.
    IsADirectory,
    /// A folder was needed, but the name is a file.
    NotADirectory,
    /// The name is illegal, or leads out of the tree or out of home.
    InvalidName,
    /// A bad line in `packs.index` or `DEPS`, or a patch without its base.
    InvalidInput,
    /// An archive is cut short, altered, or not an archive.
    Damaged,
    /// An archive needs something that this build cannot do, such as a newer format or decryption.
    Unsupported,
    /// Past the size cap or a limit.
    TooLarge,
    /// The name is packed, or there is no home to write to.
    ReadOnly,
    /// The bytes cannot be viewed as the type asked for.
    Misaligned,
    /// The operating system refused.
    Io,
}

/// A failure. Its message says what failed, where, and often what to do.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    cause: Option<io::Error>,
}

#[cold]
#[doc(hidden)]
pub fn error(kind: ErrorKind, message: impl Display) -> Error {
    let message = lpak_format::text::printable(&message.to_string()).into_owned();
    Error(Box::new(Details { kind, message, cause: None }))
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operating system's error code, if the failure came from there.
    pub fn raw_os_error(&self) -> Option<i32> {
        self.0.cause.as_ref()?.raw_os_error()
    }

    /// Puts `context: ` before the message.
    #[cold]
    pub(crate) fn within(mut self, context: impl Display) -> Error {
        self.0.message = format!("{}: {}", lpak_format::text::printable(&context.to_string()), self.0.message);
        self
    }

    /// One error with a line for each of `problems`, if there are any.
    pub(crate) fn all(problems: impl IntoIterator<Item = Error>) -> Result<()> {
        let joined = problems.into_iter().reduce(|mut all, next| {
            all.0.message.extend(["\n", &next.0.message]);
            all
        });
        joined.map_or(Ok(()), Err)
    }

    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Error {
        Error::from(cause).within(format_args!("cannot {action} {}", path.display()))
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Error {
        cause.downcast::<Error>().unwrap_or_else(|cause| {
            let mut converted = match cause.kind() {
                io::ErrorKind::NotFound => error(ErrorKind::NotFound, "no such file"),
                io::ErrorKind::IsADirectory => error(ErrorKind::IsADirectory, &cause),
                io::ErrorKind::NotADirectory => error(ErrorKind::NotADirectory, &cause),
                _ => error(ErrorKind::Io, &cause),
            };
            converted.0.cause = Some(cause);
            converted
        })
    }
}

#[doc(hidden)]
impl From<FormatError> for Error {
    fn from(cause: FormatError) -> Error {
        let kind = match cause {
            FormatError::Damaged(_) | FormatError::Truncated { .. } => ErrorKind::Damaged,
            FormatError::Newer(..) => ErrorKind::Unsupported,
            FormatError::TooLarge(_) => ErrorKind::TooLarge,
        };
        error(kind, cause)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> io::Error {
        let kind = match error.kind() {
            ErrorKind::NotFound => io::ErrorKind::NotFound,
            ErrorKind::IsADirectory => io::ErrorKind::IsADirectory,
            ErrorKind::NotADirectory => io::ErrorKind::NotADirectory,
            ErrorKind::InvalidName | ErrorKind::InvalidInput => io::ErrorKind::InvalidInput,
            ErrorKind::Damaged | ErrorKind::Misaligned => io::ErrorKind::InvalidData,
            ErrorKind::Unsupported => io::ErrorKind::Unsupported,
            ErrorKind::TooLarge => io::ErrorKind::FileTooLarge,
            ErrorKind::ReadOnly => io::ErrorKind::ReadOnlyFilesystem,
            ErrorKind::Io => error.0.cause.as_ref().map_or(io::ErrorKind::Other, io::Error::kind),
        };
        io::Error::new(kind, error)
    }
}
