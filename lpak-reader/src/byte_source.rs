//! Where an archive's bytes come from.
//!
//! Every read says where it is to start, so a source has no cursor and any number of threads can share it. Bytes in
//! memory, a mapping above all, are lent and never copied. `Read + Seek` was turned down: it needs a lock round every
//! read, and hides that a source can be borrowed from.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use lpak_format::FormatError;

use crate::{Bytes, Error, Result};

/// An archive that is read on request, for [`Mount::reader`](crate::Mount::reader). Its bytes must not change.
pub trait ReadAt: Send + Sync + 'static {
    /// The archive's size in bytes. It is asked once.
    fn size(&self) -> u64;

    /// Reads from `offset` into `buffer`, and returns how many bytes that was. It may be fewer than would fit, but is 0
    /// only at the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

/// As `pread`. On Windows it moves the file's cursor.
#[cfg_attr(not(any(unix, windows)), expect(unused_variables))]
pub(crate) fn read_file_at(file: &std::fs::File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
    #[cfg(not(any(unix, windows)))]
    return Err(io::ErrorKind::Unsupported.into());
}

pub(crate) struct FileRange(pub(crate) std::fs::File, pub(crate) Range<u64>);

impl ReadAt for FileRange {
    fn size(&self) -> u64 {
        self.1.end.saturating_sub(self.1.start)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        read_file_at(&self.0, buffer, self.1.start.saturating_add(offset))
    }
}

/// An archive's bytes, or a part of them. Cheap to clone.
#[derive(Clone)]
pub enum ByteSource {
    /// A mapping, or the caller's memory.
    Memory(Bytes),
    /// This range of what is read on request.
    Reader(Arc<dyn ReadAt>, Range<u64>),
    /// Memory that is checked before it is given out, and where it starts in all that is checked.
    #[cfg_attr(not(feature = "signatures"), allow(dead_code))]
    Checked(Bytes, Arc<dyn Checker>, u64),
}

/// Checks bytes that stay in memory, each part once.
pub trait Checker: Send + Sync {
    /// Whether all of `range` has passed already.
    fn has_passed(&self, range: Range<u64>) -> bool;

    /// Checks what has not.
    fn check(&self, range: Range<u64>) -> Result<()>;
}

impl ByteSource {
    pub(crate) fn over(reader: impl ReadAt) -> ByteSource {
        let size = reader.size();
        ByteSource::Reader(Arc::new(reader), 0..size)
    }

    #[inline]
    pub(crate) fn size(&self) -> u64 {
        match self {
            ByteSource::Memory(bytes) | ByteSource::Checked(bytes, ..) => bytes.len() as u64,
            ByteSource::Reader(_, range) => range.end - range.start,
        }
    }

    /// The bytes, if they are in memory. Any check is left undone.
    #[inline]
    pub(crate) fn unchecked(&self) -> Option<&Bytes> {
        match self {
            ByteSource::Memory(bytes) | ByteSource::Checked(bytes, ..) => Some(bytes),
            ByteSource::Reader(..) => None,
        }
    }

    /// All the bytes, if they are in memory and the `size` at `offset` need no more checking.
    #[inline]
    pub(crate) fn ready_at(&self, offset: u64, size: u64) -> Option<&Bytes> {
        match self {
            ByteSource::Checked(bytes, checker, base) => {
                let Range { start, end } = self.clamp(offset, size);
                checker.has_passed(base + start..base + end).then_some(bytes)
            }
            _ => self.unchecked(),
        }
    }

