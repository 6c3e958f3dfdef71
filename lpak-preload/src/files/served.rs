//! Served descriptors: placeholders whose reads are answered from the mapping, until something needs a real one.
//!
//! The kernel is asked each time whether the number is still a placeholder, so a close that the shim never saw cannot
//! give wrong bytes.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

use lpak_reader::Bytes;
use rustix::fs::{OFlags, SeekFrom};
use rustix::io::{DupFlags, FdFlags};

use super::status::Identity;
use super::{copy, placeholder};
use crate::base::errno::{Errno, Result, contained};
use crate::base::slot::{FdTable, Reading};
use crate::base::{bypass, kernel, vfork};
use crate::view::base_folder;

/// In the offset: the descriptor is being made real, and the offset must not move.
const FROZEN: u64 = 1 << 63;
/// In the offset: it has been made real, or closed.
const GONE: u64 = 1 << 62;
const MAX_OFFSET: u64 = GONE - 1;
/// A `vfork` child may hand on a close-on-exec descriptor. Up to this size it is made real first, in the parent,
/// so that the two share an offset. A larger one is copied only if the child does name it.
const SMALL_FILE: u64 = 1 << 20;

/// A file that lies in an archive as it is.
#[derive(Clone)]
pub struct Stored {
    pub bytes: Bytes,
    pub identity: Identity,
    pub path: Box<[u8]>,
    /// Whether it starts a page of a mapped pack, and zeros fill its last page.
    pub owns_pages: bool,
}

pub struct Served {
    pub file: Stored,
    offset: AtomicU64,
    /// As `F_GETFL` gives them.
    pub flags: AtomicI32,
    placeholder_inode: u32,
}

static TABLE: FdTable<Served> = FdTable::new();
static IS_STOPPED: AtomicBool = AtomicBool::new(false);

/// Makes every descriptor and stream real from now on.
pub fn stop_serving() {
    IS_STOPPED.store(true, Relaxed);
}

/// A `vfork` child cannot add to the table, which is its parent's.
#[inline]
pub fn is_serving() -> bool {
    !IS_STOPPED.load(Relaxed) && !vfork::is_child()
}

/// liburing makes its system calls inline, where no hook sees them.
pub fn program_uses_io_uring() -> bool {
    // SAFETY: the name is a C string.
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"io_uring_queue_init".as_ptr()) }.is_null()
}

impl Stored {
    pub fn copy(&self) -> Result<OwnedFd> {
        copy::new(self.identity, &self.path, &mut &self.bytes[..])
    }

    /// The bytes from `offset`, at most `count` of them.
    #[inline]
    pub fn at(&self, offset: u64, count: usize) -> &[u8] {
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        &rest[..rest.len().min(count)]
    }

    /// Where `lseek` goes from `current`.
    pub fn seek(&self, current: u64, offset: i64, whence: c_int) -> Result<u64> {
        let size = self.bytes.len() as u64;
        let target = match whence {
            libc::SEEK_SET => u64::try_from(offset).ok(),
            libc::SEEK_CUR => current.checked_add_signed(offset),
            libc::SEEK_END => size.checked_add_signed(offset),
            libc::SEEK_DATA | libc::SEEK_HOLE if offset as u64 >= size => return Err(Errno::NXIO),
            libc::SEEK_DATA => Some(offset as u64),
            libc::SEEK_HOLE => Some(size),
            _ => None,
        };
        target.filter(|target| *target <= MAX_OFFSET).ok_or(Errno::INVAL)
    }

    /// A descriptor at `offset`: served if it can be, and real otherwise.
    #[inline]
    pub fn into_descriptor(self, flags: c_int, offset: u64) -> Result<c_int> {
        let inheritable = flags & libc::O_CLOEXEC == 0;
        // Descriptors 0 to 2 are read by glibc itself, and by every child.
        let placeholder =
            is_serving().then(|| placeholder::new(inheritable)).flatten().filter(|(fd, _)| fd.as_raw_fd() > 2);
        let file = match placeholder {
            None => self,
            Some((fd, placeholder_inode)) => {
                let served =
                    Served { file: self, offset: offset.into(), flags: status_flags(flags).into(), placeholder_inode };
                match TABLE.insert(fd.as_raw_fd(), served) {
                    Ok(()) => return Ok(fd.into_raw_fd()),
                    Err(served) => served.file,
                }
            }
        };
        hand_over(file.copy()?, flags, offset)
    }
}

fn status_flags(open_flags: c_int) -> c_int {
    const LARGE_FILE: c_int = 0o100_000;
    open_flags & (libc::O_APPEND | libc::O_NONBLOCK | libc::O_NOATIME | libc::O_NOFOLLOW | libc::O_SYNC) | LARGE_FILE
}

fn set_status_flags(copy: &OwnedFd, flags: c_int) -> Result<()> {
    match flags & (libc::O_APPEND | libc::O_NONBLOCK | libc::O_NOATIME) {
        0 => Ok(()),
        settable => rustix::fs::fcntl_setfl(copy, OFlags::from_bits_retain(settable as u32)),
    }
}

/// Gives a copy to the program, as if it had been opened with `flags`.
pub fn hand_over(copy: OwnedFd, flags: c_int, offset: u64) -> Result<c_int> {
    set_status_flags(&copy, flags)?;
    if offset != 0 {
        rustix::fs::seek(&copy, SeekFrom::Start(offset))?;
    }
    if flags & libc::O_CLOEXEC == 0 {
        rustix::io::fcntl_setfd(&copy, FdFlags::empty())?;
    }
    Ok(copy.into_raw_fd())
}

