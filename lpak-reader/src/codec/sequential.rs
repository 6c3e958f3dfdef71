//! Codecs that can be decoded only from the start, as all of zip's are. The size and the CRC are always checked.

use std::io::{self, Read};

use lpak_format::FormatError;

use super::blob::Blob;
use super::decoder::{Decoder, Window, copy_start};
use crate::{Error, Result};

/// A file of up to this size is checked whole before any of it is given out.
const WINDOW: u64 = 256 << 10;

pub(super) type Stream = Box<dyn Read + Send + Sync>;

/// Decodes as far as it is read. Going back past the window starts again from the beginning.
pub(super) struct Sequential {
    blob: Blob,
    start: fn(&Blob) -> Result<Stream>,
    pass: Option<Pass>,
    window: Window,
}

/// One run through the file.
struct Pass {
    stream: Stream,
    crc: crc32fast::Hasher,
    produced: u64,
}

impl Pass {
    /// Fills `out`, which must not reach past the declared size. The last bytes come only if all is well.
    fn fill(&mut self, blob: &Blob, out: &mut [u8]) -> Result<()> {
        self.stream.read_exact(out).map_err(explain)?;
        self.crc.update(out);
        self.produced += out.len() as u64;
        if self.produced < blob.size {
            return Ok(());
        }
        if self.stream.read(&mut [0]).map_err(explain)? > 0 {
            return Err(FormatError::Damaged("it decodes to more than its declared size").into());
        }
        if self.crc.clone().finalize() != blob.crc {
            return Err(FormatError::Damaged("its checksum is wrong").into());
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

impl Sequential {
    pub(super) fn new(blob: Blob, start: fn(&Blob) -> Result<Stream>) -> Sequential {
        Sequential { blob, start, pass: None, window: Window::default() }
    }

    /// A pass that has not gone past `offset`. It is put back only on success, so a failure repeats.
    fn take_pass(&mut self, offset: u64) -> Result<Pass> {
        match self.pass.take().filter(|pass| pass.produced <= offset) {
            Some(pass) => Ok(pass),
            None => {
                // Some writers mark an empty file as compressed, and give it no stream.
                let stream =
                    if self.blob.bytes.size() == 0 { Box::new(io::empty()) } else { (self.start)(&self.blob)? };
                Ok(Pass { stream, crc: crc32fast::Hasher::new(), produced: 0 })
            }
        }
    }

    fn move_window_to(&mut self, offset: u64) -> Result<()> {
        let mut pass = self.take_pass(offset)?;
        let mut bytes = std::mem::take(&mut self.window.bytes);
        loop {
            let start = pass.produced;
            bytes.resize((self.blob.size - start).min(WINDOW) as usize, 0);
            pass.fill(&self.blob, &mut bytes)?;
            if pass.produced > offset || pass.produced == self.blob.size {
                self.window = Window { start, bytes };
                self.pass = Some(pass).filter(|pass| pass.produced < self.blob.size);
                return Ok(());
            }
        }
    }
}

impl Decoder for Sequential {
    fn bytes_at(&mut self, offset: u64) -> Result<&[u8]> {
        // An empty file has a checksum too.
        if (offset < self.blob.size || self.blob.size == 0) && self.window.from(offset).is_empty() {
            self.move_window_to(offset)?;
        }
        Ok(self.window.from(offset))
    }

    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        let rest = self.blob.size.saturating_sub(offset);
        let count = rest.min(out.len() as u64) as usize;
        let is_next = offset == self.pass.as_ref().map_or(0, |pass| pass.produced);
        let is_large = count as u64 >= WINDOW.min(rest).max(1);
        if !is_next || !is_large || !self.window.from(offset).is_empty() {
            return Ok(copy_start(self.bytes_at(offset)?, out));
        }
        let mut pass = self.take_pass(offset)?;
        pass.fill(&self.blob, &mut out[..count])?;
        self.pass = Some(pass).filter(|pass| pass.produced < self.blob.size);
        Ok(count)
    }
}
