use std::fmt::Display;
use std::io::{self, Write};

use lpak_reader::Error;

pub(crate) fn os_error(code: i32) -> Error {
    io::Error::from_raw_os_error(code).into()
}

/// Whether a node's name has gone, or is another file's.
pub(crate) fn has_lost_name(cause: &Error) -> bool {
    matches!(lpak_posix::errno_of(cause), Some(libc::ENOENT | libc::ESTALE))
}

/// What a filesystem has no word for, such as a damaged pack, is said on stderr.
pub(crate) fn errno(cause: Error) -> fuser::Errno {
    fuser::Errno::from_i32(lpak_posix::errno_of(&cause).unwrap_or_else(|| {
        complain(cause);
        libc::EIO
    }))
}

pub(crate) fn complain(message: impl Display) {
    let _no_one_to_tell = io::stderr().write_all(format!("lpak: {message}\n").as_bytes());
}

/// For `map_err`.
pub(crate) fn cannot<E: Into<io::Error>>(action: impl Display) -> impl FnOnce(E) -> io::Error {
    move |cause| io::Error::other(format!("cannot {action}: {}", cause.into()))
}
