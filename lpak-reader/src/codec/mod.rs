//! Turns an entry's blob into its file's bytes.

mod blob;
mod decoder;
#[cfg(feature = "zip")]
mod inflate;
#[cfg(feature = "zip")]
mod sequential;
mod start;
mod stored;

pub(crate) use blob::{Blob, Codec};
pub(crate) use decoder::{Decoder, copy_start};