#[inline]
pub fn get(fd: c_int) -> Option<Reading<'static, Served>> {
    TABLE.read(fd).filter(|served| placeholder::is_one(fd, served.placeholder_inode))
}

/// Every number that may be served.
pub fn numbers() -> std::ops::Range<c_int> {
    TABLE.numbers()
}

impl Served {
    /// Moves the offset as `step` says, and gives the old one. `None` if the descriptor has become real meanwhile.
    #[inline]
    pub fn advance(&self, mut step: impl FnMut(u64) -> u64) -> Option<u64> {
        loop {
            match self.offset.fetch_update(AcqRel, Acquire, |offset| (offset <= MAX_OFFSET).then(|| step(offset))) {
                Ok(old) => return Some(old),
                Err(marked) if marked & GONE != 0 => return None,
                Err(_) => rustix::thread::sched_yield(),
            }
        }
    }

    /// Puts `copy` in the placeholder's place, with its offset and flags.
    fn swap_in(&self, copy: &OwnedFd, fd: c_int, offset: u64) -> Result<()> {
        set_status_flags(copy, self.flags.load(Relaxed))?;
        rustix::fs::seek(copy, SeekFrom::Start(offset))?;
        let is_inheritable = rustix::io::fcntl_getfd(kernel::borrow(fd))?.is_empty();
        // SAFETY: the number stays the program's, since this is never dropped.
        let mut place = std::mem::ManuallyDrop::new(unsafe { OwnedFd::from_raw_fd(fd) });
        rustix::io::dup3(copy, &mut place, if is_inheritable { DupFlags::empty() } else { DupFlags::CLOEXEC })
    }
}

/// Makes `fd` real, if it is served.
#[inline]
pub fn promote(fd: c_int) -> Result<()> {
    get(fd).map_or(Ok(()), |served| contained(|| promote_served(fd, &served)))
}

#[cold]
fn promote_served(fd: c_int, served: &Reading<'_, Served>) -> Result<()> {
    let copy = served.file.copy()?;
    if vfork::is_child() {
        return served.swap_in(&copy, fd, served.offset.load(Acquire) & MAX_OFFSET);
    }
    // Signals wait, because a handler that read this descriptor would wait for the thaw for ever.
    bypass::during(|| {
        let Some(offset) = served.advance(|offset| offset | FROZEN) else { return Ok(()) };
        let swapped = served.swap_in(&copy, fd, offset);
        served.offset.store(if swapped.is_ok() { GONE } else { offset }, std::sync::atomic::Ordering::Release);
        swapped.map(|()| served.retire())
    })
}

#[inline]
pub fn may_be_named_by(path: &[u8]) -> bool {
    path.starts_with(b"/proc/") || path.starts_with(b"/dev/fd/")
}

/// Makes real the descriptor that a path such as `/proc/self/fd/7` or `/dev/fd/7` names.
#[inline]
pub fn promote_if_named(path: &[u8]) -> Result<()> {
    if !may_be_named_by(path) {
        return Ok(());
    }
    let mut after = path.split(|byte| *byte == b'/').skip_while(|part| !matches!(*part, b"fd" | b"fdinfo")).skip(1);
    after.next().and_then(|number| str::from_utf8(number).ok()?.parse().ok()).map_or(Ok(()), promote)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Any descriptor may be used by another process, or by the kernel itself.
    All,
    Exec,
    Vfork,
}

/// Makes real the descriptors that another process is about to get. One that cannot be made real fails there.
pub fn promote_for(sharing: Sharing) {
    for (fd, served) in TABLE.numbers().filter_map(|fd| Some((fd, get(fd)?))) {
        let is_inheritable = || rustix::io::fcntl_getfd(kernel::borrow(fd)).is_ok_and(|flags| flags.is_empty());
        if (sharing == Sharing::All
            || (sharing == Sharing::Vfork && served.file.identity.size <= SMALL_FILE)
            || is_inheritable())
            && let Err(cause) = promote(fd)
        {
            kernel::complain(format_args!("cannot share {}: {cause}", served.file.path.escape_ascii()));
        }
    }
}

/// Call before the program closes `fd` or puts another file in its place.
#[inline]
pub fn forget(fd: c_int) {
    base_folder::forget_descriptor(fd);
    if vfork::is_child() {
        return;
    }
    placeholder::forget_if_within(fd as u32..=fd as u32);
    if let Some(served) = TABLE.read(fd) {
        // Waits for a promotion, which must not put its copy on a number that has been reused.
        served.advance(|_| GONE);
        served.retire();
    }
}

pub fn forget_range(numbers: std::ops::RangeInclusive<u32>) {
    base_folder::forget_descriptors();
    if !vfork::is_child() {
        placeholder::forget_if_within(numbers.clone());
        TABLE.numbers().filter(|fd| numbers.contains(&(*fd as u32))).for_each(forget);
    }
}

pub fn watch_forks() {
    extern "C" fn before() {
        promote_for(Sharing::All);
    }
    /// A thread that was making a descriptor real does not exist here.
    extern "C" fn in_child() {
        vfork::forget();
        for served in TABLE.numbers().filter_map(|fd| TABLE.read(fd)) {
            served.offset.fetch_and(!FROZEN, AcqRel);
        }
    }
    // SAFETY: both handlers are safe to call at any time.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}
