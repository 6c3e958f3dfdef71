//! Puts this process where it sees the tree, so that it can become the program.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use lpak_reader::Vfs;
use lpak_reader::unstable::view::{Roots, canonical, nearest_real_folder};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{PidfdFlags, getpid, pidfd_open};

use crate::errors::complain;
use crate::namespace::{self, Right};
use crate::processes::{Report, start_server, with_report};
use crate::server::Shown;
use crate::shared::SharedMount;

/// Marks the processes that use a shared mount. It is private to lpak.
const MARK: &str = "LPAK_MOUNT";
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// What [`enter`] did.
pub struct Entered {
    /// To put in the program's environment.
    pub variable: Option<(&'static str, String)>,
}

/// The folders to mount on: the outermost that hold the roots.
fn points_for(roots: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let mut points = Vec::from_iter(roots.iter().map(|root| nearest_real_folder(&canonical(root)).to_owned()));
    points.sort();
    let before = points.len();
    points.retain(|point| point != Path::new("/"));
    if points.is_empty() {
        return Err(io::Error::other("cannot mount over /; give a --root that exists"));
    }
    if points.len() < before {
        complain("warning: a mount cannot cover /, so the tree appears only at its other roots");
    }
    points.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(points)
}

/// Mounts the tree at `roots`, for this process and its children. It must have one thread. After a failure it is as it was.
///
/// A setgid program would lose the right to use the mount, so for one that `is_set_id`, that bit is made to do nothing.
pub fn enter(vfs: &Vfs, roots: &[PathBuf], is_set_id: bool) -> io::Result<Entered> {
    let (points, folder) = (points_for(roots)?, std::env::current_dir());
    let variable = match Right::find(&points) {
        Ok(right) => namespace::enter(right, Shown::new(vfs, Roots::new(roots)), &points).map(|()| None)?,
        Err(private) => {
            let mark = enter_shared(vfs, roots, &points)
                .map_err(|shared| io::Error::other(format!("{private}; and {shared}")))?;
            is_set_id.then(|| rustix::thread::set_no_new_privs(true)).transpose()?;
            Some((MARK, mark))
        }
    };
    // It is still the folder beneath the mount.
    if let Some(folder) = folder.ok().filter(|folder| points.iter().any(|point| folder.starts_with(point))) {
        std::env::set_current_dir(folder)?;
    }
    Ok(Entered { variable })
}

fn enter_shared(vfs: &Vfs, roots: &[PathBuf], points: &[PathBuf]) -> io::Result<String> {
    let (program, time) =
        (pidfd_open(getpid(), PidfdFlags::empty())?, std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
    let mark = format!("{}.{}", std::process::id(), time.as_nanos());
    let serve = |report: Report| {
        let Some(mut mount) = report.send(SharedMount::at(vfs, roots, points, false)) else { return };
        wait_for_users(&program, format!("{MARK}={mark}").as_bytes());
        if mount.unmount().is_ok() {
            while mount.is_in_use() {
                std::thread::sleep(BETWEEN_LOOKS / 10);
            }
        }
    };
    with_report(|report| start_server(&[report.as_raw_fd(), program.as_raw_fd()], || serve(report)))?;
    Ok(mark)
}

/// No namespace counts them, so they are the program and whatever has its mark.
fn wait_for_users(program: &OwnedFd, mark: &[u8]) {
    while poll(&mut [PollFd::new(program, PollFlags::IN)], None) == Err(rustix::io::Errno::INTR) {}
    let is_marked = |process: std::fs::DirEntry| {
        std::fs::read(process.path().join("environ"))
            .is_ok_and(|all| all.split(|byte| *byte == 0).any(|own| own == mark))
    };
    let is_any_marked = || std::fs::read_dir("/proc").is_ok_and(|all| all.flatten().any(is_marked));
    // A process shows no environment while it is in `exec`, so one look is not enough.
    loop {
        let is_in_use = is_any_marked() || {
            std::thread::sleep(BETWEEN_LOOKS / 10);
            is_any_marked()
        };
        if !is_in_use {
            return;
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
}
