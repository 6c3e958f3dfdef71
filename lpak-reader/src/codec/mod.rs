//! Turns an entry's blob into its file's bytes.

mod blob;
mod decoder;
#[cfg(feature = "zstd")]
mod frames;
#[cfg(feature = "zip")]
mod inflate;
#[cfg(feature = "zip")]
mod sequential;
mod start;
mod stored;
#[cfg(feature = "zip-codecs")]
mod zip_streams;

pub(crate) use blob::{Blob, Codec};
pub(crate) use decoder::{Decoder, copy_start};
