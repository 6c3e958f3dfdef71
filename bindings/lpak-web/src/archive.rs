//! One archive on a host, and how its bytes come to be believed.

use lpak_archive::PublicKey;
use lpak_format::signature::SignatureSection;
use lpak_format::{FormatError, HEADER_SIZE, Header, id_text, version_of};
use lpak_reader::{Mount, ReadAt};
use lpak_remote::unstable::Described;
use serde::Serialize;

use crate::failure::{Failure, Kind, Result};
use crate::host::{self, Downloaded};

/// Of an index, or of an archive that is downloaded whole.
const MAX_IN_MEMORY: u64 = 1 << 30;
const MAX_PACK_SIZE: u64 = 1 << 44;

pub(crate) struct Archive {
    /// Its URL, or its name in the manifest.
    pub(crate) label: String,
    pub(crate) bytes: Downloaded,
    /// Set if it is read by ranges. Otherwise only the manifest's hash vouches for it, so all of it is needed.
    pub(crate) header: Option<Header>,
}

/// What the script must know to download and keep an archive's bytes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shape {
    size: u64,
    /// Its size, if it has no signature that is read by itself.
    signature_offset: u64,
    /// Differs for another archive at the same URL.
    version: String,
}

impl Archive {
    /// `start` is its first bytes.
    pub(crate) fn lone(number: usize, label: &str, start: &[u8]) -> Result<Archive> {
        if version_of(start).is_none_or(|version| version == 1) {
            let message = "it is not a version 2 .lpak (any other archive is read only from a published folder)";
            return Err(Failure::new(Kind::Unsupported, message));
        }
        let header = Header::parse(start)?;
        if header.pack_size.get() > MAX_PACK_SIZE {
            return Err(FormatError::TooLarge("16 TiB in one pack").into());
        }
        let bytes = Downloaded { number, size: header.pack_size.get() };
        Ok(Archive { label: label.into(), bytes, header: Some(header) })
    }

    pub(crate) fn published(number: usize, line: &Described, start: &[u8]) -> Result<Archive> {
        let header = line.id().map(|_| Header::parse(start)).transpose()?;
        if header.is_some_and(|own| line.id() != Some(&id_text(own.id)) || own.pack_size != line.size()) {
            return Err(Failure::new(
                Kind::Changed,
                "it is not the pack that the manifest names; open the folder again",
            ));
        }
        Ok(Archive { label: line.name().into(), bytes: Downloaded { number, size: line.size() }, header })
    }

    pub(crate) fn shape(&self, line: Option<&Described>) -> Shape {
        let version = match (line, self.header) {
            (Some(line), _) => line.sha256().into(),
            (None, Some(header)) => format!("{}-{:08x}", id_text(header.id), header.header_crc.get()),
            (None, None) => String::new(),
        };
        let size = self.bytes.size;
        Shape { size, signature_offset: self.header.map_or(size, |header| header.contents_size().min(size)), version }
    }

    /// Asks at once for what mounting will read, and says whether it is all here.
    pub(crate) fn want_to_mount(&self, keys: &[PublicKey]) -> Result<bool> {
        let start = 0..self.header.map_or(self.bytes.size, |header| header.blobs_offset.get());
        let section = match &self.header {
            Some(header) if !keys.is_empty() => SignatureSection::of(header)?,
            _ => None,
        };
        let signature = section.map_or(0..0, |section| section.hashes.start..section.seal.end);
        if start.end + (signature.end - signature.start) > MAX_IN_MEMORY {
            return Err(FormatError::TooLarge("1 GiB for an index, or for an archive that is downloaded whole").into());
        }
        let (has_start, has_signature) = (self.bytes.want(start), self.bytes.want(signature));
        Ok(has_start && has_signature)
    }

    pub(crate) fn to_mount(&self, line: Option<&Described>, keys: &[PublicKey]) -> Result<Mount> {
        let Some(header) = &self.header else {
            let mut all = host::zeroed(self.bytes.size as usize)?;
            self.bytes.read_at(&mut all, 0)?;
            if !line.is_some_and(|line| line.matches(&all)) {
                return Err(Failure::new(Kind::Damaged, "it does not have the hash that the manifest gives"));
            }
            return Ok(Mount::bytes(&self.label, all));
        };
        let mut start = [0; HEADER_SIZE];
        self.bytes.read_at(&mut start, 0)?;
        if start != header.bytes() {
            return Err(Failure::new(Kind::Damaged, "its header is not the one that it had a moment ago"));
        }
        Ok(Mount::reader(&self.label, self.bytes).signed_by(keys))
    }
}
