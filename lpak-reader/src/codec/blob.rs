use std::path::Path;
use std::sync::Arc;

use lpak_format::{Entry, FormatError, Reference};

use crate::Error;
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
    /// The pack that it lies in, if a patch led there.
    pub(crate) beneath: Option<Arc<Path>>,
}

/// The packs beneath a delta patch.
pub(crate) trait Bases: Send + Sync {
    fn blob(&self, reference: Reference) -> crate::Result<Blob>;
}

impl Blob {
    pub(crate) fn of(archive: &ByteSource, entry: &Entry, codec: Codec) -> Result<Blob, FormatError> {
        entry.check_within(archive.size())?;
        let bytes = archive.part(entry.offset.get(), entry.stored_size.get());
        Ok(Blob { bytes, codec, size: entry.size.get(), crc: entry.crc.get(), bases: None, beneath: None })
    }

    /// Names the pack beneath, since it is that file, and not the patch, that must be replaced.
    #[cold]
    pub(crate) fn blame(&self, cause: impl Into<Error>) -> Error {
        match &self.beneath {
            Some(pack) => cause.into().in_file(pack),
            None => cause.into(),
        }
    }
}
