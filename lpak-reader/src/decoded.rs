//! An open file whose bytes do not lie in memory as they are.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Error;
use crate::codec::{Blob, Decoder, fill};

/// How many threads can read at once, each from where it left off. One more starts afresh each time.
const DECODERS: usize = 4;

pub(crate) struct Decoded {
    blob: Blob,
    origin: Origin,
    /// Never waited for, so a signal handler or the child of a `fork` can read too.
    decoders: [Mutex<Option<Box<dyn Decoder>>>; DECODERS],
    position: u64,
}

/// For messages.
pub(crate) struct Origin {
    pub(crate) archive: Arc<Path>,
    pub(crate) name: Box<[u8]>,
}

impl Origin {
    #[cold]
    fn blame(&self, cause: Error) -> io::Error {
        cause.within(String::from_utf8_lossy(&self.name)).in_file(&self.archive).into()
    }
}

impl Decoded {
    pub(crate) fn new(blob: Blob, origin: Origin) -> Decoded {
        Decoded { blob, origin, decoders: Default::default(), position: 0 }
    }

    pub(crate) fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        let outcome = match self.decoders.iter().find_map(|decoder| decoder.try_lock().ok()) {
            Some(mut idle) => fill(&mut **idle.get_or_insert_with(|| self.blob.decoder()), out, offset),
            None => fill(&mut *self.blob.decoder(), out, offset),
        };
        outcome.map_err(|cause| self.origin.blame(cause))
    }
}

impl BufRead for Decoded {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let first = self.decoders[0].get_mut().unwrap_or_else(PoisonError::into_inner);
        let decoder = first.get_or_insert_with(|| self.blob.decoder());
        decoder.bytes_at(self.position).map_err(|cause| self.origin.blame(cause))
    }

    fn consume(&mut self, amount: usize) {
        self.position = self.position.saturating_add(amount as u64);
    }
}

impl Read for Decoded {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.read_at(out, self.position)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for Decoded {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.blob.size.checked_add_signed(offset),
        };
        self.position =
            position.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "seek to before the start"))?;
        Ok(self.position)
    }
}
