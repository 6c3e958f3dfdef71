//! Deflate, as a stream.

use std::io::{self, BufRead, Read};

use zlib_rs::{Inflate, InflateFlush, Status};

use super::blob::Blob;

/// zlib counts bytes in 32 bits.
const MAX_STEP: usize = 1 << 30;

pub(super) struct Inflater {
    input: Box<dyn BufRead + Send + Sync>,
    state: Inflate,
    blob_size: u64,
    size: u64,
    is_finished: bool,
}

impl Inflater {
    pub(super) fn new(blob: &Blob) -> Inflater {
        let (input, state) = (blob.bytes.stream(), Inflate::new(false, 15));
        Inflater { input, state, blob_size: blob.bytes.size(), size: blob.size, is_finished: false }
    }
}

impl Read for Inflater {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let room = out.len().min(MAX_STEP);
        while !self.is_finished && room > 0 {
            let input = self.input.fill_buf()?;
            let input = &input[..input.len().min(MAX_STEP)];
            let (read_before, written_before) = (self.state.total_in(), self.state.total_out());
            // Finishing in one call spares zlib a copy into its window.
            let is_all = input.len() as u64 == self.blob_size && room as u64 == self.size;
            let flush = if is_all { InflateFlush::Finish } else { InflateFlush::NoFlush };
            let status =
                self.state.decompress(input, &mut out[..room], flush).map_err(|_| io::ErrorKind::InvalidData)?;
            self.is_finished = status == Status::StreamEnd;
            let (used, count) = (self.state.total_in() - read_before, self.state.total_out() - written_before);
            self.input.consume(used as usize);
            if count > 0 {
                return Ok(count as usize);
            }
            if used == 0 && !self.is_finished {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(0)
    }
}
