//! Chooses the decoder for a blob.

use std::io;

use super::blob::{Blob, Codec};
use super::decoder::Decoder;
use super::stored::Stored;
use crate::error::error;
use crate::{Bytes, ErrorKind, Result};

const MAX_WHOLE: u64 = 2 << 30;

impl Blob {
    pub(crate) fn decoder(&self) -> Box<dyn Decoder> {
        match self.codec {
            Codec::Stored => Box::new(Stored::new(self.bytes.clone())),
            #[cfg(feature = "zstd")]
            Codec::ZstdFrames(frames) => Box::new(super::frames::FrameDecoder::new(self.clone(), frames, None)),
            #[cfg(feature = "zstd")]
            Codec::DeltaFrames(frames) => {
                let delta = super::delta::Delta::new(self.bases.clone(), Blob::decoder);
                Box::new(super::frames::FrameDecoder::new(self.clone(), frames, Some(delta)))
            }
            #[cfg(feature = "zip")]
            Codec::Deflate => self.sequential(|blob| Ok(Box::new(super::inflate::Inflater::new(blob)))),
            #[cfg(feature = "zip-codecs")]
            Codec::Deflate64 => self.sequential(super::zip_streams::deflate64),
            #[cfg(feature = "zip-codecs")]
            Codec::Bzip2 => self.sequential(super::zip_streams::bzip2),
            #[cfg(feature = "zip-codecs")]
            Codec::Lzma => self.sequential(super::zip_streams::lzma),
            #[cfg(feature = "zip-codecs")]
            Codec::ZstdStream => self.sequential(super::zip_streams::zstd),
        }
    }

    #[cfg(feature = "zip")]
    fn sequential(&self, start: fn(&Blob) -> Result<super::sequential::Stream>) -> Box<dyn Decoder> {
        Box::new(super::sequential::Sequential::new(self.clone(), start))
    }

    /// The file in memory. The buffer grows with what really comes out, not with the declared size.
    pub(crate) fn whole(&self) -> Result<Bytes> {
        if self.codec == Codec::Stored {
            return self.bytes.load();
        }
        if self.size > MAX_WHOLE {
            let message = "it decodes to more than the limit of 2 GiB for one read; open it as a stream";
            return Err(error(ErrorKind::TooLarge, message));
        }
        let (mut decoder, mut out, mut filled) = (self.decoder(), Vec::new(), 0);
        let mut room = self.bytes.size().saturating_mul(8).clamp(256 << 10, 16 << 20);
        loop {
            if filled == out.len() {
                let size = room.min(self.size) as usize;
                out.try_reserve_exact(size - filled).map_err(io::Error::from)?;
                out.resize(size, 0);
                room *= 2;
            }
            filled += decoder.read_at(&mut out[filled..], filled as u64)?;
            if filled as u64 == self.size {
                return Ok(Bytes::aligned(out));
            }
        }
    }
}
