//! A site's list of its versions and channels, as `spec/published.md` defines it. No update depends on it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::install::groups_of;
use crate::manifest::Manifest;
use crate::release::is_default;

pub(crate) const HISTORY_FILE: &str = "lpak-manifests.json";

/// What a site offers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    pub(crate) format: u32,
    /// Oldest first.
    pub versions: Vec<Version>,
    /// The versions that each channel has had, with the current one last.
    pub channels: BTreeMap<String, Vec<String>>,
}

impl History {
    /// Makes `version` the current one of `channel`.
    pub(crate) fn add(&mut self, version: Version, channel: &str) {
        let of_channel = self.channels.entry(channel.into()).or_default();
        of_channel.retain(|name| *name != version.version);
        of_channel.push(version.version.clone());
        match self.versions.iter_mut().find(|known| known.version == version.version) {
            Some(known) => *known = version,
            None => self.versions.push(version),
        }
    }

    /// Forgets all but the last `count` versions of each channel.
    pub(crate) fn keep_last(&mut self, count: usize) {
        self.channels.values_mut().for_each(|names| _ = names.drain(..names.len().saturating_sub(count)));
        self.versions.retain(|own| self.channels.values().any(|names| names.contains(&own.version)));
    }
}

/// One release on a site.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    /// Empty for a folder that was published where it lies.
    pub version: String,
    /// Of all its files.
    pub size: u64,
    /// How many those are.
    pub files: usize,
    /// The size of each group that is installed only when asked for.
    #[serde(skip_serializing_if = "is_default")]
    pub groups: BTreeMap<String, u64>,
    /// What its publisher says of it.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: String,
    /// The hash of its manifest, as that is without a channel and without deltas.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) description: String,
}

impl Version {
    pub(crate) fn of(manifest: &Manifest) -> Version {
        let sizes = match &manifest.release {
            Some(release) => Vec::from_iter(release.files.values().map(|file| file.size)),
            None => manifest.files().map(|archive| archive.size).collect(),
        };
        let (version, notes) =
            manifest.release.as_ref().map(|own| (own.version.clone(), own.notes.clone())).unwrap_or_default();
        let (size, groups) = (sizes.iter().copied().fold(0, u64::saturating_add), groups_of(manifest));
        Version { version, size, files: sizes.len(), groups, notes, description: String::new() }
    }
}
