//! Gives each file's bytes a place in the pack: aligned, and shared with an identical earlier file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use lpak_format::{blob_alignment, v1};

use crate::item::Item;
use crate::read_ahead::{Digest, Piece};

const COMPARE_SIZE: u64 = 1 << 16;

pub(crate) struct Blobs<'a> {
    items: &'a [Item],
    /// `None` in a dry run.
    out: Option<BufWriter<&'a File>>,
    is_version_1: bool,
    /// The end of what has been placed, padding included.
    pub(crate) end: u64,
    pub(crate) shared_bytes: u64,
    /// `end` before the current item, and where that item starts.
    current: (u64, u64),
    /// Item and offset of the first file with each size and digest.
    placed: HashMap<(u64, u32, u64), (usize, u64)>,
}

impl<'a> Blobs<'a> {
    pub(crate) fn new(
        items: &'a [Item],
        out: Option<&'a File>,
        start: u64,
        is_version_1: bool,
    ) -> io::Result<Blobs<'a>> {
        let out = out.map(|file| BufWriter::with_capacity(1 << 18, file));
        let placed = HashMap::with_capacity(if is_version_1 { 0 } else { items.len() });
        let mut blobs = Blobs { items, out, is_version_1, end: 0, shared_bytes: 0, current: (0, 0), placed };
        blobs.go_to(start)?;
        Ok(blobs)
    }

    /// Takes the next piece. After an item's last, returns the offset of its blob.
    pub(crate) fn push(&mut self, piece: &Piece<'_>) -> io::Result<Option<u64>> {
        let size = self.items[piece.item].size;
        if size == 0 {
            return Ok(Some(if self.is_version_1 { self.end } else { 0 }));
        }
        let alignment = if self.is_version_1 { v1::ALIGNMENT } else { blob_alignment(size) };
        let twin = piece.digest.and_then(|digest| self.placed.get(&key(size, digest)).copied());
        if piece.is_first {
            if let Some(twin) = twin
                && self.holds(twin, &mut { piece.bytes })?
            {
                self.shared_bytes += size;
                return Ok(Some(twin.1));
            }
            self.current = (self.end, self.end.next_multiple_of(alignment));
            self.pad(alignment)?;
        }
        self.append(piece.bytes)?;
        let Some(digest) = piece.digest else { return Ok(None) };
        let (before, offset) = self.current;
        // A file of several pieces is known to be a twin only once it is written, so it is taken back.
        if let Some(twin) = twin.filter(|_| !piece.is_first)
            && self.holds(twin, &mut self.items[piece.item].open()?)?
        {
            self.go_to(before)?;
            self.shared_bytes += size;
            return Ok(Some(twin.1));
        }
        self.pad(alignment)?;
        if !self.is_version_1 {
            self.placed.entry(key(size, digest)).or_insert((piece.item, offset));
        }
        Ok(Some(offset))
    }

    /// Whether the blob placed for an earlier item holds exactly the bytes of `other`.
    fn holds(&mut self, (item, offset): (usize, u64), other: &mut dyn Read) -> io::Result<bool> {
        let item = &self.items[item];
        let Some(out) = &mut self.out else { return same_bytes(&mut item.open()?, other, item.size) };
        out.seek(SeekFrom::Start(offset))?;
        let same = same_bytes(out.get_mut(), other, item.size)?;
        self.go_to(self.end).map(|()| same)
    }

    fn go_to(&mut self, offset: u64) -> io::Result<()> {
        self.end = offset;
        self.out.as_mut().map_or(Ok(()), |out| out.seek(SeekFrom::Start(offset)).map(drop))
    }

    fn pad(&mut self, alignment: u64) -> io::Result<()> {
        self.append(&[0; 4096][..(self.end.next_multiple_of(alignment) - self.end) as usize])
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.end += bytes.len() as u64;
        self.out.as_mut().map_or(Ok(()), |out| out.write_all(bytes))
    }

    /// Flushes, and cuts off anything that was taken back.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
        let Some(out) = &mut self.out else { return Ok(()) };
        out.flush()?;
        out.get_ref().set_len(self.end)
    }
}

fn key(size: u64, digest: Digest) -> (u64, u32, u64) {
    (size, digest.checksum, digest.fingerprint)
}

/// Whether the next `size` bytes of two streams are the same.
pub fn same_bytes(a: &mut dyn Read, b: &mut dyn Read, mut size: u64) -> io::Result<bool> {
    let mut buffer = vec![0; 2 * size.min(COMPARE_SIZE) as usize];
    while size > 0 {
        let step = size.min(COMPARE_SIZE) as usize;
        let (from_a, from_b) = buffer[..2 * step].split_at_mut(step);
        a.read_exact(from_a)?;
        b.read_exact(from_b)?;
        if from_a != from_b {
            return Ok(false);
        }
        size -= step as u64;
    }
    Ok(true)
}
