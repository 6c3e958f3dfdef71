//! `LPAK_TRACE`: one line for each lookup, of the form `OUTCOME<tab>OPERATION<tab>NAME[<tab>SOURCE]`.
//!
//! For a program that the shim cannot serve, the last field is the reason.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_format::text::printable;
use once_cell::race::OnceBox;

/// How a lookup ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<'a> {
    /// This source has the name.
    Hit(&'a Path),
    /// It fell through to a real file.
    Disk,
    /// Nothing has the name.
    Missing,
    /// The name is a program that was started, but that the shim cannot serve, for this reason.
    Unserved(&'a str),
}

/// What a lookup was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// To read a file.
    Open,
    /// To ask about a name.
    Stat,
    /// To list a folder.
    List,
    /// To change something.
    Write,
}

const OPERATIONS: [(Operation, &str); 4] =
    [(Operation::Open, "open"), (Operation::Stat, "stat"), (Operation::List, "list"), (Operation::Write, "write")];

/// Absolute, so that the trace stays in one file when the program changes directory.
pub fn trace_path() -> Option<&'static Path> {
    static PATH: OnceBox<Option<PathBuf>> = OnceBox::new();
    let from_environment = || {
        let path = std::env::var_os("LPAK_TRACE")?;
        std::path::absolute(path).ok()
    };
    PATH.get_or_init(|| Box::new(from_environment())).as_deref()
}

static REDIRECTED: OnceBox<PathBuf> = OnceBox::new();

/// From now on, the trace's file is reached by this path.
pub fn redirect_trace(path: PathBuf) {
    REDIRECTED.get_or_init(|| Box::new(path));
}

/// Opens the file for each line, because the program may close any descriptor. One write keeps lines whole.
#[cold]
pub fn record(outcome: Outcome<'_>, operation: Operation, name: &[u8]) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    let Some(path) = REDIRECTED.get().map(PathBuf::as_path).or(trace_path()) else { return };
    let name = if name.is_empty() { ".".into() } else { String::from_utf8_lossy(name) };
    let (name, operation) = (printable(&name), OPERATIONS[operation as usize].1);
    let line = match outcome {
        Outcome::Hit(source) => format!("hit\t{operation}\t{name}\t{}\n", printable(&source.to_string_lossy())),
        Outcome::Disk => format!("disk\t{operation}\t{name}\n"),
        Outcome::Missing => format!("missing\t{operation}\t{name}\n"),
        Outcome::Unserved(reason) => format!("unserved\t{operation}\t{name}\t{}\n", printable(reason)),
    };
    let append = || std::fs::File::options().append(true).create(true).open(path);
    let opened = append().or_else(|cause| {
        // The program's umask may have taken our own right to write from the file.
        let is_ours =
            cause.kind() == std::io::ErrorKind::PermissionDenied && lpak_files::grant_owner(path, 0o600).is_ok();
        if is_ours { append() } else { Err(cause) }
    });
    let written = opened.and_then(|mut file| file.write_all(line.as_bytes()));
    if let Some(cause) = written.err().filter(|_| !HAS_WARNED.swap(true, Relaxed)) {
        crate::error::complain(format_args!("warning: cannot write the trace {}: {cause}", path.display()));
    }
}

/// The name comes back as it was printed, with control characters escaped.
pub fn parse_trace_line(line: &str) -> Option<(Outcome<'_>, Operation, &str)> {
    let mut fields = line.split('\t');
    let (outcome, operation, name) = (fields.next()?, fields.next()?, fields.next()?);
    let outcome = match outcome {
        "hit" => Outcome::Hit(Path::new(fields.next()?)),
        "unserved" => Outcome::Unserved(fields.next()?),
        "disk" => Outcome::Disk,
        "missing" => Outcome::Missing,
        _ => return None,
    };
    Some((outcome, OPERATIONS.iter().find(|(_, word)| *word == operation)?.0, name))
}