    /// `range` is inside the source.
    #[inline]
    fn check(&self, range: Range<u64>) -> Result<()> {
        match self {
            ByteSource::Checked(_, checker, base) => checker.check(base + range.start..base + range.end),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_same(&self, other: &ByteSource) -> bool {
        match (self, other) {
            (ByteSource::Memory(a), ByteSource::Memory(b)) => std::ptr::eq::<[u8]>(&**a, &**b),
            (ByteSource::Reader(a, a_range), ByteSource::Reader(b, b_range)) => Arc::ptr_eq(a, b) && a_range == b_range,
            _ => false,
        }
    }

    /// As much of `size` bytes at `offset` as there is.
    #[inline]
    fn clamp(&self, offset: u64, size: u64) -> Range<u64> {
        offset.min(self.size())..offset.saturating_add(size).min(self.size())
    }

    /// `size` bytes at `offset`, or as many as there are.
    pub(crate) fn part(&self, offset: u64, size: u64) -> ByteSource {
        let Range { start, end } = self.clamp(offset, size);
        match self {
            ByteSource::Memory(bytes) => ByteSource::Memory(bytes.part(&bytes[start as usize..end as usize])),
            ByteSource::Reader(reader, all) => ByteSource::Reader(reader.clone(), all.start + start..all.start + end),
            ByteSource::Checked(bytes, checker, base) => {
                ByteSource::Checked(bytes.part(&bytes[start as usize..end as usize]), checker.clone(), base + start)
            }
        }
    }

    /// Fills `buffer` from `offset`, as far as there are bytes. Returns how far that is.
    pub(crate) fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let Range { start, end } = self.clamp(offset, buffer.len() as u64);
        let buffer = &mut buffer[..(end - start) as usize];
        self.check(start..end)?;
        match self {
            ByteSource::Memory(bytes) | ByteSource::Checked(bytes, ..) => {
                buffer.copy_from_slice(&bytes[start as usize..end as usize])
            }
            ByteSource::Reader(reader, all) => fill(&**reader, buffer, all.start + start, all.end)?,
        }
        Ok(buffer.len())
    }

    /// `size` bytes at `offset`, or as many as there are. They are borrowed if they can be.
    #[inline]
    pub(crate) fn get(&self, offset: u64, size: u64) -> Result<Cow<'_, [u8]>> {
        let Range { start, end } = self.clamp(offset, size);
        if let Some(bytes) = self.unchecked() {
            self.check(start..end)?;
            return Ok(Cow::Borrowed(&bytes[start as usize..end as usize]));
        }
        // It grows with what really comes, since the source's size is only its word.
        let mut buffer = Vec::new();
        while (buffer.len() as u64) < end - start {
            let filled = buffer.len();
            let step = (end - start - filled as u64).min(filled.max(1 << 24) as u64) as usize;
            buffer.try_reserve_exact(step).map_err(io::Error::from)?;
            buffer.resize(filled + step, 0);
            self.read_at(&mut buffer[filled..], start + filled as u64)?;
        }
        Ok(Cow::Owned(buffer))
    }

    /// All of it, shared if it is in memory already.
    pub fn load(&self) -> Result<Bytes> {
        match self.unchecked() {
            Some(bytes) => self.check(0..self.size()).map(|()| bytes.clone()),
            None => Ok(Bytes::aligned(self.get(0, u64::MAX)?.into_owned())),
        }
    }

    /// All of it, from the start, a piece at a time.
    pub(crate) fn stream(&self) -> Box<dyn BufRead + Send + Sync> {
        match self {
            ByteSource::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            ByteSource::Reader(..) | ByteSource::Checked(..) => {
                let capacity = self.size().min(64 << 10) as usize;
                Box::new(BufReader::with_capacity(capacity, InOrder { source: self.clone(), position: 0 }))
            }
        }
    }
}

fn fill(reader: &dyn ReadAt, mut buffer: &mut [u8], mut offset: u64, expected: u64) -> Result<()> {
    while !buffer.is_empty() {
        match reader.read_at(buffer, offset) {
            Ok(0) => return Err(FormatError::Truncated { actual: offset, expected }.into()),
            Ok(count) => {
                buffer = buffer.get_mut(count..).ok_or_else(|| io::Error::other("read_at gave more than was asked"))?;
                offset += count as u64;
            }
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(Error::from(cause)),
        }
    }
    Ok(())
}

struct InOrder {
    source: ByteSource,
    position: u64,
}

impl Read for InOrder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl std::fmt::Debug for ByteSource {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("ByteSource").field("size", &self.size()).finish_non_exhaustive()
    }
}
