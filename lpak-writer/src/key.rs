//! Secret keys, in minisign's format.

use std::io::{self, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use blake2::{Blake2b512, Digest};
use ed25519_compact::{KeyPair, Seed};
use lpak_format::secret;

use crate::Error;

/// A decoded key is its algorithms, salt and costs, then these: its number, its seed and its public half, and a checksum.
const SIZE: usize = 158;
const SEED_OFFSET: usize = 62;
const ALGORITHM: &[u8] = b"Ed";
const WITHOUT_PASSWORD: &[u8] = b"Ed\0\0";
const NO_CHECKSUM: [u8; 32] = [0; 32];
/// Where scrypt's `opslimit` is, and what minisign sets it to. The library bounds only `memlimit`.
const WORK_OFFSET: usize = 38;
const MAX_WORK: u64 = 1 << 25;

/// A secret key, as `lpak keygen` and `minisign -G` write it.
#[derive(Clone)]
pub struct SigningKey {
    pair: KeyPair,
    number: Vec<u8>,
    public: String,
}

impl SigningKey {
    /// Reads a key's file. `password` is asked only if the key has one.
    pub fn read(path: impl AsRef<Path>, password: impl FnOnce() -> io::Result<String>) -> Result<SigningKey, Error> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let given = path.to_string_lossy();
        if secret::redacted(&given) != given {
            return Err(Error::invalid("that is a key's text, not its file's name; write it to a file, and give that"));
        }
        let read =
            std::fs::File::open(path).and_then(|file| file.take(*secret::FILE_SIZES.end()).read_to_end(&mut bytes));
        read.map_err(|cause| Error::io("read", path, cause))?;
        let unusable =
            |why: &dyn std::fmt::Display| Error::invalid(format!("cannot use {}: {why}", path.display())).about(path);
        let line = lpak_format::text::key_line(lpak_format::text::decode(&bytes).map_err(|cause| unusable(&cause))?);
        let decoded = BASE64_STANDARD.decode(line).unwrap_or_default();
        let is_key = decoded.len() == SIZE && decoded.starts_with(ALGORITHM);
        let Some(mut secret) = minisign::SecretKey::from_bytes(&decoded).ok().filter(|_| is_key) else {
            return Err(unusable(&"it is not a secret key (lpak keygen writes one, as NAME.key)"));
        };
        let boxed = || minisign::SecretKeyBox::from(format!("\n{line}"));
        if secret.is_encrypted() {
            if decoded[WORK_OFFSET..].first_chunk().is_none_or(|work| u64::from_le_bytes(*work) > MAX_WORK) {
                return Err(unusable(&"the key is damaged: its password would take more work than minisign's do"));
            }
            let password = password().map_err(|cause| unusable(&cause))?;
            // One that was stored from a file has a line end, which may or may not be part of it.
            let bare = password.trim_end_matches(['\r', '\n']);
            let mut opened = boxed().into_secret_key(Some(bare.into()));
            if opened.is_err() && bare != password {
                opened = boxed().into_secret_key(Some(password));
            }
            secret = opened.map_err(|cause| unusable(&cause))?;
        } else if decoded.starts_with(WITHOUT_PASSWORD) && !decoded.ends_with(&NO_CHECKSUM) {
            secret = boxed().into_unencrypted_secret_key().map_err(|_| unusable(&"the key is damaged"))?;
        }
        SigningKey::of(&secret).ok_or_else(|| unusable(&"the key is damaged"))
    }

    /// minisign writes no checksum for a key with no password, so the two halves are compared instead.
    fn of(secret: &minisign::SecretKey) -> Option<SigningKey> {
        let bytes = secret.to_bytes();
        let seed = Seed::from_slice(bytes.get(SEED_OFFSET..SEED_OFFSET + Seed::BYTES)?).ok()?;
        // The library panics at a seed of zeros.
        let pair = seed.iter().any(|byte| *byte != 0).then(|| KeyPair::from_seed(seed))?;
        let public =
            minisign::PublicKey::from_secret_key(secret).ok().filter(|key| key.to_bytes().ends_with(&*pair.pk))?;
        Some(SigningKey { pair, number: secret.keynum().into(), public: public.to_base64() })
    }

    /// The key to trust, in base64.
    pub fn public_key(&self) -> &str {
        &self.public
    }
}

impl std::fmt::Debug for SigningKey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("SigningKey").field("public", &self.public).finish_non_exhaustive()
    }
}

/// The three last lines of a minisign signature. The `minisign` crate would add noise to it, so that no two were alike.
pub fn signature_lines(key: &SigningKey, message: &[u8], comment: &str) -> String {
    let signature = key.pair.sk.sign(Blake2b512::digest(message), None);
    let of_comment = key.pair.sk.sign([&signature[..], comment.as_bytes()].concat(), None);
    let first = BASE64_STANDARD.encode([b"ED", &key.number[..], &signature[..]].concat());
    format!("{first}\ntrusted comment: {comment}\n{}", BASE64_STANDARD.encode(&of_comment[..]))
}

/// The text of a new secret key's file, and of its public one's. An empty `password` leaves the key unencrypted.
pub fn new_key_files(password: &str) -> Result<(String, String), Error> {
    let make = || {
        let pair = match password.trim_end_matches(['\r', '\n']) {
            "" => minisign::KeyPair::generate_unencrypted_keypair(),
            password => minisign::KeyPair::generate_encrypted_keypair(Some(password.into())),
        }?;
        Ok((pair.sk.to_box(Some("lpak secret key"))?.into_string(), pair.pk.to_box()?.into_string()))
    };
    make().map_err(|cause: minisign::PError| Error::invalid(format!("cannot make a key: {cause}")))
}
