//! Where an archive's bytes come from.
//!
//! Every read says where it is to start, so a source has no cursor and any number of threads can share it. Bytes in
//! memory, a mapping above all, are lent and never copied. `Read + Seek` was turned down: it needs a lock round every
//! read, and hides that a source can be borrowed from.

use std::any::Any;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use lpak_files::Stamp;
use lpak_format::FormatError;

use crate::buffer::resize;
use crate::bytes::copy;
use crate::error::error;
use crate::mapping::{Mapping, Partial, Urgency};
use crate::{Bytes, Error, ErrorKind, Result};

/// The most that is read in one go, so that a mapping which has failed is not read to its end.
pub(crate) const STEP: usize = 256 << 10;

/// An archive that is read on request, for `Mount::reader`. Its bytes must not change.
pub trait ReadAt: Send + Sync + 'static {
    /// The archive's size in bytes. It is asked once.
    fn size(&self) -> u64;

    /// Reads from `offset` into `buffer`, and returns how many bytes that was. It may be fewer than would fit, but is 0
    /// only at the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

/// As `pread`. On Windows it moves the file's cursor.
#[cfg_attr(not(any(unix, windows)), expect(unused_variables))]
pub fn read_file_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
    #[cfg(not(any(unix, windows)))]
    return Err(io::ErrorKind::Unsupported.into());
}

/// A part of an open file, which is not read once the file has been written to.
struct FileRange {
    file: File,
    range: Range<u64>,
    stamp: Option<Stamp>,
}

fn stamp_of(file: &File) -> Option<Stamp> {
    file.metadata().ok().as_ref().map(Stamp::of)
}

impl ReadAt for FileRange {
    fn size(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = read_file_at(&self.file, buffer, self.range.start.saturating_add(offset))?;
        if stamp_of(&self.file) != self.stamp {
            return Err(error(ErrorKind::Damaged, "it was written to while it was mounted; mount it again").into());
        }
        Ok(count)
    }
}

/// An archive's bytes, or a part of them. Cheap to clone. Nothing here checks them.
#[derive(Clone)]
pub struct ByteSource(Origin);

#[derive(Clone)]
enum Origin {
    /// A mapping, or the caller's memory.
    Memory(Bytes),
    /// This range of what is read on request.
    Reader(Arc<dyn ReadAt>, Range<u64>),
}

impl ByteSource {
    /// Maps `size` bytes of a file. The mapping holds no descriptor.
    pub(crate) fn map(path: &Path, file: &File, size: u64) -> Result<ByteSource> {
        if size == 0 {
            return Ok(ByteSource::memory([]));
        }
        Ok(ByteSource(Origin::Memory(Bytes::from_mapping(Mapping::new(path, file, size, None)?))))
    }

    /// Maps a pack that is still being downloaded.
    pub(crate) fn map_partial(path: &Path, file: &File, partial: Partial) -> Result<ByteSource> {
        let mapping = Mapping::new(path, file, partial.table.size(), Some(partial))?;
        Ok(ByteSource(Origin::Memory(Bytes::from_mapping(mapping))))
    }

