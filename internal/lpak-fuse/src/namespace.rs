//! A mount that only this process and its children see. The kernel removes it when the last of them ends.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;

use fuser::{Session, SessionACL};
use lpak_launch::helper::{start_server, try_in_child};
use rustix::mount::{MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process::{getegid, geteuid};
use rustix::thread::{CapabilitySet, CapabilitySets, UnshareFlags};

use crate::errors::{cannot, complain};
use crate::requests::Requests;
use crate::server::{Server, Shown, config};

/// What lets this process mount.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Right {
    Root,
    UserNamespace,
}

impl Right {
    /// Found in a child, since a user namespace that turns out to allow nothing cannot be left.
    ///
    /// # Safety
    ///
    /// The process must have one thread.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn find(points: &[PathBuf]) -> io::Result<Right> {
        let attempt = |right: Right| {
            let mount = || mount_all(right, &right.open_devices(points.len())?, points);
            // SAFETY: the caller has one thread.
            unsafe { try_in_child(mount) }.map(|()| right)
        };
        match geteuid().is_root() {
            true => attempt(Right::Root).or_else(|_| attempt(Right::UserNamespace)),
            false => attempt(Right::UserNamespace),
        }
    }

    /// The kernel wants them opened in the user namespace that mounts them.
    fn open_devices(self, count: usize) -> io::Result<Vec<File>> {
        if self == Right::UserNamespace {
            enter_user_namespace().map_err(cannot("make a user namespace"))?;
        }
        (0..count)
            .map(|_| File::options().read(true).write(true).open("/dev/fuse").map_err(cannot("open /dev/fuse")))
            .collect()
    }
}

#[allow(unsafe_code)]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only namespaces are asked for, and not a table of descriptors.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags - UnshareFlags::FILES) }?)
}

/// The process keeps its ids.
fn enter_user_namespace() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER)?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn mount_all(right: Right, devices: &[File], points: &[PathBuf]) -> io::Result<()> {
    unshare(UnshareFlags::NEWNS).map_err(cannot("make a mount namespace"))?;
    // Disks that are plugged in later still show, and our mounts go nowhere else.
    let one_way = MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC;
    rustix::mount::mount_change("/", one_way).map_err(cannot("make the mounts private"))?;
    for (device, point) in devices.iter().zip(points) {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        let others = if right == Right::Root { ",allow_other" } else { "" };
        let options = format!("fd={},rootmode=40000,user_id={user},group_id={group}{others}", device.as_raw_fd());
        let options = CString::new(options)?;
        let mounted =
            rustix::mount::mount("lpak", point, "fuse.lpak", MountFlags::NOSUID | MountFlags::NODEV, &*options);
        mounted.map_err(cannot(format_args!("mount on {}", point.display())))?;
    }
    Ok(())
}

/// The server is started before the mount namespace is made, so it stays outside, where the real files are.
///
/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
pub(crate) unsafe fn enter(right: Right, shown: Shown, points: &[PathBuf]) -> io::Result<()> {
    let devices = right.open_devices(points.len())?;
    let shown = Arc::new(Shown {
        hides_owners: right == Right::UserNamespace,
        serves_other_users: right == Right::Root,
        ..shown
    });
    let (mut waiting, mut mounted) = io::pipe()?;
    let kept = Vec::from_iter(devices.iter().map(File::as_raw_fd).chain([waiting.as_raw_fd()]));
    let serve_when_mounted = || {
        if waiting.read_exact(&mut [0]).is_ok() {
            serve(right, &shown, &devices, points)
                .unwrap_or_else(|cause| complain(format_args!("the mount failed: {cause}")));
        }
    };
    // SAFETY: the caller has one thread, and the server uses only the descriptors in `kept`.
    unsafe { start_server(&kept, serve_when_mounted) }?;
    mount_all(right, &devices, points)?;
    // Once only the server has them, its death ends every call on the mount, which would otherwise wait for ever.
    drop(devices);
    // A setgid program keeps its ids, as it does in a user namespace.
    if right == Right::Root {
        rustix::thread::set_no_new_privs(true)?;
    }
    // Until it has asked, the kernel takes the top folder for root's, and lets nothing be made there.
    let ask = || points.iter().try_for_each(|point| point.metadata().map(drop));
    mounted.write_all(&[0]).and_then(|()| ask()).map_err(|cause| {
        points.iter().for_each(|point| _ = rustix::mount::unmount(point, UnmountFlags::DETACH));
        io::Error::other(format!("the server ended as it started ({cause})"))
    })
}

fn serve(right: Right, shown: &Arc<Shown>, devices: &[File], points: &[PathBuf]) -> io::Result<()> {
    // They would let it past the permissions of the user's own files.
    if right == Right::UserNamespace {
        let none = CapabilitySet::empty();
        rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    }
    let mut sessions = Vec::new();
    for (device, point) in devices.iter().zip(points) {
        let requests = Requests { server: Server::new(shown.clone(), point.clone()) };
        let users = if right == Right::Root { SessionACL::All } else { SessionACL::Owner };
        sessions.push(Session::from_fd(requests, device.try_clone()?.into(), users, config())?.spawn()?);
    }
    sessions.into_iter().try_for_each(fuser::BackgroundSession::join)
}
