//! A stream as the game holds it: for reading or for writing, with the buffer of `PHYSFS_setBuffer`.

use std::ops::Range;

use super::interface::{Access, Stream};
use crate::allocator::Block;
use crate::error::{Code, Result, fail};

pub struct Buffered {
    stream: Box<dyn Stream>,
    is_reading: bool,
    buffer: Option<Block>,
    /// The part of the buffer that the game has yet to read, or the stream has yet to take.
    pending: Range<usize>,
}

/// How many bytes the stream took. If not all, the code says why.
fn write_all(stream: &mut dyn Stream, bytes: &[u8]) -> usize {
    let mut written = 0;
    while written < bytes.len() {
        match stream.write(&bytes[written..]) {
            Ok(0) => {
                Code::Io.record();
                break;
            }
            Ok(count) => written += count,
            Err(_) => break,
        }
    }
    written
}

impl Buffered {
    pub fn new(stream: Box<dyn Stream>, access: Access) -> Buffered {
        Buffered { stream, is_reading: access == Access::Read, buffer: None, pending: 0..0 }
    }

    pub fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        if !self.is_reading {
            return fail(Code::OpenForWriting);
        }
        if self.buffer.is_none() && !out.is_empty() {
            return self.stream.read(out);
        }
        let mut filled = 0;
        while filled < out.len() {
            match self.read_some(&mut out[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(failed) if filled == 0 => return Err(failed),
                Err(_) => break,
            }
        }
        Ok(filled)
    }

    /// The position may or may not move.
    pub fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        if self.is_reading
            && let Some(outcome) = self.stream.read_at(out, offset)
        {
            return outcome;
        }
        self.seek(offset)?;
        self.read(out)
    }

    fn read_some(&mut self, out: &mut [u8]) -> Result<usize> {
        let Some(buffer) = self.buffer.as_mut().map(Block::bytes) else { return self.stream.read(out) };
        if self.pending.is_empty() {
            self.pending = 0..0;
            // Whole buffers need not be copied twice.
            let direct = out.len() - out.len() % buffer.len();
            if direct > 0 {
                return self.stream.read(&mut out[..direct]);
            }
            self.pending.end = self.stream.read(buffer)?;
        }
        let count = self.pending.len().min(out.len());
        out[..count].copy_from_slice(&buffer[self.pending.start..][..count]);
        self.pending.start += count;
        Ok(count)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if self.is_reading {
            return fail(Code::OpenForReading);
        }
        if bytes.is_empty() {
            return Ok(0);
        }
        if let Some(buffer) = self.buffer.as_mut().map(Block::bytes)
            && bytes.len() < buffer.len() - self.pending.end
        {
            buffer[self.pending.end..][..bytes.len()].copy_from_slice(bytes);
            self.pending.end += bytes.len();
            return Ok(bytes.len());
        }
        self.flush()?;
        match write_all(&mut *self.stream, bytes) {
            0 => Err(crate::error::Failed),
            count => Ok(count),
        }
    }

    /// What the stream does not take stays in the buffer, so that a later try loses and repeats nothing.
    pub fn flush(&mut self) -> Result<()> {
        let Some(buffer) = self.buffer.as_mut().filter(|_| !self.is_reading) else { return Ok(()) };
        self.pending.start += write_all(&mut *self.stream, &buffer.bytes()[self.pending.clone()]);
        if !self.pending.is_empty() {
            return Err(crate::error::Failed);
        }
        self.pending = 0..0;
        Ok(())
    }

    /// As the game asks for it: what it has written so far outlasts a kill.
    pub fn flush_and_commit(&mut self) -> Result<()> {
        self.flush()?;
        self.stream.commit()
    }

    pub fn is_replacing(&self) -> bool {
        self.stream.is_replacing()
    }

    /// All that must succeed before it is closed.
    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        if self.is_reading { Ok(()) } else { self.stream.sync() }
    }

    pub fn tell(&mut self) -> Result<u64> {
        let (position, pending) = (self.stream.tell()?, self.pending.len() as u64);
        Ok(if self.is_reading { position.saturating_sub(pending) } else { position.saturating_add(pending) })
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.flush()?;
        if self.is_reading && self.pending.end > 0 {
            let before_end = self.stream.tell()?.checked_sub(position);
            if let Some(before_end) = before_end.filter(|count| *count <= self.pending.end as u64) {
                self.pending.start = self.pending.end - before_end as usize;
                return Ok(());
            }
        }
        self.stream.seek(position)?;
        self.pending = 0..0;
        Ok(())
    }

    /// It leaves out what is still in the buffer.
    pub fn length(&mut self) -> Result<u64> {
        self.stream.length()
    }

    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.is_reading && self.pending.is_empty() && self.stream.tell()? >= self.stream.length()?)
    }

    pub fn set_buffer(&mut self, size: u64) -> Result<()> {
        let Ok(size) = isize::try_from(size) else { return fail(Code::InvalidArgument) };
        self.flush()?;
        if !self.pending.is_empty() {
            let position = self.tell()?;
            self.stream.seek(position)?;
        }
        self.pending = 0..0;
        self.buffer = if size == 0 { None } else { Some(Block::new(size as usize)?) };
        Ok(())
    }
}
