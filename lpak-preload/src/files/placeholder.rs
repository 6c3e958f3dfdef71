//! What a served descriptor is to the kernel: an `O_PATH` descriptor of a closed socket. Any call that the shim
//! misses fails on it, and it cannot be opened again through `/proc`.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::net::{AddressFamily, SocketFlags, SocketType};

use crate::base::kernel;

/// The descriptor that the others are duplicates of, above the socket's inode number. 0 if there is none.
static MASTER: AtomicU64 = AtomicU64::new(0);

/// Whether `fd` is still a placeholder with this inode. The program may have closed it without our seeing.
#[inline]
pub fn is_one(fd: c_int, inode: u32) -> bool {
    rustix::fs::fstat(kernel::borrow(fd))
        .is_ok_and(|status| status.st_ino == inode.into() && kernel::kind(&status) == FileType::Socket)
}

/// Whether the kernel would refuse to read `fd`, as it does a placeholder. This is cheaper to ask than [`is_one`], and is
/// enough before a read: no other descriptor that passes has bytes of its own to be mistaken for.
#[inline]
pub fn is_unreadable(fd: c_int) -> bool {
    // An emulator may add flags of its own.
    rustix::fs::fcntl_getfl(kernel::borrow(fd)).is_ok_and(|flags| flags.contains(OFlags::PATH))
}

/// A new placeholder with the lowest free number, and its inode.
#[inline]
pub fn new(inheritable: bool) -> Option<(OwnedFd, u32)> {
    let master = MASTER.load(Relaxed);
    duplicate(master, inheritable).or_else(|| duplicate(replace_master(master)?, inheritable))
}

#[inline]
fn duplicate(master: u64, inheritable: bool) -> Option<(OwnedFd, u32)> {
    let (number, inode) = (Some((master >> 32) as c_int).filter(|number| *number != 0)?, master as u32);
    let master = kernel::borrow(number);
    let twin = if inheritable { rustix::io::dup(master) } else { rustix::io::fcntl_dupfd_cloexec(master, 0) }.ok()?;
    is_one(twin.as_raw_fd(), inode).then_some((twin, inode))
}

#[cold]
fn replace_master(old: u64) -> Option<u64> {
    if old != 0 && is_one((old >> 32) as c_int, old as u32) {
        return None;
    }
    let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None).ok()?;
    let low =
        rustix::fs::open(kernel::fd_path(socket.as_raw_fd()), OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let master = kernel::set_aside(&low, kernel::usual_ceiling() - 1).ok()?;
    drop((socket, low));
    let new =
        (master.as_raw_fd() as u64) << 32 | u64::from(u32::try_from(rustix::fs::fstat(&master).ok()?.st_ino).ok()?);
    if MASTER.compare_exchange(old, new, Relaxed, Relaxed).is_ok() {
        let _kept_open = master.into_raw_fd();
    }
    Some(MASTER.load(Relaxed))
}

/// Call before the program closes or replaces these numbers. Duplicating one of its files by mistake, and closing
/// that again, would release its locks.
#[inline]
pub fn forget_if_within(numbers: std::ops::RangeInclusive<u32>) {
    let master = MASTER.load(Relaxed);
    if master != 0 && numbers.contains(&((master >> 32) as u32)) {
        MASTER.store(0, Relaxed);
    }
}
