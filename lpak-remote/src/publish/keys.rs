//! Whether players will accept the key that signs a release.

use std::path::Path;

use lpak_archive::{Mismatch, PublicKey};
use lpak_files::read_within;
use lpak_reader::unstable::mounting::IndexFile;
use lpak_writer::SigningKey;

use super::site_folder::release_file;
use crate::manifest::{MAX_MANIFEST_SIZE, MAX_SIGNATURE_SIZE, Manifest};
use crate::release::{PACKS_INDEX, manifest_name};

/// `None` if the release's `packs.index` names no key, or it has none.
fn is_trusted_by(site: &Path, manifest: &Manifest, key: &PublicKey) -> Option<bool> {
    let index = IndexFile::parse(PACKS_INDEX.as_ref(), &release_file(site, manifest, PACKS_INDEX)?).ok()?;
    (!index.keys().is_empty()).then(|| index.keys().contains(key))
}

/// Whether `key` is the one that the channel's signature names. `None` if the channel is not signed.
fn has_signed(site: &Path, channel: &str, key: &PublicKey) -> Option<bool> {
    let name = manifest_name(channel);
    let manifest = read_within(&site.join(&name), MAX_MANIFEST_SIZE).ok()?;
    let signature = read_within(&site.join(name + ".minisig"), MAX_SIGNATURE_SIZE).ok()?;
    Some(key.check(&manifest, &String::from_utf8_lossy(&signature)) != Err(Mismatch::OtherKey))
}

/// These are not errors: a lost key must be replaceable, and a player may have been given keys that the site does not show.
pub(super) fn warnings(site: &Path, last: Option<&Manifest>, new: &Manifest, key: &SigningKey) -> Vec<String> {
    let Ok(key) = PublicKey::parse(key.public_key()) else { return Vec::new() };
    let mut warnings = Vec::new();
    let is_known =
        last.and_then(|last| is_trusted_by(site, last, &key).or_else(|| has_signed(site, last.channel(), &key)));
    if is_known == Some(false) {
        warnings.push(
            "the last version had another key, so players who trust only that one will refuse this version".into(),
        );
    }
    if is_trusted_by(site, new, &key) == Some(false) {
        warnings.push(
            "this version does not trust the key that signs it, so its players will refuse updates with that key"
                .into(),
        );
    }
    warnings
}
