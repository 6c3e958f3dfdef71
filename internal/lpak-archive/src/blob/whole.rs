//! Reading a file straight through. Its own checksum is taken of the very bytes that come out.

#[cfg(feature = "zstd")]
use super::helpers;
use super::located::Blob;
use super::stored;
use crate::buffer::resize;
use crate::bytes::copy;
use crate::checksum::{Check, Checksum};
use crate::codec::Codec;
use crate::error::error;
use crate::opened::Cover;
use crate::{ErrorKind, Result};

const MAX_IN_MEMORY: u64 = 2 << 30;
/// So much is checked just after it is made, while it is in the processor's cache.
const PIECE: u64 = 128 << 10;

struct InOrder<'a> {
    blob: Blob<'a>,
    position: u64,
    check: Check,
    /// Not so if the archive itself is being checked.
    #[cfg(feature = "zstd")]
    takes_cached: bool,
    #[cfg(feature = "zip")]
    stream: Option<crate::codec::Stream>,
}

impl<'a> InOrder<'a> {
    #[inline]
    fn new(blob: Blob<'a>, checksum: Option<Checksum>) -> InOrder<'a> {
        blob.expect(0..blob.extent.size);
        blob.archive.awaited_files.remove(blob.extent.id);
        InOrder {
            blob,
            position: 0,
            check: Check::of(checksum),
            #[cfg(feature = "zstd")]
            takes_cached: true,
            #[cfg(feature = "zip")]
            stream: None,
        }
    }

    #[inline]
    fn piece_size(&self) -> u64 {
        match self.blob.extent.codec {
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. } => frames.frame_size(),
            _ => PIECE,
        }
    }

    /// `out` is whole pieces, or reaches the end of the file.
    #[inline]
    fn fill(&mut self, out: &mut [u8]) -> Result<()> {
        #[cfg(feature = "zstd")]
        if let Codec::Frames { frames, kind } = self.blob.extent.codec
            && out.len() >= helpers::MIN_SIZE
            && out.len() as u64 > frames.frame_size()
            // A game's own reader may need the calling thread, and a delta's base may be one.
            && kind != crate::codec::FrameKind::Delta
            && !self.blob.archive.source.is_on_request()
            && helpers::threads() > 1
        {
            self.check.append(&helpers::fill(&self.blob, frames, frames.number_at(self.position), out)?);
            self.position += out.len() as u64;
            return Ok(());
        }
        for piece in out.chunks_mut(self.piece_size() as usize) {
            if self.blob.is_in_place() && !matches!(self.check, Check::None) {
                self.check_and_copy(piece)?;
            } else {
                self.fill_piece(piece)?;
                self.check.update(piece);
            }
            self.position += piece.len() as u64;
        }
        Ok(())
    }

    /// The checksum comes first, so that it is computed while the processor waits for memory.
    #[inline]
    fn check_and_copy(&mut self, out: &mut [u8]) -> Result<()> {
        let start = self.blob.extent.offset + self.position;
        self.blob.archive.with_bytes(start..start + out.len() as u64, Cover::OwnChecksum, |bytes| {
            for (out, bytes) in out.chunks_mut(16 << 10).zip(bytes.chunks(16 << 10)) {
                self.check.update(bytes);
                copy(out, bytes);
            }
            Ok(())
        })
    }

    #[inline]
    fn fill_piece(&mut self, out: &mut [u8]) -> Result<()> {
        let blob = &self.blob;
        match blob.extent.codec {
            Codec::Stored => stored::copy_out(blob, out, self.position, Cover::OwnChecksum),
            #[cfg(feature = "zstd")]
            Codec::Frames { frames, .. } => {
                let number = frames.number_at(self.position);
                match self.takes_cached {
                    true => super::frames::decode_or_take(blob, &frames, number, Cover::OwnChecksum, out),
                    false => super::frames::decode(blob, &frames, number, Cover::OwnChecksum, out),
                }
            }
            #[cfg(feature = "zip")]
            Codec::Stream(method) => match &mut self.stream {
                Some(stream) => stream.fill(out),
                unmade => unmade.insert(crate::codec::Stream::new(blob.source(), method, blob.extent.size)?).fill(out),
            },
        }
    }

    /// Nothing that it has given may be used unless this succeeds.
    #[inline]
    fn finish(mut self) -> Result<()> {
        // An empty file's stream may still be corrupt, or hold bytes.
        if self.blob.extent.size == 0 {
            self.fill_piece(&mut [])?;
        }
        self.check.finish()?;
        if !matches!(self.check, Check::None) {
            self.blob.archive.passed_files.insert(self.blob.extent.id);
        }
        Ok(())
    }
}

/// Bytes in memory are checked once. Those that are read on request may come out differently each time.
#[inline]
fn reader_of(blob: Blob<'_>) -> InOrder<'_> {
    let is_in_memory = blob.archive.source.in_memory().is_some();
    InOrder::new(blob, if is_in_memory { blob.checksum_left_to_check() } else { blob.checksum_to_check() })
}

/// `out` has the file's size.
#[inline]
pub(crate) fn read_into(blob: Blob<'_>, out: &mut [u8]) -> Result<()> {
    let mut reader = reader_of(blob);
    reader.fill(out)?;
    reader.finish()
}

/// The buffer grows with what really comes out, not with the declared size.
pub(crate) fn read(blob: Blob<'_>) -> Result<Vec<u8>> {
    let size = blob.extent.size;
    if size > MAX_IN_MEMORY && blob.extent.codec != Codec::Stored {
        let message = "it decodes to more than the limit of 2 GiB for one read; open it as a stream";
        return Err(error(ErrorKind::TooLarge, message));
    }
    let (mut reader, mut out) = (reader_of(blob), Vec::new());
    let first_guess = blob.extent.stored_size.saturating_mul(8).clamp(256 << 10, 16 << 20);
    let mut room = first_guess.next_multiple_of(reader.piece_size());
    while reader.position < size {
        let filled = out.len();
        resize(&mut out, room.min(size))?;
        reader.fill(&mut out[filled..])?;
        room *= 2;
    }
    reader.finish().map(|()| out)
}

/// Checks the file, whatever the options say and whatever has passed before.
pub(crate) fn verify(blob: Blob<'_>) -> Result<()> {
    let (mut reader, mut piece) = (InOrder::new(blob, blob.extent.checksum), Vec::new());
    #[cfg(feature = "zstd")]
    {
        reader.takes_cached = false;
    }
    while reader.position < blob.extent.size {
        resize(&mut piece, reader.piece_size().min(blob.extent.size - reader.position))?;
        reader.fill(&mut piece)?;
    }
    reader.finish()
}
