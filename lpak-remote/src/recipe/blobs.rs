//! What writing a recipe and following it must agree on.

use std::collections::HashMap;

use lpak_format::{Entry, Index};
use lpak_reader::unstable::archive::Archive;

/// The name of the published pack's header and index. Each other name is the position of an entry there.
pub(super) const HEAD: &str = "head";
/// The name of its signature, if it has one.
pub(super) const SIGNATURE: &str = "signature";

/// Blobs that have these in common are taken for the same. If they are not, the rebuilt pack fails its hash.
pub(crate) type Likeness = (u64, u64, u32, u8, [u8; 3]);

pub(crate) fn likeness(entry: &Entry) -> Likeness {
    (entry.size.get(), entry.stored_size.get(), entry.crc.get(), entry.codec, entry.reserved)
}

pub(crate) fn blobs_of(pack: &Archive) -> HashMap<Likeness, &[u8]> {
    pack.index().entries.iter().filter_map(|entry| Some((likeness(entry), entry.blob(pack.bytes()?).ok()?))).collect()
}

/// The first entry of each blob, with its position, in the order of the blobs.
pub(crate) fn owners<'a>(index: &Index<'a>) -> Vec<(usize, &'a Entry)> {
    let mut owners: Vec<_> = index.entries.iter().enumerate().filter(|(_, entry)| entry.stored_size != 0).collect();
    owners.sort_by_key(|(_, entry)| entry.offset.get());
    owners.dedup_by_key(|(_, entry)| entry.offset.get());
    owners
}
