//! A descriptor of a copy that the shim keeps for itself, among numbers that the program is unlikely to reach.

use std::ffi::c_int;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU64};

use crate::base::errno::Result;
use crate::base::kernel;

/// Up to this size, a copy costs less than keeping a descriptor aside does.
pub const SMALL_FILE: u64 = 64 << 10;

/// No descriptor that is kept aside has ever had a number outside these two.
static LOWEST: AtomicI32 = AtomicI32::new(c_int::MAX);
static HIGHEST: AtomicI32 = AtomicI32::new(0);

/// The descriptor that is kept aside, above the low half of its inode number. 0 if there is none.
#[derive(Default)]
pub struct Aside(AtomicU64);

/// Whether closing these numbers may close one that is kept aside.
#[inline]
pub fn may_be_within(numbers: &std::ops::RangeInclusive<u32>) -> bool {
    *numbers.end() >= LOWEST.load(Relaxed) as u32 && *numbers.start() <= HIGHEST.load(Relaxed) as u32
}

impl Aside {
    pub fn keep(&self, copy: impl AsFd) -> Result<()> {
        let aside = kernel::set_aside(copy, kernel::usual_ceiling() / 2)?;
        let inode = rustix::fs::fstat(&aside)?.st_ino as u32;
        LOWEST.fetch_min(aside.as_raw_fd(), Relaxed);
        HIGHEST.fetch_max(aside.as_raw_fd(), Relaxed);
        self.0.store((aside.into_raw_fd() as u64) << 32 | u64::from(inode), Release);
        Ok(())
    }

    /// `None` if there is none, or the program has closed it without our seeing.
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        let kept = Some(self.0.load(Acquire)).filter(|kept| *kept != 0)?;
        let aside = kernel::borrow((kept >> 32) as c_int);
        let status = rustix::fs::fstat(aside).ok()?;
        (status.st_ino as u32 == kept as u32 && status.st_nlink == 0).then_some(aside)
    }
}

impl Drop for Aside {
    #[inline]
    fn drop(&mut self) {
        if let Some(aside) = self.descriptor() {
            // SAFETY: it is still the one that `keep` made, and nothing else has it.
            unsafe { rustix::io::close(aside.as_raw_fd()) };
        }
    }
}
