//! Public keys, in minisign's format.

use crate::error::error;
use crate::{ErrorKind, Result};

/// A key that signatures are checked against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    text: String,
    #[cfg(feature = "signatures")]
    parsed: minisign_verify::PublicKey,
}

/// Why a signature does not hold.
#[cfg(feature = "signatures")]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mismatch {
    /// It names another key.
    OtherKey,
    /// It, or what it signs, has changed.
    Altered,
}

impl PublicKey {
    /// `text` is the base64 line, or all of the key's file. No message repeats it: it may be the secret key, by mistake.
    #[cfg(feature = "signatures")]
    pub fn parse(text: &str) -> Result<PublicKey> {
        let line = lpak_format::text::key_line(text);
        match minisign_verify::PublicKey::from_base64(line) {
            Ok(parsed) => Ok(PublicKey { text: line.into(), parsed }),
            Err(_) => Err(error(
                ErrorKind::InvalidInput,
                "that is not a public key (the line of NAME.pub that starts with RW)",
            )),
        }
    }

    /// Fails, so that no signature goes unchecked.
    #[cfg(not(feature = "signatures"))]
    pub fn parse(_: &str) -> Result<PublicKey> {
        Err(error(ErrorKind::Unsupported, "this build checks no signatures (feature \"signatures\" is off)"))
    }

    /// The base64 line.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Checks the text of a minisign signature, and gives its trusted comment.
    #[cfg(feature = "signatures")]
    pub fn check(&self, message: &[u8], signature: &str) -> Result<String, Mismatch> {
        let signature = minisign_verify::Signature::decode(signature).map_err(|_| Mismatch::Altered)?;
        match self.parsed.verify(message, &signature, false) {
            Ok(()) => Ok(signature.trusted_comment().into()),
            Err(minisign_verify::Error::UnexpectedKeyId) => Err(Mismatch::OtherKey),
            Err(_) => Err(Mismatch::Altered),
        }
    }
}
