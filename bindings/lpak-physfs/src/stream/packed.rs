//! A file in an archive that lpak reads.

use super::interface::Stream;
use crate::error::{Code, Result, fail};

pub struct PackedFile {
    file: lpak_reader::File,
    position: u64,
    seeks_slowly: bool,
}

impl PackedFile {
    pub fn new(file: lpak_reader::File, seeks_slowly: bool) -> PackedFile {
        PackedFile { file, position: 0, seeks_slowly }
    }
}

impl Stream for PackedFile {
    fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        let count = self.file.read_at(out, self.position)?;
        self.position += count as u64;
        Ok(count)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        if position > self.file.len() {
            return fail(Code::PastEof);
        }
        self.position = position;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        Ok(self.position)
    }

    fn length(&mut self) -> Result<u64> {
        Ok(self.file.len())
    }

    fn seeks_slowly(&self) -> bool {
        self.seeks_slowly
    }
}
