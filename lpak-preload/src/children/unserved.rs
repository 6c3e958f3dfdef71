//! Children that the shim cannot serve. They are started all the same, and the user is told.

use std::io::IsTerminal;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use lpak_format::text::printable;
use lpak_launch::Obstacle;
use lpak_reader::unstable::trace::{Operation, Outcome, record};
use rustix::fs::Access;

use super::program::{Image, Program};
use crate::base::errno::contained;
use crate::base::{bypass, kernel};

/// What stands between the shim and a program that is about to start. It goes to the trace, and to a terminal.
pub fn report_obstacle(program: &Program) -> Option<Obstacle> {
    let look = || {
        let path = path_of(&program.image);
        let (obstacle, culprit) = Obstacle::of_program(&path)?;
        let will_start = rustix::fs::access(&path, Access::EXEC_OK).is_ok();
        if !will_start || !obstacle.holds_for_this_user(&culprit) {
            return None;
        }
        let subject = if culprit == path { "it".into() } else { format!("its interpreter {}", culprit.display()) };
        report(program, &path, &format!("{subject} {obstacle}"));
        Some(obstacle)
    };
    bypass::during(|| contained(|| Ok(look()))).ok()?
}

fn path_of(image: &Image) -> PathBuf {
    let of_descriptor = |fd| kernel::as_path(&kernel::fd_path(fd)).to_owned();
    match image {
        Image::Copy(copy) => of_descriptor(copy.as_raw_fd()),
        Image::Path(fd, path) if path.is_empty() => of_descriptor(*fd),
        Image::Path(libc::AT_FDCWD, path) => kernel::as_path(path.to_bytes()).to_owned(),
        Image::Path(folder, path) => of_descriptor(*folder).join(kernel::as_path(path.to_bytes())),
    }
}

#[cold]
fn report(program: &Program, path: &Path, reason: &str) {
    let name = match program.name.to_bytes() {
        // It was given as a descriptor.
        [] => kernel::read_link(kernel::as_bytes(path)).unwrap_or_default(),
        name => name.to_vec(),
    };
    record(Outcome::Unserved(reason), Operation::Stat, &name);
    // Anywhere else, stderr may be data that some program reads.
    if rustix::stdio::stderr().is_terminal() {
        let name = String::from_utf8_lossy(&name);
        let warning = format!("warning: {name} will not see the packs: {reason} (use lpak run --mount)");
        kernel::complain(format_args!("{}", printable(&warning)));
    }
}
