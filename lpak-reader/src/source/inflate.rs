//! Deflated zip entries, whole or as a stream. Either way the size and the CRC are checked.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use lpak_format::{Entry, FormatError};
use zlib_rs::{Inflate, InflateFlush, Status};

use crate::error::error;
use crate::{Bytes, Error, ErrorKind, Result};

const MAX_WHOLE: u64 = 2 << 30;
const WINDOW: u64 = 64 << 10;
/// zlib counts bytes in 32 bits.
const MAX_STEP: usize = 1 << 30;

struct Decoder {
    state: Inflate,
    crc: crc32fast::Hasher,
    consumed: usize,
    produced: u64,
    is_finished: bool,
    size: u64,
    expected_crc: u32,
}

impl Decoder {
    fn new(size: u64, expected_crc: u32) -> Decoder {
        let (state, crc) = (Inflate::new(false, 15), crc32fast::Hasher::new());
        Decoder { state, crc, consumed: 0, produced: 0, is_finished: false, size, expected_crc }
    }

    /// Fills `out`, which must not reach past the declared size. The last bytes come only if all is well.
    fn fill(&mut self, input: &[u8], mut out: &mut [u8]) -> Result<(), FormatError> {
        while !out.is_empty() {
            let (step, is_last) = (out.len().min(MAX_STEP), self.produced + out.len() as u64 == self.size);
            let count = self.step(input, &mut out[..step], is_last)?;
            out = &mut out[count..];
            if self.is_finished && !out.is_empty() {
                return Err(FormatError::Damaged("it inflates to less than its declared size"));
            }
        }
        if self.produced < self.size {
            return Ok(());
        }
        // Some writers mark an empty file as deflated, and give it no stream.
        while !self.is_finished && !input.is_empty() {
            if self.step(input, &mut [0], true)? > 0 {
                return Err(FormatError::Damaged("it inflates to more than its declared size"));
            }
        }
        if self.crc.clone().finalize() == self.expected_crc {
            Ok(())
        } else {
            Err(FormatError::Damaged("its checksum is wrong"))
        }
    }

    fn step(&mut self, input: &[u8], out: &mut [u8], is_last: bool) -> Result<usize, FormatError> {
        let input = input.get(self.consumed..).unwrap_or_default();
        let before = (self.state.total_in(), self.state.total_out());
        // Finishing in one call spares zlib a copy into its window.
        let flush = if is_last && self.produced == 0 { InflateFlush::Finish } else { InflateFlush::NoFlush };
        let status = self.state.decompress(&input[..input.len().min(MAX_STEP)], out, flush);
        self.is_finished =
            status.map_err(|_| FormatError::Damaged("its deflate stream is corrupt"))? == Status::StreamEnd;
        let (used, count) = ((self.state.total_in() - before.0) as usize, (self.state.total_out() - before.1) as usize);
        if used == 0 && count == 0 && !self.is_finished {
            return Err(FormatError::Damaged("its deflate stream is cut short"));
        }
        self.crc.update(&out[..count]);
        self.consumed += used;
        self.produced += count as u64;
        Ok(count)
    }
}

/// Inflates into memory. The buffer grows with what really comes out, not with the declared size.
pub(super) fn whole(input: &[u8], entry: &Entry) -> Result<Vec<u8>> {
    let size = entry.size.get();
    if size > MAX_WHOLE {
        return Err(error(
            ErrorKind::TooLarge,
            "it inflates past the limit of 2 GiB for one read; open it as a stream",
        ));
    }
    let mut decoder = Decoder::new(size, entry.crc.get());
    let mut out = Vec::new();
    let mut goal = (input.len() as u64 * 8).clamp(WINDOW, 16 << 20);
    loop {
        let (filled, target) = (out.len(), goal.min(size) as usize);
        out.try_reserve_exact(target - filled).map_err(io::Error::from)?;
        out.resize(target, 0);
        decoder.fill(input, &mut out[filled..])?;
        if goal >= size {
            return Ok(out);
        }
        goal *= 2;
    }
}

/// Inflates as far as it is read. Seeking back past the buffer starts again from the beginning.
pub(super) struct Inflater {
    input: Bytes,
    label: Option<String>,
    decoder: Decoder,
    /// The last bytes that the decoder produced.
    buffer: Vec<u8>,
    position: u64,
    failure: Option<FormatError>,
}

impl Inflater {
    pub(super) fn new(input: Bytes, entry: &Entry, label: Option<String>) -> Inflater {
        let mut decoder = Decoder::new(entry.size.get(), entry.crc.get());
        let failure = decoder.fill(&input, &mut []).err();
        Inflater { input, label, decoder, buffer: Vec::new(), position: 0, failure }
    }

    fn catch_up(&mut self) -> Result<(), FormatError> {
        if self.position < self.decoder.produced - self.buffer.len() as u64 {
            self.decoder = Decoder::new(self.decoder.size, self.decoder.expected_crc);
            self.buffer.clear();
        }
        while (self.decoder.produced..self.decoder.size).contains(&self.position) {
            self.buffer.resize((self.decoder.size - self.decoder.produced).min(WINDOW) as usize, 0);
            self.decoder.fill(&self.input, &mut self.buffer)?;
        }
        Ok(())
    }
}

impl BufRead for Inflater {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.failure = self.failure.or_else(|| self.catch_up().err());
        if let Some(failure) = self.failure {
            return Err(self.label.iter().fold(Error::from(failure), Error::within).into());
        }
        let unread = self.decoder.produced.saturating_sub(self.position) as usize;
        Ok(&self.buffer[self.buffer.len() - unread..])
    }

    fn consume(&mut self, amount: usize) {
        self.position = self.position.saturating_add(amount as u64);
    }
}

impl Read for Inflater {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for Inflater {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.decoder.size.checked_add_signed(offset),
        };
        self.position =
            position.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "seek to before the start"))?;
        Ok(self.position)
    }
}
