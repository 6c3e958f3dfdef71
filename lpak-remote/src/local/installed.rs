//! What a folder remembers of the release that it holds.
//!
//! This is outside `.lpak-fetch`, because without it no fetch could tell the game's files from the player's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::cannot;
use crate::manifest::{FORMAT, MAX_MANIFEST_SIZE, parse_json};
use crate::release::{DEFAULT_CHANNEL, PACKS_INDEX, Release, is_default};

/// In a folder that holds a release, it says which.
pub const INSTALLED_FILE: &str = ".lpak-release";

/// What the player has asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Choices {
    pub(crate) channel: String,
    pub(crate) groups: BTreeSet<String>,
}

impl Default for Choices {
    fn default() -> Choices {
        Choices { channel: DEFAULT_CHANNEL.into(), groups: BTreeSet::new() }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Installed {
    pub(crate) format: u32,
    pub(crate) choices: Choices,
    pub(crate) version: String,
    pub(crate) counter: u64,
    pub(crate) program: String,
    /// `packs.index` as it was published. Any other line there is the player's.
    pub(crate) index: String,
    pub(crate) files: BTreeMap<String, Record>,
    pub(crate) empty_folders: Vec<String>,
}

/// A file or a link, as it was installed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// Empty for a link.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sha256: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) link: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) executable: bool,
    pub(crate) size: u64,
    /// While the file has this time and size, it is not hashed again.
    pub(crate) modified: Option<SystemTime>,
}

impl Installed {
    /// The files of `release`, whose `packs.index` has the text `index`. It says nothing of when or how they came.
    pub(crate) fn of_files(release: &Release, index: String) -> Installed {
        let files = release.files.iter().filter(|(name, _)| *name != PACKS_INDEX).map(|(name, file)| {
            let (sha256, executable, size) = (file.sha256.clone(), file.executable, file.size);
            (name.clone(), Record { sha256, executable, size, ..Record::default() })
        });
        let links =
            release.links.iter().map(|(name, link)| (name.clone(), Record { link: link.clone(), ..Record::default() }));
        Installed {
            format: FORMAT,
            program: release.program.clone(),
            index,
            files: files.chain(links).collect(),
            empty_folders: release.empty_folders.clone(),
            ..Installed::default()
        }
    }

    /// `None` if the folder holds no release.
    pub(crate) fn read(folder: &Path) -> Result<Option<Installed>> {
        let path = folder.join(INSTALLED_FILE);
        match lpak_files::settled(&path, |path| lpak_files::read_within(path, 2 * MAX_MANIFEST_SIZE)) {
            Err(_) if !path.is_file() => Ok(None),
            bytes => parse_json(&bytes.map_err(cannot("read", &path))?)
                .map_err(|cause| cause.within(path.display()).and("remove it, and fetch again")),
        }
    }
}
