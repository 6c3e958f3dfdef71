//! Checks a pack's signature, before anything else of it is believed.

use std::ops::Range;

use lpak_format::signature::{Digest, KEY_SIZE, SignatureSection, digest_of, signed_message};
use lpak_format::{HEADER_SIZE, Header};

use crate::blocks::{Blocks, Sums, altered};
use crate::byte_source::ByteSource;
use crate::error::error;
use crate::key::PublicKey;
use crate::{Error, ErrorKind, Result};

/// A pack whose signature holds for the key that it names.
pub(crate) struct Signed {
    pub(crate) key: PublicKey,
    pub(crate) header: Header,
    /// Of all but its header and its signature.
    pub(crate) digest: Digest,
    pub(crate) blocks: Blocks,
}

fn as_altered(cause: impl Into<Error>) -> Error {
    let cause = cause.into();
    if cause.kind() == ErrorKind::Damaged { cause.within("it may have been altered") } else { cause }
}

fn part(pack: &ByteSource, range: &Range<u64>) -> ByteSource {
    pack.part(range.start, range.end - range.start)
}

impl Signed {
    /// `None` for anything that is not a signed pack.
    pub(crate) fn open(pack: &ByteSource) -> Result<Option<Signed>> {
        let start = pack.get(0, HEADER_SIZE as u64)?;
        if lpak_format::version_of(&start).is_none_or(|version| version == 1) {
            return Ok(None);
        }
        let header = Header::parse(&start).map_err(as_altered)?;
        let Some(SignatureSection { hashes, top, seal }) = SignatureSection::of(&header).map_err(as_altered)? else {
            return Ok(None);
        };
        if pack.size() < seal.end {
            return Err(altered("it is cut short"));
        }
        let (top, seal) = (part(pack, &top).get(0, u64::MAX)?, part(pack, &seal).get(0, u64::MAX)?);
        let digest = digest_of(&top);
        let key = key_that_signed(&seal, &header, &digest).ok_or_else(|| altered("its signature does not match"))?;

        let all = 0..hashes.end - hashes.start;
        let by_top = Blocks::new(part(pack, &hashes), all.clone(), Sums::Hashes(ByteSource::memory(top)));
        let sums = match pack.in_memory() {
            Some(_) => Sums::HashesInBlocks(Box::new(by_top)),
            None => Sums::Hashes(ByteSource::memory(by_top.get(all)?)),
        };
        let blocks = Blocks::new(pack.clone(), HEADER_SIZE as u64..hashes.start, sums);
        Ok(Some(Signed { key, header, digest, blocks }))
    }

    pub(crate) fn require(pack: &ByteSource, keys: &[PublicKey]) -> Result<Signed> {
        let why = match Signed::open(pack)? {
            Some(signed) if keys.contains(&signed.key) => return Ok(signed),
            Some(signed) => format!("it is signed by another key, {}, which is not trusted", signed.key.text()),
            None => "it is unsigned, and a key is trusted (sign it, or mount it as untrusted if it is a mod)".into(),
        };
        Err(error(ErrorKind::NotTrusted, why))
    }
}

/// The blocks of a signed pack by its hashes, whoever signed it. That finds accidents in one that has no checksums.
pub(crate) fn blocks_by_own_hashes(pack: &ByteSource, header: &Header) -> Option<Blocks> {
    let hashes = SignatureSection::of(header).ok()??.hashes;
    Some(Blocks::new(pack.clone(), HEADER_SIZE as u64..hashes.start, Sums::Hashes(part(pack, &hashes))))
}

fn key_that_signed(seal: &[u8], header: &Header, digest: &Digest) -> Option<PublicKey> {
    let (key, lines) = str::from_utf8(seal).ok()?.split_at_checked(KEY_SIZE)?;
    let (message, key) = (signed_message(header, digest, key), PublicKey::parse(key).ok()?);
    key.check(&message, &format!("\n{lines}")).is_ok().then_some(key)
}
