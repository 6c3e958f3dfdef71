//! Reading a file of an archive.

use std::io::BufRead;
use std::sync::atomic::Ordering::Relaxed;

use lpak_format::{COPY, Entry, FormatError, STORED, ZSTD_FRAMES, v1};

use super::layout::Layout;
use super::opened::Archive;
use crate::byte_source::ByteSource;
use crate::codec::{Blob, Codec};
use crate::decoded::Origin;
use crate::error::error;
use crate::source::node::{Location, Node};
use crate::{Bytes, ErrorKind, File, Result};

/// A signed file up to this size is checked when it is opened, and a larger one as it is read.
const CHECKED_AT_ONCE: u64 = 256 << 10;

enum Contents {
    InPlace(Bytes),
    /// With the position of its entry.
    Encoded(Blob, u32),
}

impl Archive {
    /// The entry with the offset of its blob, and its codec.
    #[inline]
    fn locate(&self, entry: &Entry) -> Result<(Entry, Codec)> {
        match self.layout {
            #[cfg(feature = "zip")]
            Layout::Zip { .. } => {
                let codec = crate::source::zip::codec_of(entry)?;
                Ok((Entry { offset: crate::source::zip::data_offset(&self.bytes, entry)?.into(), ..*entry }, codec))
            }
            _ if entry.codec == STORED => Ok((*entry, Codec::Stored)),
            #[cfg(feature = "zstd")]
            _ if entry.codec == ZSTD_FRAMES => Ok((*entry, Codec::ZstdFrames(lpak_format::Frames::of(entry)?))),
            #[cfg(feature = "zstd")]
            _ if entry.codec == lpak_format::DELTA_FRAMES => {
                Ok((*entry, Codec::DeltaFrames(lpak_format::Frames::of(entry)?)))
            }
            #[cfg(not(feature = "zstd"))]
            _ if entry.codec == ZSTD_FRAMES => Err(super::layout::no_zstd()),
            _ => Err(FormatError::Newer("codec", entry.codec.into()).into()),
        }
    }

    /// For a copy, that of its original.
    pub(super) fn blob(&self, entry: &Entry) -> Result<Blob> {
        let is_referring = self.header().is_some() && entry.base_number().is_some();
        if is_referring && entry.codec == COPY {
            return self.original(entry);
        }
        let (entry, codec) = self.locate(entry)?;
        let blob = Blob::of(&self.bytes, &entry, codec)?;
        Ok(if is_referring { Blob { bases: Some(self.bases()?.clone()), ..blob } } else { blob })
    }

    /// A stored file in memory is lent as it is. Its checksum is checked first, once, if that was asked for, or if it
    /// is a copy, whose original may have been damaged and is not signed.
    #[inline]
    fn contents(&self, file: &Node) -> Result<Contents> {
        let Location::Entry(position) = file.location else {
            return Err(error(ErrorKind::IsADirectory, "it is a folder"));
        };
        let entry = self.index().entry(position)?;
        if let Some(bytes) = self.ready(entry) {
            return Ok(Contents::InPlace(bytes));
        }
        let (blob, bit) = (self.blob(entry)?, 1 << (position % 64));
        if let Some(word) = self.checked.as_ref().and_then(|words| words.get(position as usize / 64))
            && blob.codec == Codec::Stored
            && (self.checks_own_files || (entry.codec == COPY && self.vouched.is_none()))
            && word.load(Relaxed) & bit == 0
        {
            self.check_stored(&blob)?;
            word.fetch_or(bit, Relaxed);
        }
        let is_ready = blob.bytes.ready_at(0, blob.size).is_some();
        let is_soon_ready = blob.bytes.unchecked().is_some() && blob.size <= CHECKED_AT_ONCE;
        if blob.codec == Codec::Stored && (is_ready || is_soon_ready) {
            return Ok(Contents::InPlace(blob.bytes.load().map_err(|cause| blob.blame(cause))?));
        }
        Ok(Contents::Encoded(blob, position))
    }

    pub(super) fn check_stored(&self, blob: &Blob) -> Result<()> {
        if matches!(self.layout, Layout::Table(_)) {
            return Ok(());
        }
        let is_version_1 = matches!(self.layout, Layout::Version1);
        let (mut stream, mut crc, mut fnv) = (blob.bytes.stream(), crc32fast::Hasher::new(), v1::FNV_START);
        while let bytes @ [_, ..] = stream.fill_buf()? {
            if is_version_1 {
                fnv = v1::fnv(fnv, bytes)
            } else {
                crc.update(bytes)
            }
            let count = bytes.len();
            stream.consume(count);
        }
        let checksum = if is_version_1 { fnv } else { crc.finalize() };
        if checksum == blob.crc { Ok(()) } else { Err(blob.blame(FormatError::Damaged("its checksum is wrong"))) }
    }

    /// The file's bytes, if they lie in memory as they are.
    #[inline]
    pub(crate) fn stored(&self, file: &Node) -> Result<Option<Bytes>> {
        Ok(match self.contents(file).map_err(|cause| self.blame(cause))? {
            Contents::InPlace(bytes) => Some(bytes),
            Contents::Encoded(..) => None,
        })
    }

    /// The blob of a large stored file that a signature's checks have not yet gone over.
    pub fn unchecked_blob(&self, file: &Node) -> Option<ByteSource> {
        let Ok(Contents::Encoded(blob, _)) = self.contents(file) else { return None };
        Some(blob.bytes).filter(|bytes| blob.codec == Codec::Stored && bytes.unchecked().is_some())
    }

    /// All the archive's bytes, and a file's among them, if those need no checking, decoding or locating first.
    #[inline]
    pub(crate) fn ready_in_all(&self, entry: &Entry) -> Option<(&Bytes, &[u8])> {
        let is_ready = matches!(self.layout, Layout::Version2(_)) && entry.codec == STORED && !self.checks_own_files;
        let all = self.bytes.ready_at(entry.offset.get(), entry.stored_size.get()).filter(|_| is_ready)?;
        Some((all, entry.blob(all).ok()?))
    }

    /// The file's part of [`ready_in_all`](Archive::ready_in_all), to keep.
    #[inline]
    pub(crate) fn ready(&self, entry: &Entry) -> Option<Bytes> {
        self.ready_in_all(entry).map(|(all, own)| self.lender.lend(all, own))
    }

    #[inline]
    pub(crate) fn read(&self, file: &Node) -> Result<Bytes> {
        let read = || match self.contents(file)? {
            Contents::InPlace(bytes) => Ok(bytes),
            Contents::Encoded(blob, _) => blob.whole(),
        };
        read().map_err(|cause| self.blame(cause))
    }

    pub(crate) fn open_file(&self, file: &Node) -> Result<File> {
        let open = || match self.contents(file)? {
            Contents::InPlace(bytes) => Ok(File::over(bytes)),
            Contents::Encoded(blob, position) => {
                let name = self.index().name(self.index().entry(position)?)?.into();
                Ok(File::decoding(blob, Origin { archive: self.path.clone(), name }))
            }
        };
        open().map_err(|cause: crate::Error| self.blame(cause))
    }

    /// The file's blob, if that is in a mapping. It is not checked.
    pub(crate) fn mapped_blob(&self, file: &Node) -> Option<Bytes> {
        let Location::Entry(position) = file.location else { return None };
        let blob = self.blob(self.index().entry(position).ok()?).ok()?;
        blob.bytes.unchecked().filter(|bytes| bytes.is_mapped()).cloned()
    }
}
