use std::sync::Arc;

use lpak_format::{Entry, FormatError, Reference};

use super::decoder::Decoder;
use crate::byte_source::ByteSource;

/// How a blob holds its file's bytes, in any kind of archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Stored,
    #[cfg(feature = "zstd")]
    ZstdFrames(lpak_format::Frames),
    #[cfg(feature = "zstd")]
    DeltaFrames(lpak_format::Frames),
    #[cfg(feature = "zip")]
    Deflate,
    #[cfg(feature = "zip-codecs")]
    Deflate64,
    #[cfg(feature = "zip-codecs")]
    Bzip2,
    #[cfg(feature = "zip-codecs")]
    Lzma,
    #[cfg(feature = "zip-codecs")]
    ZstdStream,
}

/// A file as it lies in its archive.
#[derive(Clone)]
pub(crate) struct Blob {
    pub(crate) bytes: ByteSource,
    pub(crate) codec: Codec,
    /// What the archive says of the file. Neither is believed until the bytes bear it out.
    pub(crate) size: u64,
    pub(crate) crc: u32,
    /// What a delta refers to.
    #[cfg_attr(not(feature = "zstd"), allow(dead_code))]
    pub(crate) bases: Option<Arc<dyn Bases>>,
}

/// The packs beneath a delta patch.
pub(crate) trait Bases: Send + Sync {
    #[cfg_attr(not(feature = "zstd"), allow(dead_code))]
    fn decoder(&self, reference: Reference) -> crate::Result<Box<dyn Decoder>>;
}

impl Blob {
    pub(crate) fn of(archive: &ByteSource, entry: &Entry, codec: Codec) -> Result<Blob, FormatError> {
        entry.check_within(archive.size())?;
        let bytes = archive.part(entry.offset.get(), entry.stored_size.get());
        Ok(Blob { bytes, codec, size: entry.size.get(), crc: entry.crc.get(), bases: None })
    }
}
