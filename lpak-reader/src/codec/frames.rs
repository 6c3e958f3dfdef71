//! A pack's compressed blobs: zstd frames that each decode by themselves.

use std::io;
use std::sync::Mutex;

use lpak_format::{FormatError, Frames, checked_frame};
use zstd_safe::DCtx;

use super::decoder::{Decoder, Window, copy_start};
use crate::Result;
use crate::byte_source::ByteSource;

/// Making a context takes longer than decoding a small file. None is ever waited for, so a signal handler or the child
/// of a `fork` can read too.
static CONTEXTS: [Mutex<Option<DCtx<'static>>>; 32] = [const { Mutex::new(None) }; 32];

pub(super) struct FrameDecoder {
    blob: ByteSource,
    frames: Frames,
    size: u64,
    window: Window,
}

impl FrameDecoder {
    pub(super) fn new(blob: ByteSource, frames: Frames, size: u64) -> FrameDecoder {
        FrameDecoder { blob, frames, size, window: Window::default() }
    }

    /// `out` has the size that the frame must decode to.
    fn decode(&self, number: u64, out: &mut [u8]) -> Result<()> {
        let place = self.frames.stored(number, |offset| {
            let mut start = [0; 8];
            self.blob.read_at(&mut start, offset).map(|_| u64::from_le_bytes(start))
        })?;
        let stored = self.blob.get(place.start, place.end - place.start)?;
        let frame = checked_frame(number, &stored)?;
        let (mut shared, mut own) = (CONTEXTS.iter().find_map(|context| context.try_lock().ok()), None);
        let context = shared.as_deref_mut().unwrap_or(&mut own);
        if context.is_none() {
            *context = DCtx::try_create();
        }
        let context = context.as_mut().ok_or(io::Error::from(io::ErrorKind::OutOfMemory))?;
        match context.decompress(out, frame) {
            Ok(size) if size == out.len() => Ok(()),
            _ => Err(FormatError::Damaged("a frame does not decode to its declared size").into()),
        }
    }
}

impl Decoder for FrameDecoder {
    fn bytes_at(&mut self, offset: u64) -> Result<&[u8]> {
        if offset < self.size && self.window.from(offset).is_empty() {
            let number = self.frames.number_at(offset);
            let (part, mut bytes) = (self.frames.decoded(number), std::mem::take(&mut self.window.bytes));
            bytes.resize((part.end - part.start) as usize, 0);
            self.decode(number, &mut bytes)?;
            self.window = Window { start: part.start, bytes };
        }
        Ok(self.window.from(offset))
    }

    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        if offset >= self.size || out.is_empty() {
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