    /// Memory that `owner` keeps alive.
    pub fn memory(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> ByteSource {
        // An archive inside a mapped one needs the guard of that mapping.
        let lent = (&owner as &dyn Any).downcast_ref::<Bytes>().cloned();
        ByteSource(Origin::Memory(lent.unwrap_or_else(|| Bytes::from_owner(owner))))
    }

    /// A part of an open file, read on request.
    pub fn file(file: File, range: Range<u64>) -> ByteSource {
        ByteSource::reader(FileRange { stamp: stamp_of(&file), file, range })
    }

    /// What `reader` gives on request.
    pub fn reader(reader: impl ReadAt) -> ByteSource {
        let size = reader.size();
        ByteSource(Origin::Reader(Arc::new(reader), 0..size))
    }

    /// In bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        match &self.0 {
            Origin::Memory(bytes) => bytes.len() as u64,
            Origin::Reader(_, range) => range.end - range.start,
        }
    }

    /// The bytes, unless they are read on request. Look at them only through [`Bytes::guarded`].
    #[inline]
    pub(crate) fn in_memory(&self) -> Option<&Bytes> {
        match &self.0 {
            Origin::Memory(bytes) => Some(bytes),
            Origin::Reader(..) => None,
        }
    }

    /// Whether its bytes come from a program's own reader.
    pub fn is_on_request(&self) -> bool {
        self.in_memory().is_none()
    }

    pub(crate) fn mapping(&self) -> Option<&Mapping> {
        self.in_memory()?.mapping()
    }

    /// Whether the two are the very same memory or reader.
    pub fn is_same(&self, other: &ByteSource) -> bool {
        match (&self.0, &other.0) {
            (Origin::Memory(a), Origin::Memory(b)) => std::ptr::eq::<[u8]>(&**a, &**b),
            (Origin::Reader(a, a_range), Origin::Reader(b, b_range)) => Arc::ptr_eq(a, b) && a_range == b_range,
            _ => false,
        }
    }

    /// As much of `size` bytes at `offset` as there is.
    #[inline]
    fn clamp(&self, offset: u64, size: u64) -> Range<u64> {
        offset.min(self.size())..offset.saturating_add(size).min(self.size())
    }

    /// `size` bytes at `offset`, or as many as there are.
    pub fn part(&self, offset: u64, size: u64) -> ByteSource {
        let Range { start, end } = self.clamp(offset, size);
        ByteSource(match &self.0 {
            Origin::Memory(bytes) => Origin::Memory(bytes.part(start as usize..end as usize)),
            Origin::Reader(reader, all) => Origin::Reader(reader.clone(), all.start + start..all.start + end),
        })
    }

    /// Fills `buffer` from `offset`, as far as there are bytes. Returns how far that is.
    #[inline]
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let Range { start, end } = self.clamp(offset, buffer.len() as u64);
        let buffer = &mut buffer[..(end - start) as usize];
        match &self.0 {
            Origin::Memory(bytes) => {
                for (at, step) in (start as usize..).step_by(STEP).zip(buffer.chunks_mut(STEP)) {
                    bytes.guarded(at..at + step.len(), |part| {
                        copy(step, part);
                        Ok(())
                    })?;
                }
            }
            Origin::Reader(reader, all) => fill(&**reader, buffer, all.start + start, all.end)?,
        }
        Ok(buffer.len())
    }

    /// Calls `read` with `size` bytes at `offset`, or as many as there are. They are not copied if they are in memory.
    #[inline]
    pub(crate) fn with<T>(&self, offset: u64, size: u64, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let Range { start, end } = self.clamp(offset, size);
        match &self.0 {
            Origin::Memory(bytes) => bytes.guarded(start as usize..end as usize, read),
            Origin::Reader(..) => read(&self.get(offset, size)?),
        }
    }

    /// A copy of `size` bytes at `offset`, or of as many as there are.
    pub fn get(&self, offset: u64, size: u64) -> Result<Vec<u8>> {
        let Range { start, end } = self.clamp(offset, size);
        // It grows with what really comes, since a reader's size is only its word.
        let mut buffer = Vec::new();
        while (buffer.len() as u64) < end - start {
            let filled = buffer.len();
            resize(&mut buffer, (end - start).min(filled as u64 + filled.max(1 << 24) as u64))?;
            self.read_at(&mut buffer[filled..], start + filled as u64)?;
        }
        Ok(buffer)
    }

    /// All of it, shared if it is in memory already.
    pub(crate) fn load(&self) -> Result<Bytes> {
        match self.in_memory() {
            Some(bytes) => Ok(bytes.clone()),
            None => Ok(Bytes::aligned(self.get(0, u64::MAX)?)?),
        }
    }

    /// All of it, from the start, a piece at a time.
    pub fn stream(&self) -> impl BufRead + Send + Sync + use<> {
        let capacity = self.size().min(64 << 10) as usize;
        BufReader::with_capacity(capacity, InOrder { source: self.clone(), position: 0 })
    }

    /// Whether it is a mapping, and so is read from disk as it is used.
    pub fn is_mapped(&self) -> bool {
        self.mapping().is_some()
    }

    /// If it is part of a pack that is still being downloaded: that, and where it lies in it.
    #[inline]
    pub(crate) fn in_partial(&self) -> Option<(&Partial, Range<u64>)> {
        let (bytes, mapping) = (self.in_memory()?, self.mapping()?);
        Some((mapping.partial.as_ref()?, mapping.range_of(bytes)))
    }

    /// Whether it can be read without waiting for a download.
    pub fn is_downloaded(&self) -> bool {
        self.in_partial().is_none_or(|(partial, range)| partial.table.missing(&range).next().is_none())
    }

    /// Asks for it to be downloaded if it is not here, or else for the system to start reading it from disk.
    pub fn prefetch(&self) {
        match (self.in_partial().filter(|_| !self.is_downloaded()), self.mapping().zip(self.in_memory())) {
            (Some((partial, range)), _) => partial.table.request(&range, Urgency::Prefetch),
            (None, Some((mapping, bytes))) => mapping.prefetch(bytes),
            (None, None) => {}
        }
    }

    /// Lets its pages stop counting as this process's memory, until they are next read.
    pub(crate) fn release(&self) {
        self.mapping().zip(self.in_memory()).inspect(|(mapping, bytes)| mapping.release(bytes));
    }

    /// Reads all of the file that it is in from disk, unless that has holes. It is quicker than `prefetch`, but may wait.
    pub fn prefetch_whole_file(&self) {
        self.mapping().filter(|_| self.is_downloaded()).inspect(|mapping| mapping.prefetch_whole());
    }

    /// Waits until all of it is in memory, or until `is_cancelled` says so.
    pub fn touch(&self, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        if let Some((partial, range)) = self.in_partial() {
            partial.wait_for(&range, Urgency::Prefetch, is_cancelled)?;
        }
        if is_cancelled() {
            return Ok(());
        }
        self.with(0, u64::MAX, |bytes| {
            bytes.iter().step_by(4096).chain(bytes.last()).for_each(|byte| _ = std::hint::black_box(*byte));
            Ok(())
        })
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
