//! Gives each file's bytes a place in the pack: compressed or aligned, and shared with an identical earlier file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use lpak_format::{COPY, DELTA_FRAMES, Entry, FILTERED_FRAMES, blob_alignment, v1};

use crate::compression::Compression;
use crate::item::{Coding, Item};
use crate::read_ahead::{Digest, Piece};

const COMPARE_SIZE: u64 = 1 << 16;

/// How blobs are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Version1,
    Stored,
    Compressed(Compression),
}

/// Equal bytes share a blob only within one of these.
#[derive(PartialEq, Eq, Hash)]
enum Sharing {
    Any,
    Unfiltered,
    Stored,
    References,
}

impl Sharing {
    fn of(item: &Item) -> Sharing {
        match item.coding {
            Coding::Any | Coding::Delta(_) => Sharing::Any,
            Coding::Unfiltered => Sharing::Unfiltered,
            Coding::Stored => Sharing::Stored,
            Coding::Copy { .. } => Sharing::References,
        }
    }
}

#[derive(Clone, Copy)]
struct Placed {
    /// A pack has at most 2^24 entries, and a `usize` would cost 16 MB more for a million files.
    item: u32,
    offset: u64,
    /// Its size in the pack, if it is compressed.
    compressed_size: Option<u64>,
    is_filtered: bool,
}

pub(crate) struct Blobs<'a> {
    items: &'a [Item],
    /// `None` in a dry run.
    out: Option<BufWriter<&'a File>>,
    style: Style,
    /// The end of what has been placed, padding included.
    pub(crate) end: u64,
    pub(crate) shared_bytes: u64,
    pub(crate) saved_by_compression: u64,
    /// `end` before the current item.
    before: u64,
    /// Where each of the current item's frames starts, but the first.
    seek_table: Vec<u8>,
    /// The first file with each size and digest.
    placed: HashMap<(u64, Digest, Sharing), Placed>,
}

