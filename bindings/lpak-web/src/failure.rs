//! Errors, as `LpakError` has them.

use std::fmt::Display;

use serde::Serialize;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    NotFound,
    Invalid,
    Damaged,
    Changed,
    NotTrusted,
    Unsupported,
    TooLarge,
}

#[derive(Serialize)]
pub(crate) struct Failure {
    kind: Kind,
    message: String,
}

impl Failure {
    pub(crate) fn new(kind: Kind, message: impl Display) -> Failure {
        Failure { kind, message: message.to_string() }
    }

    pub(crate) fn within(self, context: impl Display) -> Failure {
        Failure::new(self.kind, format_args!("{context}: {}", self.message))
    }
}

impl From<lpak_reader::Error> for Failure {
    fn from(cause: lpak_reader::Error) -> Failure {
        use lpak_reader::ErrorKind;
        let kind = match cause.kind() {
            ErrorKind::NotFound => Kind::NotFound,
            ErrorKind::Damaged => Kind::Damaged,
            ErrorKind::NotTrusted => Kind::NotTrusted,
            ErrorKind::Unsupported => Kind::Unsupported,
            // There are no files here, so all that the system can refuse is memory.
            ErrorKind::TooLarge | ErrorKind::Io => Kind::TooLarge,
            _ => Kind::Invalid,
        };
        Failure::new(kind, cause)
    }
}

impl From<lpak_remote::Error> for Failure {
    fn from(cause: lpak_remote::Error) -> Failure {
        use lpak_remote::ErrorKind;
        let kind = match cause.kind() {
            ErrorKind::Damaged => Kind::Damaged,
            ErrorKind::NotTrusted => Kind::NotTrusted,
            ErrorKind::Unsupported => Kind::Unsupported,
            _ => Kind::Invalid,
        };
        Failure::new(kind, cause)
    }
}

impl From<lpak_format::FormatError> for Failure {
    fn from(cause: lpak_format::FormatError) -> Failure {
        lpak_reader::Error::from(cause).into()
    }
}

impl From<std::io::Error> for Failure {
    fn from(cause: std::io::Error) -> Failure {
        lpak_reader::Error::from(cause).into()
    }
}
