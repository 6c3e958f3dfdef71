//! Keeps streams on disk until the pack is written, since each file's size is needed first and it may be read twice.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Error;
use crate::item::Opener;

const BUFFER_SIZE: usize = 1 << 16;

/// One temporary file for any number of streams. It lies beside the pack, as the system's own may be in memory.
#[derive(Clone)]
pub(crate) struct Spool {
    file: Arc<Mutex<File>>,
    pack: Arc<PathBuf>,
}

impl Spool {
    pub(crate) fn beside(pack: &Path) -> Result<Spool, Error> {
        let file = lpak_files::scratch_beside(pack).map_err(|cause| Error::io("write", pack, cause))?;
        Ok(Spool { file: Arc::new(Mutex::new(file)), pack: Arc::new(pack.to_owned()) })
    }

    /// Reads `stream` to its end. Gives its size, and the way to read it again.
    pub(crate) fn keep(&self, name: &str, stream: &mut dyn Read) -> Result<(u64, Opener), Error> {
        let cannot_write = |cause| Error::io("write", &self.pack, cause);
        let mut file = self.lock();
        let start = file.seek(SeekFrom::End(0)).map_err(cannot_write)?;
        let (mut buffer, mut size) = (vec![0; BUFFER_SIZE], 0);
        loop {
            let count = match stream.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                Err(cause) => return Err(Error::io("read", Path::new(name), cause)),
            };
            file.write_all(&buffer[..count]).map_err(cannot_write)?;
            size += count as u64;
        }
        let spool = self.clone();
        Ok((size, Box::new(move || Ok(Box::new(Kept { spool: spool.clone(), left: start..start + size })))))
    }

    fn lock(&self) -> MutexGuard<'_, File> {
        // Every use starts with a seek, so a stream that panicked has spoiled nothing.
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Kept {
    spool: Spool,
    left: Range<u64>,
}

impl Read for Kept {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.spool.lock();
        file.seek(SeekFrom::Start(self.left.start))?;
        let count = (&*file).take(self.left.end - self.left.start).read(buffer)?;
        self.left.start += count as u64;
        Ok(count)
    }
}
