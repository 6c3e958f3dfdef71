//! A stored file in an archive that is read on request.

use super::decoder::{Decoder, Window, copy_start};
use crate::Result;
use crate::byte_source::ByteSource;

const WINDOW: usize = 16 << 10;

pub(super) struct Stored {
    bytes: ByteSource,
    window: Window,
}

impl Stored {
    pub(super) fn new(bytes: ByteSource) -> Stored {
        Stored { bytes, window: Window::default() }
    }
}

impl Decoder for Stored {
    fn bytes_at(&mut self, offset: u64) -> Result<&[u8]> {
        if self.window.from(offset).is_empty() {
            self.window = Window { start: offset, bytes: self.bytes.get(offset, WINDOW as u64)?.into_owned() };
        }
        Ok(self.window.from(offset))
    }

    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        if out.len() >= WINDOW { self.bytes.read_at(out, offset) } else { Ok(copy_start(self.bytes_at(offset)?, out)) }
    }
}
