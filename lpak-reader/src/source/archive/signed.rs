//! Checks a pack's signature, before anything else of it is believed.

use lpak_format::signature::{Digest, KEY_SIZE, SignatureSection, digest_of, signed_message};
use lpak_format::{HEADER_SIZE, Header};

use super::blocks::{Blocks, altered};
use crate::byte_source::ByteSource;
use crate::error::error;
use crate::key::PublicKey;
use crate::{Error, ErrorKind, Result};

/// A pack whose signature holds for the key that it names.
pub(super) struct Signed {
    pub(super) key: PublicKey,
    pub(super) header: Header,
    /// Of all but its header and its signature.
    pub(super) digest: Digest,
    /// Checked as they are read.
    pub(super) bytes: ByteSource,
}

fn as_altered(cause: impl Into<Error>) -> Error {
    let cause = cause.into();
    if cause.kind() == ErrorKind::Damaged { cause.within("it is altered or damaged") } else { cause }
}

impl Signed {
    /// `None` for anything that is not a signed pack.
    pub(super) fn open(bytes: &ByteSource) -> Result<Option<Signed>> {
        let start = bytes.get(0, HEADER_SIZE as u64)?;
        if lpak_format::version_of(&start).is_none_or(|version| version == 1) {
            return Ok(None);
        }
        let header = Header::parse(&start).map_err(as_altered)?;
        let Some(SignatureSection { hashes, top, seal }) = SignatureSection::of(&header).map_err(as_altered)? else {
            return Ok(None);
        };
        if bytes.size() < seal.end {
            return Err(altered("it is cut short"));
        }
        let part = |range: &std::ops::Range<u64>| bytes.part(range.start, range.end - range.start);
        let (top, seal) = (part(&top).load()?, part(&seal).load()?);
        let digest = digest_of(&top);
        let key = key_that_signed(&seal, &header, &digest).ok_or_else(|| altered("its signature does not match"))?;

        let covered = 0..hashes.end - hashes.start;
        let mut digests = Blocks { bytes: part(&hashes), covered, digests: ByteSource::Memory(top) }.into_source();
        if digests.unchecked().is_none() {
            digests = ByteSource::Memory(digests.load()?);
        }
        let blocks = Blocks { bytes: bytes.clone(), covered: HEADER_SIZE as u64..hashes.start, digests };
        Ok(Some(Signed { key, header, digest, bytes: blocks.into_source() }))
    }

    pub(super) fn require(bytes: &ByteSource, keys: &[PublicKey]) -> Result<Signed> {
        let why = match Signed::open(bytes)? {
            Some(signed) if keys.contains(&signed.key) => return Ok(signed),
            Some(signed) => format!("it is signed by another key, {}, which is not trusted", signed.key.text()),
            None => "it is unsigned, and a key is trusted (sign it, or mount it as untrusted if it is a mod)".into(),
        };
        Err(error(ErrorKind::NotTrusted, why))
    }
}

fn key_that_signed(seal: &[u8], header: &Header, digest: &Digest) -> Option<PublicKey> {
    let (key, lines) = str::from_utf8(seal).ok()?.split_at_checked(KEY_SIZE)?;
    let (message, key) = (signed_message(header, digest, key), PublicKey::parse(key).ok()?);
    key.check(&message, &format!("\n{lines}")).is_ok().then_some(key)
}
