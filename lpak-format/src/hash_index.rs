use alloc::vec;
use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64;
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::name::any_pair;

/// How many slots a name may be from its first. A search that gets this far goes on in the table.
pub const PROBE_LIMIT: usize = 64;
const PARENT: u32 = 1 << 31;

/// Where a name is: an entry, or a folder that exists because entries are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    /// The entry, or the first entry inside the folder.
    pub position: u32,
    pub is_parent: bool,
}

/// A name to look up, hashed once for any number of packs.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub name: &'a [u8],
    pub hash: u64,
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn new(name: &'a [u8]) -> Key<'a> {
        let has_capitals = any_pair(name, name, |byte, _| byte.is_ascii_uppercase());
        Key { name, hash: if has_capitals { hash_lowered(name) } else { xxh3_64(name) } }
    }
}

#[inline(never)]
fn hash_lowered(name: &[u8]) -> u64 {
    let mut buffer = [0; 256];
    let Some(lowered) = buffer.get_mut(..name.len()) else { return xxh3_64(&name.to_ascii_lowercase()) };
    lowered.copy_from_slice(name);
    lowered.make_ascii_lowercase();
    xxh3_64(lowered)
}

#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Slot {
    tag: U32,
    target: U32,
}

impl Slot {
    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        self.target == 0
    }

    /// What the slot points to, if its tag fits `hash`.
    #[inline]
    pub(crate) fn candidate(&self, hash: u64) -> Option<Found> {
        let target = self.target.get();
        (self.tag == tag(hash))
            .then(|| Found { position: (target & !PARENT).wrapping_sub(1), is_parent: target & PARENT != 0 })
    }
}

#[inline]
fn tag(hash: u64) -> u32 {
    (hash >> 32) as u32
}

/// The slots to try for `hash`, in order.
#[inline]
pub(crate) fn probe(hash: u64, slot_count: usize) -> impl Iterator<Item = usize> {
    (0..PROBE_LIMIT).map(move |step| (hash as usize).wrapping_add(step) & slot_count.wrapping_sub(1))
}

pub(crate) fn build_slots(hashes: &[(u64, Found)]) -> Vec<Slot> {
    let mut slots = vec![Slot::new_zeroed(); (hashes.len() * 2).next_power_of_two()];
    for &(hash, found) in hashes {
        if let Some(free) = probe(hash, slots.len()).find(|at| slots[*at].is_free()) {
            let target = (found.position + 1) | if found.is_parent { PARENT } else { 0 };
            slots[free] = Slot { tag: tag(hash).into(), target: target.into() };
        }
    }
    slots
}
