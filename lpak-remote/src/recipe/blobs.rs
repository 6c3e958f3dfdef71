//! What writing a recipe and following it must agree on.

use std::collections::HashMap;

use lpak_archive::{Archive, ByteSource, Likeness, PlacedBlob};

/// The name of the published pack's header and index. Each other name is the position of an entry there.
pub(super) const HEAD: &str = "head";
/// The name of its signature, if it has one.
pub(super) const SIGNATURE: &str = "signature";

/// As much of a blob as there is in `pack`.
pub(crate) fn bytes_of(blob: &PlacedBlob, pack: &ByteSource) -> ByteSource {
    pack.part(blob.range().start, blob.size())
}

/// Blobs that are alike are taken for the same. If they are not, the rebuilt pack fails its hash. A pack whose index
/// cannot be read has none.
pub(crate) fn blobs_of(pack: &Archive) -> HashMap<Likeness, ByteSource> {
    let blobs = pack.layout().ok().flatten().into_iter().flat_map(|layout| layout.blobs);
    blobs.map(|blob| (blob.likeness(), bytes_of(&blob, pack.source()))).collect()
}
