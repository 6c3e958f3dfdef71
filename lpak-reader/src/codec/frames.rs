//! A pack's compressed blobs: zstd frames that each decode by themselves.

use std::borrow::Cow;

use lpak_format::{Frames, checked_frame};

use super::blob::Blob;
use super::decoder::{Decoder, Window, copy_start};
use super::delta::Delta;
use super::frame;
use crate::Result;
use crate::byte_source::ByteSource;

pub(super) struct FrameDecoder {
    blob: Blob,
    frames: Frames,
    /// Set if the frames refer to an older file.
    delta: Option<Delta>,
    window: Window,
}

/// A frame with its check.
fn stored<'a>(blob: &'a ByteSource, frames: &Frames, number: u64) -> Result<Cow<'a, [u8]>> {
    let place = frames.stored(number, |offset| {
        let mut start = [0; 8];
        blob.read_at(&mut start, offset).map(|_| u64::from_le_bytes(start))
    })?;
    blob.get(place.start, place.end - place.start)
}

/// All that can be checked without decoding.
pub(crate) fn check_frames(blob: &ByteSource, frames: &Frames) -> Result<()> {
    for number in 0..frames.count() {
        checked_frame(number, &stored(blob, frames, number)?)?;
    }
    Ok(())
}

impl FrameDecoder {
    pub(super) fn new(blob: Blob, frames: Frames, delta: Option<Delta>) -> FrameDecoder {
        FrameDecoder { blob, frames, delta, window: Window::default() }
    }

    /// `out` has the size that the frame must decode to.
    fn decode(&mut self, number: u64, out: &mut [u8]) -> Result<()> {
        let mut decode = || {
            let stored = stored(&self.blob.bytes, &self.frames, number)?;
            let checked = checked_frame(number, &stored)?;
            match &mut self.delta {
                Some(delta) => delta.decode(checked, self.frames.frame_size(), out),
                None => frame::decode(checked, out),
            }
        };
        decode().map_err(|cause| self.blob.blame(cause))
    }
}

impl Decoder for FrameDecoder {
    fn bytes_at(&mut self, offset: u64) -> Result<&[u8]> {
        if offset < self.blob.size && self.window.from(offset).is_empty() {
            let number = self.frames.number_at(offset);
            let (part, mut bytes) = (self.frames.decoded(number), std::mem::take(&mut self.window.bytes));
            bytes.resize((part.end - part.start) as usize, 0);
            self.decode(number, &mut bytes)?;
            self.window = Window { start: part.start, bytes };
        }
        Ok(self.window.from(offset))
    }

    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        if offset >= self.blob.size || out.is_empty() {
            return Ok(0);
        }
        let number = self.frames.number_at(offset);
        let part = self.frames.decoded(number);
        match out.get_mut(..(part.end - part.start) as usize) {
            Some(room) if offset == part.start && self.window.from(offset).is_empty() => {
                self.decode(number, room).map(|()| room.len())
            }
            _ => Ok(copy_start(self.bytes_at(offset)?, out)),
        }
    }
}
