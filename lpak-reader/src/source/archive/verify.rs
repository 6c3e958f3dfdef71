//! Checks all of an archive.

use lpak_format::{Entry, FormatError, Header, Index, Kind};

use super::layout::Layout;
use super::opened::Archive;
use crate::codec::Codec;
use crate::error::error;
use crate::{Error, Result};

impl Archive {
    /// Checks the structure and every checksum. Gives one error for each thing that is wrong.
    pub fn verify(&self) -> Vec<Error> {
        let mut problems = Vec::new();
        // After a damaged index, entries may all claim the same huge blob, so their bytes are not read.
        match self.checked_index() {
            Ok(index) => {
                self.verify_files(index, &mut problems);
                problems.extend(self.check_the_rest().err());
            }
            Err(problem) => problems.push(problem.into()),
        }
        problems.into_iter().map(|problem| self.blame(problem)).collect()
    }

    fn checked_index(&self) -> Result<Index<'_>, FormatError> {
        let index = *self.index();
        match &self.layout {
            Layout::Version2(header) => lpak_format::check_index(header, &index)?,
            Layout::Version1 => {}
            _ => return Ok(index),
        }
        lpak_format::check_overlaps(&index).map(|()| index)
    }

    /// What no checksum covers.
    fn check_the_rest(&self) -> Result<()> {
        match &self.layout {
            Layout::Version2(header) => {
                #[cfg(feature = "signatures")]
                self.check_signature(header)?;
                self.base_digests()?;
                self.check_padding(header)
            }
            #[cfg(feature = "zip")]
            Layout::Zip { .. } => crate::source::zip::check_local_names(&self.bytes),
            _ => Ok(()),
        }
    }

    fn verify_files(&self, index: Index<'_>, problems: &mut Vec<Error>) {
        let blob_of = |entry: &&Entry| {
            (
                entry.offset.get(),
                entry.stored_size.get(),
                entry.size.get(),
                entry.crc.get(),
                entry.codec,
                entry.reserved,
            )
        };
        let mut files: Vec<&Entry> = index.entries.iter().filter(|entry| entry.kind() == Ok(Kind::File)).collect();
        files.sort_by_key(blob_of);
        for sharers in files.chunk_by(|a, b| blob_of(a) == blob_of(b)) {
            let Err(problem) = self.verify_file(sharers[0]) else { continue };
            for entry in sharers {
                let name = String::from_utf8_lossy(index.name(entry).unwrap_or_default());
                problems.push(error(problem.kind(), &problem).within(name));
            }
        }
    }

    fn verify_file(&self, entry: &Entry) -> Result<()> {
        #[cfg(feature = "zstd")]
        if self.depth().is_none() && entry.base_number().is_some() {
            return self.verify_without_base(entry);
        }
        let blob = self.blob(entry)?;
        if blob.codec == Codec::Stored {
            return self.check_stored(&blob);
        }
        let (mut decoder, mut offset, mut crc) = (blob.decoder(), 0, crc32fast::Hasher::new());
        while let bytes @ [_, ..] = decoder.bytes_at(offset)? {
            crc.update(bytes);
            offset += bytes.len() as u64;
        }
        if crc.finalize() == blob.crc { Ok(()) } else { Err(blob.blame(FormatError::Damaged("its checksum is wrong"))) }
    }

    #[cfg(feature = "zstd")]
    fn verify_without_base(&self, entry: &Entry) -> Result<()> {
        if entry.codec == lpak_format::COPY {
            return self.reference_of(entry).map(drop);
        }
        let blob = self.bytes.part(entry.offset.get(), entry.stored_size.get());
        crate::codec::check_frames(&blob, &lpak_format::Frames::of(entry)?)
    }

    /// With no trusted key, this shows only that the pack is as its own key signed it.
    #[cfg(feature = "signatures")]
    fn check_signature(&self, header: &Header) -> Result<()> {
        let checked = match self.vouched {
            Some(_) => Some(self.bytes.clone()),
            None => super::signed::Signed::open(&self.bytes)?.map(|signed| signed.bytes),
        };
        let mut blocks = (0..header.contents_size()).step_by(lpak_format::signature::BLOCK as usize);
        checked.map_or(Ok(()), |bytes| blocks.try_for_each(|offset| bytes.get(offset, 1).map(drop)))
    }

    fn check_padding(&self, header: &Header) -> Result<()> {
        const STEP: u64 = 1 << 16;
        for (start, size) in lpak_format::padding_spans(header, self.index(), self.bytes.size())? {
            for offset in (start..start + size).step_by(STEP as usize) {
                if self.bytes.get(offset, STEP.min(start + size - offset))?.iter().any(|byte| *byte != 0) {
                    return Err(FormatError::Damaged("padding is not zero").into());
                }
            }
        }
        Ok(())
    }
}
