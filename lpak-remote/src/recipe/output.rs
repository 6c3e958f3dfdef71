//! The pack that a recipe is rebuilt into, from its start to its end.

use std::io::{self, Read};

use lpak_format::Header;
use lpak_format::blocks::{BLOCK, block_checksum, block_of_pack};

use crate::Result;
use crate::error::damaged;
use crate::pace::Pace;

pub(super) struct Output<'a> {
    header: Header,
    pace: &'a Pace,
    out: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    /// How much has been given to `out`.
    written: u64,
    /// What follows that. It is given a whole block at a time, since each block has a checksum.
    block: Vec<u8>,
    checksums: Vec<u8>,
}

impl<'a> Output<'a> {
    pub(super) fn new(header: Header, pace: &'a Pace, out: &'a mut dyn FnMut(&[u8]) -> Result<()>) -> Output<'a> {
        Output { header, pace, out, written: 0, block: Vec::new(), checksums: Vec::new() }
    }

    /// Puts `size` bytes at `offset`, with zeros before them, and zeros for any that `bytes` lacks.
    pub(super) fn put(&mut self, offset: u64, size: u64, bytes: &mut dyn Read) -> Result<()> {
        let end = self.written + self.block.len() as u64;
        if offset < end || offset.saturating_add(size) > self.header.pack_size.get() {
            return Err(damaged("its recipe has a damaged index"));
        }
        let mut padded = io::repeat(0).take(offset - end).chain(bytes.chain(io::repeat(0)).take(size));
        loop {
            let room = BLOCK - self.block.len() as u64;
            (&mut padded).take(room).read_to_end(&mut self.block).map_err(lpak_reader::Error::from)?;
            if (self.block.len() as u64) < BLOCK {
                return Ok(());
            }
            self.flush()?;
        }
    }

    /// Pads the blobs to their end, and adds their checksums if the pack has them.
    pub(super) fn end_blobs(&mut self) -> Result<()> {
        self.put(self.header.blobs_end(), 0, &mut io::empty())?;
        self.flush()?;
        let checksums = std::mem::take(&mut self.checksums);
        self.header.checksums().map_or(Ok(()), |place| self.put(place.start, place.end - place.start, &mut &*checksums))
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.put(self.header.pack_size.get(), 0, &mut io::empty())?;
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        if self.written < self.header.blobs_end() {
            let start = block_of_pack(self.written / BLOCK, self.header.blobs_end()).start - self.written;
            self.checksums.extend(block_checksum(self.header.id, self.block.get(start as usize..).unwrap_or_default()));
        }
        (self.out)(&self.block)?;
        let size = self.block.len() as u64;
        self.written += size;
        self.block.clear();
        self.pace.advance(size)
    }
}
