//! A published folder as its metadata describes it, for a client that does its own downloading.

use std::collections::BTreeSet;
use std::time::Duration;

use lpak_archive::PublicKey;
use lpak_reader::{Mount, Options, Vfs};

use crate::Result;
use crate::catalogue::Catalogue;
use crate::contents::NameIndex;
use crate::error::invalid;
use crate::manifest::{Archive, Fingerprint, INDEX_FILE, Manifest};
use crate::release::{channel_name, manifest_name};
use crate::trust::Trust;

/// Checks that one of `keys` signed the manifest, and that it is no older than the one that is `remembered`.
///
/// Gives what to remember in place of that, if it has changed. Text that was not given by this is no memory at all.
pub fn admit(
    manifest: &[u8],
    signature: &[u8],
    keys: &[PublicKey],
    remembered: &str,
    now: Duration,
) -> Result<Option<String>> {
    let saved = serde_json::from_str(remembered).unwrap_or_default();
    let trust = Trust::new(saved, keys, &[])?.ok_or_else(|| invalid("no key is trusted"))?;
    trust
        .admit(&Manifest::parse(manifest)?, manifest, signature, now)?
        .map(|saved| serde_json::to_string(&saved).map_err(invalid))
        .transpose()
}

/// The name of the file that has a channel's manifest.
pub fn manifest_of_channel(channel: &str) -> Result<String> {
    Ok(manifest_name(&channel_name(channel)?))
}

/// The path, the size and the hash of the index of names that goes with the manifest of `channel`.
pub fn index_fingerprint(manifest: &[u8], channel: &str) -> Result<(String, u64, String)> {
    let manifest = Manifest::parse(manifest)?;
    manifest.require_channel(&channel_name(channel)?)?;
    let Fingerprint { size, sha256 } = manifest.index.clone();
    Ok((manifest.path_of(INDEX_FILE, &sha256), size, sha256))
}

/// One line of a manifest.
pub struct Described {
    listed: Archive,
    path: String,
    id: Option<String>,
}

impl Described {
    /// The archive's path from the manifest's folder.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What the archive is called.
    pub fn name(&self) -> &str {
        &self.listed.name
    }

    /// The archive's size in bytes.
    pub fn size(&self) -> u64 {
        self.listed.size
    }

    /// The archive's hash, in hex.
    pub fn sha256(&self) -> &str {
        &self.listed.sha256
    }

    /// The id of a version 2 pack, in hex.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// Whether it is mounted as `untrusted`.
    pub fn is_mod(&self) -> bool {
        !self.listed.untrusted.is_empty()
    }

    /// Whether `bytes` are the archive.
    pub fn matches(&self, bytes: &[u8]) -> bool {
        crate::hash::of_bytes(bytes) == self.listed.sha256
    }

    /// Gives `mount` this line's options.
    pub fn place(&self, mount: Mount) -> Mount {
        self.listed.place(mount)
    }
}

/// A manifest with its index of names.
pub struct Description {
    options: Options,
    catalogue: Catalogue,
    lines: Vec<Described>,
}

impl Description {
    /// Fails unless `index` is the one that `manifest` names.
    pub fn new(manifest: &[u8], index: &[u8]) -> Result<Description> {
        let manifest = Manifest::parse(manifest)?;
        let contents = NameIndex::named_by(&manifest, index)?.archives;
        let (options, catalogue) = (manifest.options(), Catalogue::new(&manifest, &contents)?);
        let describe = |listed: Archive| {
            let id = contents.get(&listed.name).and_then(|own| own.id.clone());
            Described { path: manifest.path_of(&listed.name, &listed.sha256), listed, id }
        };
        Ok(Description { options, catalogue, lines: manifest.archives.iter().cloned().map(describe).collect() })
    }

    /// Those of the tree.
    pub fn options(&self) -> Options {
        self.options.clone()
    }

    /// Lowest first. An archive that is mounted in several ways has a line for each.
    pub fn lines(&self) -> &[Described] {
        &self.lines
    }

    /// The tree, to find and list in. Each source's path is its archive's name. Nothing can be read from it.
    pub fn names(&self) -> &Vfs {
        &self.catalogue.names
    }

    /// The name of an archive, and those of all that it needs.
    pub fn with_needs(&self, archive: &str, warn: &mut dyn FnMut(String)) -> BTreeSet<String> {
        self.catalogue.with_needs([archive.to_owned()], warn)
    }
}
