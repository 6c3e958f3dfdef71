//! One copy for all the mappings of a file that cannot be mapped where it lies, such as a compressed one.
//!
//! A descriptor of the copy is kept aside for as long as anything maps it, and the kernel is asked whether anything does.
//! Each mapping is made through a descriptor of its own with a shared `flock`, which lasts until the mapping is gone.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lpak_files::MemoryFile;
use once_cell::race::OnceBox;
use rustix::fs::{FlockOperation, flock};

use super::aside::{Aside, SMALL_FILE};
use super::packed_file::PackedFile;
use crate::base::errno::Result;
use crate::base::slot::Slot;
use crate::base::vfork;

/// Each takes one of the program's descriptors. If more files are mapped, the largest are kept.
const MAX_COPIES: usize = 64;

static COPIES: OnceBox<Vec<Slot<Arc<MappedCopy>>>> = OnceBox::new();

pub struct MappedCopy {
    file: PackedFile,
    aside: Aside,
    /// All of its mappings were made between these two addresses.
    lowest: AtomicUsize,
    highest: AtomicUsize,
}

impl MappedCopy {
    pub fn note_mapping(&self, start: usize, length: usize) {
        self.lowest.fetch_min(start, Relaxed);
        self.highest.fetch_max(start.saturating_add(length), Relaxed);
    }

    fn locked_reader(&self) -> Option<OwnedFd> {
        let reader = MemoryFile::another_reader(self.aside.descriptor()?).ok()?;
        let _without_it_only_the_sharing_ends = flock(&reader, FlockOperation::NonBlockingLockShared);
        Some(reader)
    }

    fn is_mapped(&self) -> bool {
        let Some(aside) = self.aside.descriptor() else { return false };
        let is_free = flock(aside, FlockOperation::NonBlockingLockExclusive).is_ok();
        let _it_cannot_fail = flock(aside, FlockOperation::Unlock);
        !is_free
    }
}

/// Keeps a copy while its descriptor is open, since a program may map one part of a file after another.
#[derive(Default)]
pub struct CopyInUse(OnceBox<Arc<MappedCopy>>);

impl CopyInUse {
    /// The copy of `file`, and a descriptor to map it through once. `None` if it takes a copy of its own.
    pub fn reader(&self, file: &PackedFile) -> Result<Option<(&MappedCopy, OwnedFd)>> {
        if file.status.size <= SMALL_FILE || vfork::is_child() {
            return Ok(None);
        }
        let copy = self.0.get_or_try_init(|| find(file).map_or_else(|| add(file), Ok).map(Box::new))?;
        Ok(copy.locked_reader().map(|reader| (&**copy, reader)))
    }
}

impl Drop for CopyInUse {
    #[inline]
    fn drop(&mut self) {
        if let Some(own) = self.0.get().map(Arc::as_ptr) {
            self.0 = OnceBox::new();
            sweep(|copy| std::ptr::eq(copy, own));
        }
    }
}

fn find(file: &PackedFile) -> Option<Arc<MappedCopy>> {
    let mut all = COPIES.get()?.iter().filter_map(Slot::read);
    all.find(|copy| copy.file.is_same(file) && copy.aside.descriptor().is_some()).map(|copy| Arc::clone(&copy))
}

fn add(file: &PackedFile) -> Result<Arc<MappedCopy>> {
    // A mapping can also go by `mremap`, or by another being put in its place.
    sweep(|_| true);
    let aside = Aside::default();
    let _then_it_has_no_reader = aside.keep(file.copy()?.as_fd());
    let copy = Arc::new(MappedCopy { file: file.clone(), aside, lowest: usize::MAX.into(), highest: 0.into() });
    let slots = COPIES.get_or_init(|| Box::new(std::iter::repeat_with(Slot::new).take(MAX_COPIES).collect()));
    let size_in = |slot: &Slot<Arc<MappedCopy>>| slot.read().map_or(0, |copy| copy.file.status.size);
    if let Some(slot) = slots.iter().min_by_key(|slot| size_in(slot)).filter(|slot| size_in(slot) < file.status.size) {
        slot.retire();
        let _another_thread_may_have_taken_it = slot.fill(copy.clone());
    }
    Ok(copy)
}

/// Lets go of the copies that pass `test`, and that nothing uses any more.
fn sweep(test: impl Fn(&MappedCopy) -> bool) {
    for copy in COPIES.get().into_iter().flatten().filter_map(Slot::read) {
        if test(&copy) && Arc::strong_count(&copy) == 1 && !vfork::is_child() && !copy.is_mapped() {
            copy.retire();
        }
    }
}

#[inline]
pub fn after_unmapping(start: usize, length: usize) {
    sweep(|copy| start < copy.highest.load(Relaxed) && copy.lowest.load(Relaxed) < start.saturating_add(length));
}
