//! Reading a file of an archive.

use std::io::BufRead;
use std::sync::atomic::Ordering::Relaxed;

use lpak_format::{Entry, FormatError, STORED, ZSTD_FRAMES, v1};

use super::layout::Layout;
use super::opened::Archive;
use crate::codec::{Blob, Codec};
use crate::decoded::Origin;
use crate::error::error;
use crate::source::node::{Location, Node};
use crate::{Bytes, ErrorKind, File, Result};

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
            #[cfg(not(feature = "zstd"))]
            _ if entry.codec == ZSTD_FRAMES => Err(super::layout::no_zstd()),
            _ => Err(FormatError::Newer("codec", entry.codec.into()).into()),
        }
    }

    pub(super) fn blob(&self, entry: &Entry) -> Result<Blob> {
        let (entry, codec) = self.locate(entry)?;
        Ok(Blob::of(&self.bytes, &entry, codec)?)
    }

    /// As [`locate`](Archive::locate). A stored file's checksum is checked first, once, if that was asked for.
    #[inline]
    fn locate_checked(&self, file: &Node) -> Result<(Entry, Codec)> {
        let Location::Entry(position) = file.location else {
            return Err(error(ErrorKind::IsADirectory, "it is a folder"));
        };
        let (entry, codec) = self.locate(self.index().entry(position)?)?;
        let bit = 1 << (position % 64);
        if let Some(word) = self.checked.as_ref().and_then(|words| words.get(position as usize / 64))
            && codec == Codec::Stored
            && word.load(Relaxed) & bit == 0
        {
            self.check_stored(&Blob::of(&self.bytes, &entry, codec)?)?;
            word.fetch_or(bit, Relaxed);
        }
        Ok((entry, codec))
    }

    pub(super) fn check_stored(&self, blob: &Blob) -> Result<()> {
        if matches!(self.layout, Layout::Pak) {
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
        if checksum == blob.crc { Ok(()) } else { Err(FormatError::Damaged("its checksum is wrong").into()) }
    }

    /// The file's bytes, if they lie in memory as they are.
    #[inline]
    pub(crate) fn stored(&self, file: &Node) -> Result<Option<Bytes>> {
        let stored = || match (self.locate_checked(file)?, self.bytes()) {
            ((entry, Codec::Stored), Some(all)) => Ok(Some(self.lender.lend(all, entry.blob(all)?))),
            _ => Ok(None),
        };
        stored().map_err(|cause: crate::Error| self.blame(cause))
    }

    /// A file's bytes, if they need no checking, decoding or locating first.
    #[inline]
    pub(crate) fn ready(&self, entry: &Entry) -> Option<Bytes> {
        let is_ready = matches!(self.layout, Layout::Version2(_)) && entry.codec == STORED && self.checked.is_none();
        let all = self.bytes().filter(|_| is_ready)?;
        Some(self.lender.lend(all, entry.blob(all).ok()?))
    }

    #[inline]
    pub(crate) fn read(&self, file: &Node) -> Result<Bytes> {
        let read = || match (self.locate_checked(file)?, self.bytes()) {
            ((entry, Codec::Stored), Some(all)) => Ok(self.lender.lend(all, entry.blob(all)?)),
            ((entry, codec), _) => Blob::of(&self.bytes, &entry, codec)?.whole(),
        };
        read().map_err(|cause| self.blame(cause))
    }

    pub(crate) fn open_file(&self, file: &Node) -> Result<File> {
        let open = || match (self.locate_checked(file)?, self.bytes()) {
            ((entry, Codec::Stored), Some(all)) => Ok(File::over(self.lender.lend(all, entry.blob(all)?))),
            ((entry, codec), _) => {
                let origin = Origin { archive: self.path.clone(), name: self.index().name(&entry)?.into() };
                Ok(File::decoding(Blob::of(&self.bytes, &entry, codec)?, origin))
            }
        };
        open().map_err(|cause: crate::Error| self.blame(cause))
    }

    pub(crate) fn prefetch(&self, file: &Node) {
        if let Location::Entry(position) = file.location
            && let Ok(entry) = self.index().entry(position)
            && let Ok(blob) = self.blob(entry)
            && let Some(bytes) = blob.bytes.in_memory()
        {
            bytes.prefetch();
        }
    }
}
