//! A real file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::interface::{Access, Stream};
use super::shared_file::SharedFile;
use crate::error::{Code, Result, fail};
use crate::os;

pub struct DiskFile {
    /// `None` for a device or a pipe, which keeps its own position. It is dropped before `own` is closed.
    shared: Option<Arc<SharedFile>>,
    own: Arc<File>,
    position: u64,
    path: PathBuf,
    access: Access,
}

impl DiskFile {
    pub fn open(path: PathBuf, access: Access) -> Result<DiskFile> {
        let own = Arc::new(if access == Access::Read { File::open(&path)? } else { os::open_to_write(&path)? });
        let shared = own.metadata()?.is_file().then(|| SharedFile::of(&own)).transpose()?;
        let mut file = DiskFile { shared, own, position: 0, path, access };
        match (access, &file.shared) {
            (Access::Write, Some(shared)) => shared.empty(&file.own, &file.path)?,
            // It only starts at the end. After a seek it writes there, as in PhysicsFS.
            (Access::Append, _) => file.length().and_then(|end| file.seek(end))?,
            _ => {}
        }
        Ok(file)
    }

    fn current(&self) -> Arc<File> {
        self.shared.as_ref().and_then(|shared| shared.newer()).unwrap_or_else(|| self.own.clone())
    }

    fn read_once(&mut self, out: &mut [u8]) -> Result<usize> {
        if self.shared.is_none() {
            return uninterrupted(|| (&*self.own).read(out));
        }
        uninterrupted(|| os::read_at(&self.current(), out, self.position))
            .inspect(|count| self.position += *count as u64)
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
            let count = self.read_once(part)?;
            filled += count;
            if count < STEP {
                break;
            }
        }
        Ok(filled)
    }

    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Option<Result<usize>> {
        Some(uninterrupted(|| os::read_at(&self.current(), out, offset)))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let Some(shared) = &self.shared else { return uninterrupted(|| (&*self.own).write(bytes)) };
        uninterrupted(|| shared.write_at(&self.own, bytes, self.position))
            .inspect(|count| self.position += *count as u64)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        if self.shared.is_none() {
            (&*self.own).seek(SeekFrom::Start(position))?;
        } else if position > i64::MAX as u64 {
            return fail(Code::OsError);
        }
        self.position = position;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        if self.shared.is_some() { Ok(self.position) } else { Ok((&*self.own).stream_position()?) }
    }

    fn length(&mut self) -> Result<u64> {
        Ok(self.current().metadata()?.len())
    }

    fn sync(&mut self) -> Result<()> {
        if self.access == Access::Read {
            return Ok(());
        }
        self.shared.as_deref().inspect(|shared| shared.abandon_unless_whole());
        self.commit()?;
        Ok(os::sync(&self.current())?)
    }

    fn is_replacing(&self) -> bool {
        self.access != Access::Read && self.shared.as_ref().is_some_and(|shared| shared.is_pending_in_this_process())
    }

    fn commit(&mut self) -> Result<()> {
        Ok(self.shared.as_ref().filter(|_| self.access != Access::Read).map_or(Ok(()), SharedFile::commit)?)
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        // Opening it to write again would empty it.
        let access = if self.access == Access::Read { Access::Read } else { Access::Append };
        let mut copy = DiskFile::open(self.path.clone(), access)?;
        copy.seek(0)?;
        Ok(Box::new(copy))
    }
}

/// An archiver of the game's own may never ask for a sync.
impl Drop for DiskFile {
    fn drop(&mut self) {
        if self.is_replacing() {
            let _no_one_is_left_to_tell = self.sync();
        }
    }
}
