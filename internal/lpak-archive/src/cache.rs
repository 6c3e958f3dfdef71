//! The one cache of decoded blocks, which all archives in a process share.
//!
//! No one waits for it. A slot that is busy counts as a miss, so it works in a signal handler and after `fork`.
//! A reader that goes straight through a file adds nothing, and so does not push out what others come back to.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// In bytes, for a process with no delta patches.
pub(crate) const BASE_LIMIT: usize = 32 << 20;
/// What one frame of a delta can need of the file beneath, and one block more. With less, each patch of a chain would
/// decode the one beneath again and again.
const LIMIT_FOR_EACH_PATCH: usize = 12 << 20;

/// A part of a file, decoded and checked.
pub(crate) struct Block {
    /// Where it is in the file.
    pub(crate) start: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Block {
    /// Empty unless it holds this offset of the file.
    #[inline]
    pub(crate) fn from(&self, offset: u64) -> &[u8] {
        let skipped = offset.checked_sub(self.start).and_then(|skipped| usize::try_from(skipped).ok());
        skipped.and_then(|skipped| self.bytes.get(skipped..)).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BlockKey {
    /// No two archives that a process opens have the same.
    pub(crate) archive: usize,
    pub(crate) file: u32,
    pub(crate) start: u64,
}

impl BlockKey {
    /// Never 0.
    fn tag(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish() | 1
    }
}

struct Slot {
    /// That of its key, or 0 if it is empty. It lets a search pass a slot without locking it.
    tag: AtomicU64,
    last_use: AtomicU64,
    entry: Mutex<Option<(BlockKey, Arc<Block>)>>,
}

static SLOTS: [Slot; 1024] =
    [const { Slot { tag: AtomicU64::new(0), last_use: AtomicU64::new(0), entry: Mutex::new(None) } }; 1024];
static CLOCK: AtomicU64 = AtomicU64::new(0);
static SIZE: AtomicUsize = AtomicUsize::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(BASE_LIMIT);

impl Slot {
    fn touch(&self) {
        self.last_use.store(CLOCK.fetch_add(1, Relaxed), Relaxed);
    }

    /// Empties it if its key passes `test`.
    fn take_if(&self, test: impl Fn(&BlockKey) -> bool) -> Option<Arc<Block>> {
        let mut entry = self.entry.try_lock().ok()?;
        let (_, block) = entry.take_if(|(key, _)| test(key))?;
        self.tag.store(0, Relaxed);
        drop(entry);
        SIZE.fetch_sub(block.bytes.capacity(), Relaxed);
        Some(block)
    }
}

fn used_slots() -> impl Iterator<Item = &'static Slot> {
    let all = if SIZE.load(Relaxed) == 0 { &[][..] } else { &SLOTS };
    all.iter().filter(|slot| slot.tag.load(Relaxed) != 0)
}

pub(crate) fn get(key: BlockKey) -> Option<Arc<Block>> {
    let tag = key.tag();
    used_slots().filter(|slot| slot.tag.load(Relaxed) == tag).find_map(|slot| {
        let block = slot.entry.try_lock().ok()?.as_ref().filter(|(own, _)| *own == key)?.1.clone();
        slot.touch();
        Some(block)
    })
}

/// As [`get`], for a reader that will not come back. The block's memory can then be used again.
pub(crate) fn take(key: BlockKey) -> Option<Arc<Block>> {
    let tag = key.tag();
    used_slots().filter(|slot| slot.tag.load(Relaxed) == tag).find_map(|slot| slot.take_if(|own| *own == key))
}

/// Returns false if the block that was used longest ago is busy, or there is none.
fn evict() -> bool {
    used_slots().min_by_key(|slot| slot.last_use.load(Relaxed)).is_some_and(|oldest| {
        // Or a slot that a `fork` left locked would be the oldest for ever.
        oldest.touch();
        oldest.take_if(|_| true).is_some()
    })
}

/// The block is left out if no room can be made at once.
pub(crate) fn insert(key: BlockKey, block: &Arc<Block>) {
    let (size, limit) = (block.bytes.capacity(), LIMIT.load(Relaxed));
    while SIZE.fetch_update(Relaxed, Relaxed, |used| Some(used + size).filter(|used| *used <= limit)).is_err() {
        if !evict() {
            return;
        }
    }
    let put_in = |slot: &Slot| {
        let Some(mut entry) = slot.entry.try_lock().ok().filter(|entry| entry.is_none()) else { return false };
        *entry = Some((key, block.clone()));
        slot.touch();
        slot.tag.store(key.tag(), Relaxed);
        true
    };
    let put_in_free_slot = || SLOTS.iter().filter(|slot| slot.tag.load(Relaxed) == 0).any(put_in);
    if !(put_in_free_slot() || evict() && put_in_free_slot()) {
        SIZE.fetch_sub(size, Relaxed);
    }
}

/// Call when an archive is closed.
pub(crate) fn forget(archive: usize) {
    used_slots().for_each(|slot| _ = slot.take_if(|key| key.archive == archive));
}

/// Call when a chain of so many delta patches is mounted.
pub(crate) fn make_room_for_chain(depth: usize) {
    LIMIT.fetch_max(BASE_LIMIT + depth * LIMIT_FOR_EACH_PATCH, Relaxed);
}
