//! One run through a file that can be decoded only from its start.

use std::io::{self, Read};

use lpak_format::FormatError;

use super::inflate::Inflater;
#[cfg(feature = "zip-codecs")]
use super::zip_streams;
use crate::byte_source::ByteSource;
use crate::{Error, Result};

/// A zip's compression method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Deflate,
    #[cfg(feature = "zip-codecs")]
    Deflate64,
    #[cfg(feature = "zip-codecs")]
    Bzip2,
    #[cfg(feature = "zip-codecs")]
    Lzma,
    #[cfg(feature = "zip-codecs")]
    Zstd,
}

enum Decoder {
    Deflate(Inflater),
    Other(Box<dyn Read + Send + Sync>),
}

pub(crate) struct Stream {
    decoder: Decoder,
    size: u64,
    position: u64,
}

impl Stream {
    /// `size` is what the archive says that it decodes to.
    pub(crate) fn new(stored: ByteSource, method: Method, size: u64) -> Result<Stream> {
        let decoder = match method {
            // Some writers mark an empty file as compressed, and give it no stream.
            _ if stored.size() == 0 => Decoder::Other(Box::new(io::empty())),
            Method::Deflate => Decoder::Deflate(Inflater::new(stored, size)?),
            #[cfg(feature = "zip-codecs")]
            Method::Deflate64 => Decoder::Other(zip_streams::deflate64(&stored)?),
            #[cfg(feature = "zip-codecs")]
            Method::Bzip2 => Decoder::Other(zip_streams::bzip2(&stored)?),
            #[cfg(feature = "zip-codecs")]
            Method::Lzma => Decoder::Other(zip_streams::lzma(&stored, size)?),
            #[cfg(feature = "zip-codecs")]
            Method::Zstd => Decoder::Other(zip_streams::zstd(&stored)?),
        };
        Ok(Stream { decoder, size, position: 0 })
    }

    /// How many bytes it has given.
    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    /// One that goes on from the same place. Only Deflate has that.
    pub(crate) fn copy(&self) -> Option<Stream> {
        let Decoder::Deflate(inflater) = &self.decoder else { return None };
        Some(Stream { decoder: Decoder::Deflate(inflater.copy().ok()?), ..*self })
    }

    /// Fills `out`, which must not reach past the declared size. After a failure the stream is of no use.
    pub(crate) fn fill(&mut self, out: &mut [u8]) -> Result<()> {
        let decoder: &mut dyn Read = match &mut self.decoder {
            Decoder::Deflate(inflater) => inflater,
            Decoder::Other(other) => other,
        };
        decoder.read_exact(out).map_err(explain)?;
        self.position += out.len() as u64;
        if self.position == self.size && decoder.read(&mut [0]).map_err(explain)? > 0 {
            return Err(FormatError::Damaged("it decodes to more than its declared size").into());
        }
        Ok(())
    }
}

/// A failure of the archive's source comes wrapped. Any other is the codec's.
fn explain(cause: io::Error) -> Error {
    cause.downcast::<Error>().unwrap_or_else(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => FormatError::Damaged("it decodes to less than its declared size").into(),
        io::ErrorKind::OutOfMemory => cause.into(),
        _ => FormatError::Damaged("its compressed bytes are corrupt").into(),
    })
}