impl<'a> Blobs<'a> {
    pub(crate) fn new(items: &'a [Item], out: Option<&'a File>, start: u64, style: Style) -> io::Result<Blobs<'a>> {
        let mut blobs = Blobs {
            items,
            out: out.map(|file| BufWriter::with_capacity(1 << 18, file)),
            style,
            end: 0,
            shared_bytes: 0,
            saved_by_compression: 0,
            before: 0,
            seek_table: Vec::new(),
            placed: HashMap::with_capacity(if style == Style::Version1 { 0 } else { items.len() }),
        };
        blobs.go_to(start)?;
        Ok(blobs)
    }

    /// Takes the next piece. After an item's last, returns its entry, without the name.
    pub(crate) fn push(&mut self, piece: &Piece<'_>) -> io::Result<Option<Entry>> {
        if piece.is_first {
            self.before = self.end;
            self.seek_table.clear();
        }
        let Some(digest) = piece.digest else { return self.add(piece).map(|()| None) };
        let item = &self.items[piece.item];
        let placed = self.close(piece, digest)?;
        let entry = Entry::file(placed.offset, item.size, digest.checksum, item.executable);
        // A twin's blob is in the coding of the first.
        let first = &self.items[placed.item as usize];
        let entry = match (placed.compressed_size, self.style) {
            (Some(size), Style::Compressed(level)) => entry.in_frames(size, level.frame_size_log(first)),
            _ => entry,
        };
        Ok(Some(match first.coding {
            Coding::Delta(ref old) if placed.compressed_size.is_some() => {
                entry.referring(DELTA_FRAMES, old.base_number)
            }
            Coding::Copy { size, crc, base_number } => {
                Entry { size: size.into(), crc: crc.into(), ..entry }.referring(COPY, base_number)
            }
            _ if placed.is_filtered => Entry { codec: FILTERED_FRAMES, ..entry },
            _ => entry,
        }))
    }

    fn alignment(&self, item: usize) -> u64 {
        if self.style == Style::Version1 { v1::ALIGNMENT } else { blob_alignment(self.items[item].size) }
    }

    fn add(&mut self, piece: &Piece<'_>) -> io::Result<()> {
        match (piece.frame, piece.is_first) {
            (Some(_), false) => self.seek_table.extend((self.end - self.before).to_le_bytes()),
            (None, true) => self.pad(self.alignment(piece.item))?,
            _ => {}
        }
        self.append(piece.frame.unwrap_or(piece.bytes))
    }

    /// Takes an item's last piece. Only now can it be known to be a twin, or not worth compressing, and what was
    /// written of it is then taken back.
    fn close(&mut self, last: &Piece<'_>, digest: Digest) -> io::Result<Placed> {
        let item = &self.items[last.item];
        if item.size == 0 {
            let offset = if self.style == Style::Version1 { self.end } else { 0 };
            return Ok(Placed { item: last.item as u32, offset, compressed_size: None, is_filtered: false });
        }
        let key = (item.size, digest, Sharing::of(item));
        let own_bytes = || if last.is_first { Ok(Box::new(last.bytes) as Box<dyn Read>) } else { item.open() };
        if let Some(twin) = self.placed.get(&key).copied()
            && self.holds(twin, &mut own_bytes()?)?
        {
            self.go_to(self.before)?;
            self.shared_bytes += item.size;
            return Ok(twin);
        }
        let placed = match (last.frame, self.style) {
            (Some(frame), Style::Compressed(level)) if level.is_worthwhile(item.size, self.size_with(last, frame)) => {
                self.close_frames(last)?
            }
            (Some(_), _) if !last.is_first => self.store_again(last.item, digest)?,
            _ => {
                self.add(&Piece { frame: None, ..*last })?;
                self.close_stored(last.item)?
            }
        };
        if self.style != Style::Version1 {
            self.placed.entry(key).or_insert(placed);
        }
        Ok(placed)
    }

    /// The size of the current blob if it ends in this frame.
    fn size_with(&self, last: &Piece<'_>, frame: &[u8]) -> u64 {
        let table_size = self.seek_table.len() + if last.is_first { 0 } else { size_of::<u64>() };
        self.end - self.before + (frame.len() + table_size) as u64
    }

    fn close_frames(&mut self, last: &Piece<'_>) -> io::Result<Placed> {
        self.add(last)?;
        let table = std::mem::take(&mut self.seek_table);
        self.append(&table)?;
        let size = self.end - self.before;
        self.saved_by_compression += self.items[last.item].size - size;
        Ok(Placed {
            item: last.item as u32,
            offset: self.before,
            compressed_size: Some(size),
            is_filtered: last.is_filtered,
        })
    }

    fn close_stored(&mut self, item: usize) -> io::Result<Placed> {
        let offset = self.end - self.items[item].size;
        self.pad(self.alignment(item))?;
        Ok(Placed { item: item as u32, offset, compressed_size: None, is_filtered: false })
    }

    /// Reads the item once more, and writes it in place of its frames.
    fn store_again(&mut self, position: usize, digest: Digest) -> io::Result<Placed> {
        let item = &self.items[position];
        self.go_to(self.before)?;
        self.pad(self.alignment(position))?;
        let (mut input, start) = (BufReader::with_capacity(1 << 18, item.open()?.take(item.size)), self.end);
        let mut crc = crc32fast::Hasher::new();
        while let bytes @ [_, ..] = input.fill_buf()? {
            crc.update(bytes);
            self.append(bytes)?;
            let count = bytes.len();
            input.consume(count);
        }
        if self.end - start != item.size || crc.finalize() != digest.checksum {
            return Err(io::Error::other(format!("{} changed while it was being packed", item.origin().display())));
        }
        self.close_stored(position)
    }

    /// Whether the blob placed for an earlier item holds exactly the bytes of `other`.
    fn holds(&mut self, placed: Placed, other: &mut dyn Read) -> io::Result<bool> {
        let item = &self.items[placed.item as usize];
        let Some(out) = self.out.as_mut().filter(|_| placed.compressed_size.is_none()) else {
            return same_bytes(&mut item.open()?, other, item.size);
        };
        out.seek(SeekFrom::Start(placed.offset))?;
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
