//! A real file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::interface::{Access, Stream};
use crate::error::Result;
use crate::os;

pub struct DiskFile {
    file: File,
    path: PathBuf,
    access: Access,
}

impl DiskFile {
    pub fn open(path: PathBuf, access: Access) -> Result<DiskFile> {
        let mut file = match access {
            Access::Read => File::open(&path)?,
            Access::Write | Access::Append => os::open_to_write(&path, access == Access::Write)?,
        };
        // It only starts at the end. After a seek it writes there, as in PhysicsFS.
        if access == Access::Append {
            file.seek(SeekFrom::End(0))?;
        }
        Ok(DiskFile { file, path, access })
    }
}

fn uninterrupted(mut call: impl FnMut() -> io::Result<usize>) -> Result<usize> {
    loop {
        match call() {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            outcome => return Ok(outcome?),
        }
    }
}

impl Stream for DiskFile {
    fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        /// Linux reads a little under 2 GiB at most, and a game takes a short read for the end.
        const STEP: usize = 1 << 30;
        let mut filled = 0;
        for part in out.chunks_mut(STEP) {
            let count = uninterrupted(|| self.file.read(part))?;
            filled += count;
            if count < STEP {
                break;
            }
        }
        Ok(filled)
    }

    /// A forked child shares the position.
    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Option<Result<usize>> {
        Some(uninterrupted(|| os::read_at(&self.file, out, offset)))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        uninterrupted(|| self.file.write(bytes))
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        self.file.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        Ok(self.file.stream_position()?)
    }

    fn length(&mut self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn sync(&mut self) -> Result<()> {
        if self.access == Access::Read { Ok(()) } else { Ok(os::sync(&self.file)?) }
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        // Opening it to write again would empty it.
        let access = if self.access == Access::Read { Access::Read } else { Access::Append };
        let mut copy = DiskFile::open(self.path.clone(), access)?;
        copy.seek(0)?;
        Ok(Box::new(copy))
    }
}
