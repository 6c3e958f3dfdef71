//! A packed file that the program has open. Its bytes are read from the mapping, or decoded as they are asked for.

use std::ffi::c_int;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lpak_format::LARGE_BLOB;
use lpak_reader::unstable::archive::ByteSource;
use lpak_reader::unstable::tree::{Hit, Location};
use lpak_reader::unstable::view::{FileStatus, Place};
use lpak_reader::{Bytes, File};
use once_cell::race::OnceBox;

use super::copy;
use crate::base::errno::{Errno, Result, contained, of_io, of_reader};
use crate::base::{kernel, machine};

/// Leaves the top bits of an offset free for a descriptor's state.
pub const MAX_OFFSET: u64 = (1 << 61) - 1;

#[derive(Clone)]
pub struct PackedFile {
    contents: Contents,
    pub status: FileStatus,
    pub path: Box<[u8]>,
}

#[derive(Clone)]
enum Contents {
    /// `owns_pages`: it starts a page of a mapped pack, and zeros fill its last page.
    Stored {
        bytes: Bytes,
        owns_pages: bool,
    },
    Encoded(Arc<Encoded>),
}

struct Encoded {
    file: File,
    crc: u32,
    /// For a stored file of a signed, mapped pack: its blob, and then the same once it has all been checked.
    in_place: Option<(ByteSource, OnceBox<Bytes>)>,
    /// A zip's entry can be decoded only from its start, so each jump back costs as much as its offset.
    is_sequential: bool,
    last_end: AtomicU64,
    decoded_again: AtomicU64,
    /// All of it, once jumping back has cost more than that does.
    whole: OnceBox<Vec<u8>>,
}

impl Encoded {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<()> {
        let size = self.file.len();
        let jumps_back = self.is_sequential && self.last_end.swap(offset + out.len() as u64, Relaxed) > offset;
        if jumps_back && self.decoded_again.fetch_add(offset, Relaxed) > size && self.whole.get().is_none() {
            let mut whole = Vec::new();
            // Without the memory it is only slow.
            if BufReader::new(InOrder { file: &self.file, offset: 0 }).read_to_end(&mut whole).is_ok() {
                self.whole.get_or_init(|| Box::new(whole));
            }
        }
        match self.whole.get().and_then(|whole| whole.get(offset as usize..)?.get(..out.len())) {
            Some(bytes) => out.copy_from_slice(bytes),
            None => _ = self.file.read_at(out, offset)?,
        }
        Ok(())
    }
}

struct InOrder<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for InOrder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(out, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl PackedFile {
    #[inline]
    pub fn open(place: &Place<'_>, hit: &Hit<'_>) -> Result<PackedFile> {
        let contents = match place.view.sources().stored(hit).map_err(of_reader)? {
            Some(bytes) => {
                let owns_pages = hit.node.size >= LARGE_BLOB
                    && bytes.as_ptr().addr().is_multiple_of(machine::page_size())
                    && hit.layer.archive().is_some_and(|archive| archive.is_mapped_pack());
                Contents::Stored { bytes, owns_pages }
            }
            None => Contents::Encoded(Arc::new(PackedFile::encoded(place, hit)?)),
        };
        Ok(PackedFile { contents, status: place.file_status(hit), path: kernel::as_bytes(place.path).into() })
    }

    fn encoded(place: &Place<'_>, hit: &Hit<'_>) -> Result<Encoded> {
        let (Some(archive), Location::Entry(position)) = (hit.layer.archive(), &hit.node.location) else {
            return Err(Errno::IO);
        };
        Ok(Encoded {
            file: place.view.sources().open(hit).map_err(of_reader)?,
            crc: archive.index().entry(*position).map_err(|cause| of_reader(cause.into()))?.crc.get(),
            in_place: archive
                .unchecked_blob(&hit.node)
                .filter(|_| archive.is_mapped_pack())
                .map(|blob| (blob, OnceBox::new())),
            is_sequential: archive.header().is_none(),
            last_end: AtomicU64::new(0),
            decoded_again: AtomicU64::new(0),
            whole: OnceBox::new(),
        })
    }

    /// Whether one copy would do for both.
    pub fn is_same(&self, other: &PackedFile) -> bool {
        let have_same_bytes = match (&self.contents, &other.contents) {
            (Contents::Stored { bytes: a, .. }, Contents::Stored { bytes: b, .. }) => a.as_ptr() == b.as_ptr(),
            (Contents::Encoded(a), Contents::Encoded(b)) => a.crc == b.crc,
            _ => false,
        };
        have_same_bytes && self.status == other.status && self.path == other.path
    }

    /// Its bytes, if they have pages of a private mapping to themselves.
    pub fn own_pages(&self) -> Option<&[u8]> {
        match &self.contents {
            Contents::Stored { bytes, owns_pages: true } => Some(bytes),
            Contents::Stored { .. } => None,
            Contents::Encoded(encoded) => {
                let (blob, checked) = encoded.in_place.as_ref()?;
                let bytes =
                    contained(|| checked.get_or_try_init(|| blob.load().map(Box::new)).map_err(of_reader)).ok()?;
                bytes.as_ptr().addr().is_multiple_of(machine::page_size()).then_some(bytes)
            }
        }
    }

    /// How many of `wanted` bytes there are from `offset`.
    #[inline]
    pub fn available(&self, offset: u64, wanted: usize) -> usize {
        self.status.size.saturating_sub(offset).min(wanted as u64) as usize
    }

    /// # Safety
    /// `out` has room for `count` bytes, and that many are [`available`](PackedFile::available).
    #[inline]
    pub unsafe fn read(&self, out: *mut u8, count: usize, offset: u64) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise. The bytes are only written.
        let out = unsafe { std::slice::from_raw_parts_mut(out, count) };
        match &self.contents {
            Contents::Stored { bytes, .. } => out.copy_from_slice(&bytes[offset as usize..][..count]),
            Contents::Encoded(encoded) => contained(|| encoded.read_at(out, offset).map_err(of_io))?,
        }
        Ok(())
    }

    /// All of it, from the start.
    pub fn contents(&self) -> Box<dyn BufRead + '_> {
        match &self.contents {
            Contents::Stored { bytes, .. } => Box::new(&bytes[..]),
            Contents::Encoded(encoded) => {
                let capacity = self.available(0, 1 << 20);
                Box::new(BufReader::with_capacity(capacity, InOrder { file: &encoded.file, offset: 0 }))
            }
        }
    }

    pub fn copy(&self) -> Result<OwnedFd> {
        copy::new(self.status, &self.path, &mut self.contents())
    }

    /// Where `lseek` goes from `current`.
    pub fn seek(&self, current: u64, offset: i64, whence: c_int) -> Result<u64> {
        let size = self.status.size;
        let target = match whence {
            libc::SEEK_SET => u64::try_from(offset).ok(),
            libc::SEEK_CUR => current.checked_add_signed(offset),
            libc::SEEK_END => size.checked_add_signed(offset),
            libc::SEEK_DATA | libc::SEEK_HOLE if offset as u64 >= size => return Err(Errno::NXIO),
            libc::SEEK_DATA => Some(offset as u64),
            libc::SEEK_HOLE => Some(size),
            _ => None,
        };
        target.filter(|target| *target <= MAX_OFFSET).ok_or(Errno::INVAL)
    }
}
