//! Turns an entry's blob into its file's bytes.

mod blob;
mod decoder;
#[cfg(feature = "zstd")]
mod delta;
#[cfg(feature = "zstd")]
mod frame;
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

pub(crate) use blob::{Bases, Blob, Codec};
pub(crate) use decoder::{Decoder, copy_start, fill};
#[cfg(feature = "zstd")]
pub(crate) use frames::check_frames;
