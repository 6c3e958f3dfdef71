//! Zips. Their entries go into an index like a pack's, with the offset of the local header in place of the blob's.

mod directory;
mod entries;
mod links;
mod locate;
mod names;

pub(super) use directory::{check_local_names, parse};
pub(super) use entries::{checksum_of, codec_of, data_offset};
