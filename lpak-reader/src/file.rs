use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use crate::Bytes;

pub(crate) trait Stream: BufRead + Seek + Send + Sync {}

impl<T: BufRead + Seek + Send + Sync> Stream for T {}

/// An open file. It stays valid after its source is unmounted, and is never held in memory whole.
pub struct File {
    size: u64,
    stream: Box<dyn Stream>,
}

impl File {
    pub(crate) fn new(size: u64, stream: impl Stream + 'static) -> File {
        File { size, stream: Box::new(stream) }
    }

    pub(crate) fn over(bytes: Bytes) -> File {
        File::new(bytes.len() as u64, Cursor::new(bytes))
    }

    pub(crate) fn on_disk(path: &Path) -> io::Result<File> {
        let file = std::fs::File::open(path)?;
        Ok(File::new(file.metadata()?.len(), BufReader::new(file)))
    }

    /// The size in bytes when it was opened.
    #[expect(clippy::len_without_is_empty, reason = "as in std::fs::Metadata")]
    pub fn len(&self) -> u64 {
        self.size
    }
}

impl Read for File {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.stream.read(out)
    }

    fn read_to_end(&mut self, out: &mut Vec<u8>) -> io::Result<usize> {
        self.stream.read_to_end(out)
    }
}

impl BufRead for File {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.stream.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.stream.consume(amount);
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.stream.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.stream.stream_position()
    }
}

impl std::fmt::Debug for File {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("File").field("len", &self.size).finish_non_exhaustive()
    }
}

/// Copies the rest of `file` without a buffer in between.
pub(crate) fn copy(file: &mut dyn BufRead, out: &mut impl io::Write) -> io::Result<()> {
    loop {
        let bytes = file.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Ok(());
        }
        out.write_all(bytes)?;
        file.consume(count);
    }
}
