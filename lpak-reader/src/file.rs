use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;

use crate::Bytes;
use crate::byte_source::read_file_at;
use crate::codec::{Blob, copy_start};
use crate::decoded::{Decoded, Origin};

trait Stream: BufRead + Seek + Send + Sync {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize>;
}

impl Stream for Cursor<Bytes> {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get_ref().get(offset..));
        Ok(copy_start(rest.unwrap_or_default(), out))
    }
}

impl Stream for Decoded {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        Decoded::read_at(self, out, offset)
    }
}

impl Stream for BufReader<std::fs::File> {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut file = self.get_ref();
        // Windows moves the cursor, and two threads must not each put back where the other had moved it to.
        static CURSORS: Mutex<()> = Mutex::new(());
        let _lock = cfg!(windows).then(|| CURSORS.lock());
        let cursor = if cfg!(windows) { Some(file.stream_position()?) } else { None };
        let mut filled = 0;
        // The system refuses an offset that does not fit in 63 bits.
        while filled < out.len() && offset < 1 << 62 {
            match read_file_at(file, &mut out[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        if let Some(cursor) = cursor {
            file.seek(SeekFrom::Start(cursor))?;
        }
        Ok(filled)
    }
}

/// An open file. It stays valid after its source is unmounted, and is never held in memory whole.
pub struct File {
    size: u64,
    stream: Box<dyn Stream>,
}

impl File {
    fn new(size: u64, stream: impl Stream + 'static) -> File {
        File { size, stream: Box::new(stream) }
    }

    pub(crate) fn over(bytes: Bytes) -> File {
        File::new(bytes.len() as u64, Cursor::new(bytes))
    }

    pub(crate) fn decoding(blob: Blob, origin: Origin) -> File {
        File::new(blob.size, Decoded::new(blob, origin))
    }

    pub(crate) fn on_disk(path: &Path) -> io::Result<File> {
        let file = lpak_files::settled(path, |path| std::fs::File::open(path))?;
        Ok(File::new(file.metadata()?.len(), BufReader::new(file)))
    }

    /// The size in bytes when it was opened.
    #[expect(clippy::len_without_is_empty, reason = "as in std::fs::Metadata")]
    pub fn len(&self) -> u64 {
        self.size
    }

    /// Fills `buffer` from `offset`, and returns how many bytes that was: fewer than fit only at the end of the file.
    ///
    /// It does not move the position, and several threads may call it at once.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.stream.read_at(buffer, offset)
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
