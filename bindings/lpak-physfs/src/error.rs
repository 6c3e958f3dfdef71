//! Each thread's error code.
//!
//! A failure is recorded where it happens, and only the fact of it is passed up. That is how the game's own callbacks
//! report theirs. So, as in PhysicsFS, a call that succeeds in its second source leaves the code of the first.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::io::{self, Write};

use lpak_archive::ErrorKind;

/// The codes that the library itself gives. A game may set any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Other = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    IsInitialized = 4,
    Argv0IsNull = 5,
    Unsupported = 6,
    PastEof = 7,
    FilesStillOpen = 8,
    InvalidArgument = 9,
    NotMounted = 10,
    NotFound = 11,
    SymlinkForbidden = 12,
    NoWriteDir = 13,
    OpenForReading = 14,
    OpenForWriting = 15,
    NotAFile = 16,
    ReadOnly = 17,
    Corrupt = 18,
    SymlinkLoop = 19,
    Io = 20,
    Permission = 21,
    NoSpace = 22,
    BadFilename = 23,
    Busy = 24,
    DirNotEmpty = 25,
    OsError = 26,
    Duplicate = 27,
    AppCallback = 29,
}

/// By code.
pub const TEXTS: [&CStr; 30] = [
    c"no error",
    c"unexplained failure",
    c"out of memory",
    c"PHYSFS_init has not been called",
    c"PHYSFS_init has been called already",
    c"the program's folder is unknown",
    c"unsupported",
    c"beyond the end of the file",
    c"in use by open files",
    c"invalid argument",
    c"not mounted",
    c"not found",
    c"symbolic links are not permitted",
    c"there is no write directory",
    c"opened only to read",
    c"opened only to write",
    c"not a file",
    c"read-only",
    c"damaged data",
    c"symbolic links form a loop",
    c"input or output failed",
    c"permission denied",
    c"the disk is full",
    c"illegal file name",
    c"the file is busy",
    c"the directory is not empty",
    c"the operating system refused",
    c"already registered",
    c"wrong password",
    c"the program's callback failed",
];

thread_local! {
    static LAST: Cell<c_int> = const { Cell::new(0) };
}

/// The thread's code says why.
#[derive(Debug)]
pub struct Failed;

pub type Result<T> = std::result::Result<T, Failed>;

impl Code {
    pub fn record(self) -> Failed {
        set(self as c_int);
        Failed
    }

    pub fn is_last(self) -> bool {
        LAST.get() == self as c_int
    }
}

pub fn fail<T>(code: Code) -> Result<T> {
    Err(code.record())
}

/// Zero changes nothing.
pub fn set(code: c_int) {
    if code != 0 {
        LAST.set(code);
    }
}

pub fn take() -> c_int {
    LAST.take()
}

/// Says what no code can, about a failure that only lpak has.
pub fn complain(message: impl std::fmt::Display) {
    // With stderr closed there is no one to tell.
    let _ = io::stderr().write_all(format!("lpak: {message}\n").as_bytes());
}

impl From<lpak_archive::Error> for Failed {
    fn from(cause: lpak_archive::Error) -> Failed {
        let code = match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Code::NotFound,
            ErrorKind::IsADirectory => Code::NotAFile,
            ErrorKind::InvalidName => Code::BadFilename,
            // A delta whose base is missing.
            ErrorKind::InvalidInput => Code::NotMounted,
            ErrorKind::Damaged => Code::Corrupt,
            ErrorKind::Unsupported | ErrorKind::TooLarge => Code::Unsupported,
            ErrorKind::NotTrusted => Code::Permission,
            _ => Code::Io,
        };
        code.record()
    }
}
