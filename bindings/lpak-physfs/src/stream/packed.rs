//! A file in an archive that lpak reads.

use lpak_archive::ArchiveFile;

use super::interface::Stream;
use crate::error::{Code, Result, complain, fail};

pub struct PackedFile {
    file: ArchiveFile,
    position: u64,
    has_complained: bool,
}

impl PackedFile {
    pub fn new(file: ArchiveFile) -> PackedFile {
        PackedFile { file, position: 0, has_complained: false }
    }
}

impl Stream for PackedFile {
    fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        let count = self.file.read_at(out, self.position).inspect_err(|cause| {
            // A code cannot say which archive it is.
            if !std::mem::replace(&mut self.has_complained, true) {
                complain(cause);
            }
        })?;
        self.position += count as u64;
        Ok(count)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        if position > self.file.size() {
            return fail(Code::PastEof);
        }
        self.position = position;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        Ok(self.position)
    }

    fn length(&mut self) -> Result<u64> {
        Ok(self.file.size())
    }
}
