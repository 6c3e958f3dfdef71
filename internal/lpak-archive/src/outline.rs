//! A pack with names and sizes, but no bytes.

use lpak_format::{Entry, Kind, Name, OwnedIndex};

use crate::Result;
use crate::names::Item;

/// A pack that lists as these items do, though none of its files can be read. Of two equal names the first counts.
///
/// Mounting such packs answers questions about a whole tree by the reader's own rules, before any of it is downloaded.
pub fn outline(mut items: Vec<(Name, Item)>) -> Result<Vec<u8>> {
    items.sort_by(|a, b| a.0.cmp(&b.0));
    items.dedup_by(|a, b| a.0 == b.0);
    let entry_of = |item: &Item| match item.kind {
        Kind::File => Entry::file(0, item.size, 0, item.executable),
        kind => Entry::bare(kind),
    };
    let (index, mut pack) = (OwnedIndex::new(items.iter().map(|(name, item)| (name, entry_of(item))))?, Vec::new());
    index.write(index.blobs_offset(), None, |bytes| std::io::Write::write_all(&mut pack, bytes))?;
    Ok(pack)
}
