//! Puts this process where it sees the tree, so that it can become the program.

use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lpak_launch::helper::{Report, Users, require_one_thread, start_server, with_report};
use lpak_reader::Vfs;
use lpak_reader::unstable::view::{Roots, canonical, nearest_real_folder};
use rustix::fs::Access;

use crate::errors::complain;
use crate::namespace::{self, Right};
use crate::server::Shown;
use crate::shared::{Savers, SharedMount};

/// Marks the processes that use a shared mount. It is private to lpak.
const MARK: &str = "LPAK_MOUNT";
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// What [`enter`] did.
pub struct Entered {
    /// To put in the program's environment.
    pub variable: Option<(&'static str, String)>,
    /// The new working directory, if the old one was a root that could not be covered.
    pub moved_to: Option<PathBuf>,
}

/// The roots that a mount can cover, and the folders to mount on: the outermost that hold them.
struct Cover {
    roots: Vec<PathBuf>,
    points: Vec<PathBuf>,
    /// Why each other root is left out.
    warnings: Vec<String>,
}

impl Cover {
    /// `fusermount3` mounts only on a folder that the user can write to.
    fn of(roots: &[PathBuf], must_be_writable: bool) -> io::Result<Cover> {
        let mut cover = Cover { roots: Vec::new(), points: Vec::new(), warnings: Vec::new() };
        for root in roots {
            let point = nearest_real_folder(&canonical(root)).to_owned();
            if point == Path::new("/") {
                cover.warnings.push("cannot mount over /".into());
            } else if must_be_writable && rustix::fs::access(&point, Access::WRITE_OK).is_err() {
                cover.warnings.push(format!("cannot mount on {}, which this user cannot write to", point.display()));
            } else {
                cover.roots.push(root.clone());
                cover.points.push(point);
            }
        }
        cover.warnings.dedup();
        if cover.points.is_empty() {
            return Err(io::Error::other(format!("{}; give another --root", cover.warnings.join(", and "))));
        }
        cover.points.sort();
        cover.points.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(cover)
    }

    /// Until it is entered again, `folder` is the one beneath the mount. Gives where the process went instead.
    fn change_to(&self, folder: &Path, all_roots: &[PathBuf]) -> io::Result<Option<PathBuf>> {
        if self.points.iter().any(|point| folder.starts_with(point)) {
            return std::env::set_current_dir(folder).map(|()| None);
        }
        let was_a_root = all_roots.iter().any(|root| canonical(root) == folder);
        let Some(other) = self.roots.iter().find(|root| was_a_root && root.is_dir()) else { return Ok(None) };
        complain(format_args!("warning: the program starts in {}, where it finds the tree", other.display()));
        std::env::set_current_dir(other).map(|()| Some(other.clone()))
    }
}

/// Mounts the tree at `roots`, for this process and its children. After a failure it is as it was.
///
/// A setgid program would lose the right to use the mount, so for one that `is_set_id`, that bit is made to do nothing.
///
/// # Safety
///
/// The process must have one thread, because this forks, and the child goes on to allocate and take locks. It returns an
/// error if `/proc` shows more, but an emulator may not count them there.
#[allow(unsafe_code)]
pub unsafe fn enter(vfs: &Vfs, roots: &[PathBuf], is_set_id: bool) -> io::Result<Entered> {
    require_one_thread()?;
    let (mut cover, folder) = (Cover::of(roots, false)?, std::env::current_dir());
    // SAFETY: the caller has one thread.
    let variable = match unsafe { Right::find(&cover.points) } {
        Ok(right) => {
            // SAFETY: there is still one thread.
            unsafe { namespace::enter(right, Shown::new(vfs, Roots::new(roots)), &cover.points) }?;
            None
        }
        Err(private) => {
            let both = |shared| io::Error::other(format!("{private}; and {shared}"));
            cover = Cover::of(roots, !rustix::process::geteuid().is_root()).map_err(both)?;
            // SAFETY: there is still one thread.
            let mark = unsafe { enter_shared(vfs, roots, &cover.points) }.map_err(both)?;
            is_set_id.then(|| rustix::thread::set_no_new_privs(true)).transpose()?;
            Some(mark)
        }
    };
    for warning in &cover.warnings {
        complain(format_args!("warning: {warning}, so the tree appears only at its other roots"));
    }
    let moved_to = folder.map_or(Ok(None), |folder| cover.change_to(&folder, roots))?;
    Ok(Entered { variable, moved_to })
}

/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
unsafe fn enter_shared(vfs: &Vfs, roots: &[PathBuf], points: &[PathBuf]) -> io::Result<(&'static str, String)> {
    let (users, process) = (Users::of_this_process(MARK), std::process::id());
    let serve = |report: Report| {
        let entry = users.entry();
        let savers = Savers::Marked(process, &entry);
        let Some(mut mount) = report.send(SharedMount::at(vfs, roots, points, false, savers)) else { return };
        users.wait();
        if mount.unmount().is_ok() {
            while mount.is_in_use() {
                std::thread::sleep(BETWEEN_LOOKS);
            }
        }
    };
    with_report(|report| {
        let kept = Vec::from_iter(users.descriptor().into_iter().chain([report.as_raw_fd()]));
        // SAFETY: the caller has one thread, and the server uses only the descriptors that it keeps.
        unsafe { start_server(&kept, || serve(report)) }
    })?;
    Ok(users.mark)
}
