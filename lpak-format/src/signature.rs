//! Where the parts of a signature lie, and what is signed.

use alloc::vec::Vec;
use core::ops::Range;

use crate::blocks::BLOCK;
use crate::error::require;
use crate::{FormatError, Header};

/// A BLAKE3 hash.
pub type Digest = [u8; DIGEST_SIZE];
pub const DIGEST_SIZE: usize = 32;
/// A minisign public key, in base64.
pub const KEY_SIZE: usize = 56;
/// The trusted comment of a pack's signature.
pub const COMMENT: &str = "lpak";
/// The three last lines of a minisign signature.
const LINES_SIZE: usize = 100 + "\ntrusted comment: \n".len() + COMMENT.len() + 88;

/// The section at the end of a signed pack.
#[derive(Clone, Debug)]
pub struct SignatureSection {
    /// A digest for each block of what comes before.
    pub hashes: Range<u64>,
    /// A digest for each block of those, so that mounting reads few.
    pub top: Range<u64>,
    /// The key, then the signature.
    pub seal: Range<u64>,
}

impl SignatureSection {
    /// For a pack that has `size` bytes without it.
    pub fn after(size: u64) -> SignatureSection {
        let following = |start: u64, size: u64| start..start.saturating_add(size);
        let digests_for = |size: u64| size.div_ceil(BLOCK) * DIGEST_SIZE as u64;
        let hashes = following(size, digests_for(size));
        let top = following(hashes.end, digests_for(digests_for(size)));
        SignatureSection { seal: following(top.end, (KEY_SIZE + LINES_SIZE) as u64), hashes, top }
    }

    /// `None` for an unsigned pack.
    pub fn of(header: &Header) -> Result<Option<SignatureSection>, FormatError> {
        if !header.is_signed() {
            return Ok(None);
        }
        let section = SignatureSection::after(header.contents_size());
        let fits = section.hashes.start >= header.blobs_offset.get() && header.pack_size == section.seal.end;
        require(fits, "the signature is not where the header says").map(|()| Some(section))
    }
}

/// What the key signs. `digest` is that of [`SignatureSection::top`].
pub fn signed_message(header: &Header, digest: &Digest, key: &str) -> Vec<u8> {
    [b"lpak signature 1\n", header.bytes(), digest, key.as_bytes()].concat()
}

#[cfg(feature = "digests")]
pub fn digest_of(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

/// The digests of `hashes`, a block at a time.
#[cfg(feature = "digests")]
pub fn top_of(hashes: &[Digest]) -> Vec<Digest> {
    hashes.as_flattened().chunks(BLOCK as usize).map(digest_of).collect()
}
