//! The part of a manifest that describes a whole folder, as `spec/published.md` defines it. Nothing in it is trusted.

use std::collections::BTreeMap;

use lpak_format::name;
use serde::{Deserialize, Serialize};

use crate::error::invalid;
use crate::{Result, hash};

pub(crate) const DEFAULT_CHANNEL: &str = "stable";
/// Starts every name that lpak uses for itself in a player's folder.
pub(crate) const OWN_PREFIX: &str = ".lpak-";
/// A bundle's settings. Its hash tells one build of a bundle from another.
pub(crate) const LAUNCH_FILE: &str = "lpak-launch.json";
pub(crate) const PACKS_INDEX: &str = "packs.index";
pub(crate) const MAX_FILE_SIZE: u64 = 1 << 44;
pub(crate) const MAX_NOTES_SIZE: u64 = 64 << 10;
pub(crate) const MAX_EARLIER_VERSIONS: usize = 1000;
const MAX_FILES: usize = 262_144;
const MAX_LABEL_SIZE: usize = 64;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether it reads back the same from a line of `packs.index`.
pub(crate) fn fits_a_line(text: &str) -> bool {
    text == text.trim() && !text.contains(char::is_control)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Release {
    pub(crate) channel: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) version: String,
    /// One more than that of the site's last manifest, of any channel.
    pub(crate) counter: u64,
    /// The counter of the channel's last manifest that players must have.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) required: u64,
    /// In milliseconds since 1970.
    pub(crate) published: u64,
    /// In seconds since 1970.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) expires: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) notes: String,
    /// The file that starts the game.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) program: String,
    /// Whether the site has the files under their own names.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) in_place: bool,
    /// The other versions that the site has had, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) earlier: Vec<EarlierVersion>,
    pub(crate) files: BTreeMap<String, File>,
    /// Each link's target.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) links: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) empty_folders: Vec<String>,
}

/// How to recognise a copy of a version that came from a zip or a store, and what that version installed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlierVersion {
    /// The name of its [marker](Release::marker).
    pub(crate) marker: String,
    /// The marker's hash.
    pub(crate) sha256: String,
    /// The hash of a blob with the record that a fetch of it would have left.
    pub(crate) record: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) size: u64,
    pub(crate) sha256: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) executable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) patches: Vec<Patch>,
}

/// A smaller file from which any file can be rebuilt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Patch {
    /// The hash of the file that it needs. With none, it is a compressed copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) base: String,
    pub(crate) size: u64,
    pub(crate) sha256: String,
}

impl Patch {
    pub(crate) fn name(&self) -> String {
        format!("lpak-{}.patch", self.sha256)
    }
}

pub(crate) fn blob_name(sha256: &str) -> String {
    format!("lpak-{sha256}.blob")
}

/// The file that has a channel's manifest.
pub(crate) fn manifest_name(channel: &str) -> String {
    if channel == DEFAULT_CHANNEL { "lpak-manifest.json".into() } else { format!("lpak-manifest.{channel}.json") }
}

/// It is part of a file's name on any host, where case may be ignored.
pub(crate) fn channel_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_ascii_lowercase();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    match is_plain && (1..=MAX_LABEL_SIZE).contains(&name.len()) {
        true => Ok(name),
        false => Err(invalid(format_args!("\"{typed}\" cannot name a channel: use up to 64 letters, digits, - and _"))),
    }
}

pub(crate) fn version_name(typed: &str) -> Result<String> {
    let name = Some(typed.trim()).filter(|name| fits_a_line(name) && (1..=MAX_LABEL_SIZE).contains(&name.len()));
    name.map(Into::into)
        .ok_or_else(|| invalid(format_args!("\"{typed}\" cannot name a version: use up to 64 bytes, on one line")))
}

pub(crate) fn is_own_name(part: &str) -> bool {
    part.get(..OWN_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(OWN_PREFIX))
}

pub(crate) fn fault_of_name(text: &str) -> Option<&'static str> {
    if name::check(text.as_bytes()).is_err() || text.contains(char::is_control) {
        Some("its name is not a plain path inside the folder")
    } else {
        text.split('/').any(is_own_name).then_some("lpak has its own use for that name")
    }
}

/// The name that a link leads to. `None` unless that is sure to be inside the folder: it climbs only at its start, and so
/// never out of another link.
pub(crate) fn destination(link: &str, target: &str) -> Option<String> {
    let (mut folders, mut rest) = (Vec::from_iter(link.split('/')), target);
    folders.pop();
    while let Some(after) = rest.strip_prefix("../") {
        (_, rest) = (folders.pop()?, after);
    }
    fault_of_name(rest).is_none().then(|| name::join(&folders.join("/"), rest))
}

impl Release {
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.files.keys().chain(self.links.keys()).chain(&self.empty_folders)
    }

    /// Whether it has a file or a link of this name.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.files.contains_key(name) || self.links.contains_key(name)
    }

    /// The name and the hash of the file that best tells this version from others.
    pub(crate) fn marker(&self) -> Option<(&str, &str)> {
        let (name, file) = [LAUNCH_FILE, &self.program].into_iter().find_map(|name| self.files.get_key_value(name))?;
        Some((name, &file.sha256))
    }

    /// Whether this version, or an earlier one, has a marker with this hash.
    pub(crate) fn knows_marker(&self, sha256: &str) -> bool {
        self.marker().is_some_and(|(_, own)| own == sha256) || self.earlier.iter().any(|own| own.sha256 == sha256)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.names().count() > MAX_FILES || self.notes.len() as u64 > MAX_NOTES_SIZE {
            return Err(invalid("it is past the limit of 262,144 files, or of 64 KiB for the notes"));
        }
        if !self.program.is_empty() && !self.has(&self.program) {
            return Err(invalid(format_args!("its program {} is not one of its files", self.program)));
        }
        let is_legal = |own: &EarlierVersion| fault_of_name(&own.marker).is_none() && hash::is_well_formed(&own.record);
        if self.earlier.len() > MAX_EARLIER_VERSIONS || !self.earlier.iter().all(is_legal) {
            return Err(invalid("its list of earlier versions is malformed, or past the limit of 1,000"));
        }
        match self.names().find_map(|name| Some((name, self.fault_of(name)?))) {
            Some((name, why)) => Err(invalid(format_args!("the file \"{name}\" is refused: {why}"))),
            None => Ok(()),
        }
    }

    fn fault_of(&self, name: &str) -> Option<&'static str> {
        let (file, target) = (self.files.get(name), self.links.get(name));
        let hashes =
            file.into_iter().flat_map(|file| file.patches.iter().map(|patch| &patch.sha256).chain([&file.sha256]));
        if let Some(fault) = fault_of_name(name) {
            Some(fault)
        } else if name.match_indices('/').any(|(at, _)| self.has(&name[..at])) || (file.is_some() && target.is_some()) {
            Some("a file or a link has its name, or that of a folder above it")
        } else if target.is_some_and(|target| destination(name, target).is_none()) {
            Some("it is a link that may lead out of the folder")
        } else if !hashes.into_iter().all(|own| hash::is_well_formed(own)) {
            Some("its hash is malformed")
        } else {
            file.is_some_and(|file| file.size > MAX_FILE_SIZE).then_some("it is past the limit of 16 TiB")
        }
    }
}
