//! Zip's rarer codecs, as streams.

use std::io::{self, BufRead, Read};

use lpak_format::FormatError;
use zstd_safe::{DCtx, InBuffer, OutBuffer};

use crate::Result;
use crate::byte_source::ByteSource;

type Decoder = Box<dyn Read + Send + Sync>;

const CORRUPT: FormatError = FormatError::Damaged("its compressed bytes are corrupt");

pub(super) fn deflate64(stored: &ByteSource) -> Result<Decoder> {
    Ok(Box::new(deflate64::Deflate64Decoder::with_buffer(stored.stream())))
}

pub(super) fn bzip2(stored: &ByteSource) -> Result<Decoder> {
    Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(stored.stream())))
}

/// APPNOTE 5.8.8: a version, the size of the properties, and those. The dictionary grows only as bytes come out.
pub(super) fn lzma(stored: &ByteSource, size: u64) -> Result<Decoder> {
    let [_, _, 5, 0, properties, a, b, c, d] = *stored.get(0, 9)? else { return Err(CORRUPT.into()) };
    let (input, dictionary_size) = (stored.part(9, u64::MAX).stream(), u32::from_le_bytes([a, b, c, d]));
    let reader = lzma_rust2::LzmaReader::new_with_props(input, size, properties, dictionary_size, None);
    Ok(Box::new(reader.map_err(|_| CORRUPT)?))
}

pub(super) fn zstd(stored: &ByteSource) -> Result<Decoder> {
    let context = DCtx::try_create().ok_or(io::Error::from(io::ErrorKind::OutOfMemory))?;
    Ok(Box::new(Zstd { input: Box::new(stored.stream()), context }))
}

struct Zstd {
    input: Box<dyn BufRead + Send + Sync>,
    context: DCtx<'static>,
}

impl Read for Zstd {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let (mut input, mut output) = (InBuffer::around(self.input.fill_buf()?), OutBuffer::around(&mut *out));
            self.context.decompress_stream(&mut output, &mut input).map_err(|_| io::ErrorKind::InvalidData)?;
            let (used, count) = (input.pos(), output.pos());
            self.input.consume(used);
            if count > 0 || used == 0 {
                return Ok(count);
            }
        }
    }
}
