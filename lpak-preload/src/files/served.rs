//! Served descriptors: placeholders whose reads are answered from the mapping, until something needs a real one.
//!
//! The kernel is asked each time whether the number is still a placeholder, so a close that the shim never saw cannot
//! give wrong bytes.

use std::ffi::c_int;
use std::ops::RangeInclusive;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

use lpak_files::MemoryFile;
use rustix::fs::{OFlags, SeekFrom};
use rustix::io::{DupFlags, FdFlags};

use super::aside::{self, Aside};
use super::mapped_copy::CopyInUse;
use super::packed_file::{MAX_OFFSET, PackedFile};
use super::{copy, placeholder};
use crate::base::errno::{Result, contained};
use crate::base::fd_table::FdTable;
use crate::base::slot::Reading;
use crate::base::{bypass, kernel, machine, vfork};
use crate::paths::base_folder;

/// In the offset: the descriptor is being made real or shared, and the offset must not move.
const FROZEN: u64 = 1 << 63;
/// In the offset: it has been made real, or closed.
const GONE: u64 = 1 << 62;
/// In the offset: the kernel has the true one, and this is only the last that was seen.
const SHARED: u64 = 1 << 61;

pub struct Served {
    pub file: PackedFile,
    offset: AtomicU64,
    /// Holds the offset, once that is shared.
    pub shared: Aside,
    pub mapped_copy: CopyInUse,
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

/// A descriptor at `offset`: served if it can be, and real otherwise.
#[inline]
pub fn descriptor_for(mut file: PackedFile, flags: c_int, offset: u64) -> Result<c_int> {
    let inheritable = flags & libc::O_CLOEXEC == 0;
    // Descriptors 0 to 2 are read by glibc itself, and by every child.
    if is_serving()
        && let Some((fd, placeholder_inode)) = placeholder::new(inheritable).filter(|(fd, _)| fd.as_raw_fd() > 2)
    {
        let (shared, flags) = (Aside::default(), status_flags(flags).into());
        match TABLE.insert(
            fd.as_raw_fd(),
            Served { file, offset: offset.into(), shared, mapped_copy: CopyInUse::default(), flags, placeholder_inode },
        ) {
            Ok(()) => return Ok(fd.into_raw_fd()),
            Err(served) => file = served.file,
        }
    }
    hand_over(file.copy()?, flags, offset)
}

fn status_flags(open_flags: c_int) -> c_int {
    open_flags & (libc::O_APPEND | libc::O_NONBLOCK | libc::O_NOATIME | libc::O_NOFOLLOW | libc::O_SYNC)
        | machine::LARGE_FILE
}

fn set_status_flags(copy: impl AsFd, flags: c_int) -> Result<()> {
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

/// As [`get`], for a call that only reads or seeks.
#[inline]
pub fn get_to_read(fd: c_int) -> Option<Reading<'static, Served>> {
    TABLE.read(fd).filter(|_| placeholder::is_unreadable(fd))
}

/// As [`get`], for a file so large that it stays served through `dup` and `fdopen`, though its reads then cost more.
pub fn get_huge(fd: c_int) -> Option<Reading<'static, Served>> {
    const HUGE_FILE: u64 = 4 << 20;
    get(fd).filter(|served| served.file.status.size >= HUGE_FILE && is_serving())
}

/// Each served descriptor, with its number.
pub fn all() -> impl Iterator<Item = (c_int, Reading<'static, Served>)> {
    TABLE.numbers().filter_map(|fd| Some((fd, get(fd)?)))
}

/// Every number that may be served.
pub fn numbers() -> std::ops::Range<c_int> {
    TABLE.numbers()
}

impl Served {
    /// Changes the offset and its flags, after waiting for a thaw. Gives the old value, or `None` if it is gone.
    #[inline]
    fn update(&self, mut change: impl FnMut(u64) -> u64) -> Option<u64> {
        loop {
            match self.offset.fetch_update(AcqRel, Acquire, |old| (old & (FROZEN | GONE) == 0).then(|| change(old))) {
                Ok(old) => return Some(old),
                Err(marked) if marked & GONE != 0 => return None,
                Err(_) => rustix::thread::sched_yield(),
            }
        }
    }

    /// Moves the offset as `step` says, and gives the old one. `None` if the descriptor has become real meanwhile.
    #[inline]
    pub fn move_offset(&self, step: impl Fn(u64) -> u64) -> Option<u64> {
        match self.update(|old| if old & SHARED == 0 { step(old) } else { old })? {
            old if old & SHARED == 0 => Some(old),
            _ => self.move_shared(&step, |aside| {
                let old = rustix::fs::tell(aside)?.min(MAX_OFFSET);
                if step(old) != old {
                    rustix::fs::seek(aside, SeekFrom::Start(step(old)))?;
                }
                Ok(old)
            }),
        }
    }

    /// Moves past up to `wanted` bytes in one step, so that no other reader gets them too. Gives where they start.
    #[inline]
    pub fn take(&self, wanted: usize) -> Option<u64> {
        let step = |at: u64| at + self.file.available(at, wanted) as u64;
        match self.update(|old| if old & SHARED == 0 { step(old) } else { old })? {
            old if old & SHARED == 0 => Some(old),
            _ => self.move_shared(&step, |aside| {
                let end = rustix::fs::seek(aside, SeekFrom::Current(wanted as i64))?;
                let old = end - wanted as u64;
                if step(old) < end {
                    rustix::fs::seek(aside, SeekFrom::Current(step(old) as i64 - end as i64))?;
                }
                Ok(old.min(MAX_OFFSET))
            }),
        }
    }

    #[cold]
    fn move_shared(
        &self,
        step: &dyn Fn(u64) -> u64,
        in_kernel: impl FnOnce(BorrowedFd<'_>) -> Result<u64>,
    ) -> Option<u64> {
        let Some(old) = self.shared.descriptor().and_then(|aside| in_kernel(aside).ok()) else {
            return self.update(|seen| SHARED | step(seen & MAX_OFFSET)).map(|seen| seen & MAX_OFFSET);
        };
        // If it has become real meanwhile, that descriptor has this very offset, so the move stands.
        self.update(|_| SHARED | step(old));
        Some(old)
    }

    /// Runs `change` with the offset held still, and on success sets the flag `then` in it.
    fn frozen(&self, then: u64, change: impl FnOnce(u64) -> Result<()>) -> Result<()> {
        // Signals wait, because a handler that read this descriptor would wait for the thaw for ever.
        bypass::during(|| {
            let Some(old) = self.update(|old| old | FROZEN) else { return Ok(()) };
            let changed = change(old);
            self.offset.store(if changed.is_ok() { old | then } else { old }, Release);
            changed
        })
    }

    /// Lets the kernel keep the offset from now on, in `copy`, which may be empty yet.
    pub fn share_offset(&self, copy: &OwnedFd) -> Result<()> {
        self.frozen(SHARED, |old| {
            if self.shared.descriptor().is_some() {
                return Ok(());
            }
            rustix::fs::seek(copy, SeekFrom::Start(old & MAX_OFFSET))?;
            self.shared.keep(copy)
        })
    }

    /// For a duplicate of its placeholder. The offset must be shared already.
    pub fn twin(&self) -> Option<Served> {
        let shared = Aside::default();
        shared.keep(self.shared.descriptor()?).ok()?;
        let (offset, flags) =
            ((SHARED | self.offset.load(Acquire) & MAX_OFFSET).into(), self.flags.load(Relaxed).into());
        Some(Served {
            file: self.file.clone(),
            offset,
            shared,
            mapped_copy: CopyInUse::default(),
            flags,
            placeholder_inode: self.placeholder_inode,
        })
    }

    /// Serves a [`twin`](Served::twin) under `fd`, or else makes that real.
    pub fn attach(self, fd: c_int) -> Result<()> {
        let refused = if fd > 2 { TABLE.insert(fd, self).err() } else { Some(self) };
        let Some(twin) = refused else { return Ok(()) };
        twin.swap_in(twin.filled_shared_copy().ok_or(rustix::io::Errno::BADF)??, fd)
    }

    /// The copy that holds the shared offset, with its bytes in it.
    fn filled_shared_copy(&self) -> Option<Result<BorrowedFd<'_>>> {
        let aside = self.shared.descriptor()?;
        // A process that has changed its user cannot open it, and makes a copy of its own.
        let Some(unfilled) = MemoryFile::behind(aside).ok()? else { return Some(Ok(aside)) };
        Some(copy::fill(&unfilled, self.file.status, &mut self.file.contents()).map(|()| aside))
    }

    /// Puts `copy` in the placeholder's place, with its flags.
    fn swap_in(&self, copy: BorrowedFd<'_>, fd: c_int) -> Result<()> {
        set_status_flags(copy, self.flags.load(Relaxed))?;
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
    let own_copy = match served.filled_shared_copy() {
        Some(shared) => shared.map(|_| None)?,
        None => Some(served.file.copy()?),
    };
    let swap = |offset: u64| match (&own_copy, served.shared.descriptor()) {
        (Some(copy), aside) => {
            let offset = aside.map_or(Ok(offset & MAX_OFFSET), rustix::fs::tell)?;
            rustix::fs::seek(copy, SeekFrom::Start(offset))?;
            served.swap_in(copy.as_fd(), fd)
        }
        (None, aside) => served.swap_in(aside.ok_or(rustix::io::Errno::BADF)?, fd),
    };
    if vfork::is_child() {
        return swap(served.offset.load(Acquire));
    }
    served.frozen(GONE, swap)?;
    served.retire();
    Ok(())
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

/// Call before the program closes `fd` or puts another file in its place.
#[inline]
pub fn forget(fd: c_int) {
    base_folder::forget_descriptor(fd);
    if aside::may_be_within(&(fd as u32..=fd as u32)) {
        rescue_shared_offsets(fd as u32..=fd as u32);
    }
    if !vfork::is_child() {
        placeholder::forget_if_within(fd as u32..=fd as u32);
        retire(fd);
    }
}

#[inline]
fn retire(fd: c_int) {
    if let Some(served) = TABLE.read(fd) {
        // Waits for a promotion, which must not put its copy on a number that has been reused.
        served.update(|_| GONE);
        served.retire();
    }
}

pub fn forget_range(numbers: RangeInclusive<u32>) {
    base_folder::forget_descriptors();
    rescue_shared_offsets(numbers.clone());
    if !vfork::is_child() {
        placeholder::forget_if_within(numbers.clone());
        TABLE.numbers().filter(|fd| numbers.contains(&(*fd as u32))).for_each(retire);
    }
}

/// Makes real each descriptor that stays open while the one that holds its offset is closed.
#[cold]
fn rescue_shared_offsets(closing: RangeInclusive<u32>) {
    for (fd, served) in all().filter(|(fd, _)| !closing.contains(&(*fd as u32))) {
        if served.shared.descriptor().is_some_and(|aside| closing.contains(&(aside.as_raw_fd() as u32))) {
            let _keeps_an_offset_of_its_own = promote(fd);
        }
    }
}

/// Call in the child of a `fork`. A thread that had frozen an offset does not exist there.
pub fn thaw_all() {
    for served in TABLE.numbers().filter_map(|fd| TABLE.read(fd)) {
        served.offset.fetch_and(!FROZEN, AcqRel);
    }
}
