//! The searchable index, as `spec/published.md` defines it: what is in each archive.

use std::collections::BTreeMap;

use lpak_archive::{Archive, Item};
use lpak_format::{Kind, Name, id_text};
use lpak_reader::unstable::packages::dependencies_of;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::damaged;
use crate::manifest::{Fingerprint, Manifest, parse_json};

#[derive(Serialize, Deserialize)]
pub(crate) struct NameIndex {
    pub(crate) format: u32,
    /// By the archive's name.
    pub(crate) archives: BTreeMap<String, Contents>,
}

impl NameIndex {
    pub(crate) fn parse(bytes: &[u8]) -> Result<NameIndex> {
        parse_json(bytes)
    }

    pub(crate) fn named_by(manifest: &Manifest, bytes: &[u8]) -> Result<NameIndex> {
        match Fingerprint::of(bytes) == manifest.index {
            true => NameIndex::parse(bytes),
            false => Err(damaged("it is not the one that the manifest names")),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contents {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) base: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) refers_to: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dependencies: Vec<Dependency>,
    /// Each file's size.
    files: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    executables: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    empty_folders: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) version: Option<String>,
}

impl Contents {
    pub(crate) fn of(archive: &Archive) -> Result<Contents> {
        let dependencies = dependencies_of(archive)?.into_iter().map(|(name, version)| Dependency { name, version });
        let base = archive.base_id();
        let mut contents = Contents {
            id: archive.id().map(id_text),
            base: base.map(id_text),
            refers_to: archive.needed_ids().filter(|id| Some(*id) != base).map(id_text).collect(),
            dependencies: dependencies.collect(),
            ..Contents::default()
        };
        let mut files = Vec::new();
        archive.each_name(|name, item| {
            let name = String::from_utf8_lossy(name).into_owned();
            match item.kind {
                // It holds something, which implies it.
                Kind::Folder if item.id.is_none() => {}
                Kind::Folder => contents.empty_folders.push(name),
                Kind::Deleted => contents.deleted.push(name),
                Kind::File => {
                    contents.executables.extend(item.executable.then(|| name.clone()));
                    files.push((name, item.size));
                }
            }
        })?;
        Ok(Contents { files: files.into_iter().collect(), ..contents })
    }

    /// The ids of the packs that it mounts only above.
    pub(crate) fn needed_ids(&self) -> impl Iterator<Item = &String> {
        self.base.iter().chain(&self.refers_to)
    }

    /// A pack with these names and sizes, but no bytes.
    pub(crate) fn outline(&self) -> Result<Vec<u8>> {
        let item = |kind: Kind, size: u64, executable: bool| Item { kind, size, executable, id: None };
        let executable = |name| Some((name, item(Kind::File, *self.files.get(name)?, true)));
        let all = (self.executables.iter().filter_map(executable))
            .chain(self.files.iter().map(|(name, size)| (name, item(Kind::File, *size, false))))
            .chain(self.empty_folders.iter().map(|name| (name, item(Kind::Folder, 0, false))))
            .chain(self.deleted.iter().map(|name| (name, item(Kind::Deleted, 0, false))));
        let mut items = Vec::new();
        for (name, item) in all {
            let legal =
                Name::new(name).map_err(|cause| damaged(format_args!("the name {name} is illegal: {cause}")))?;
            items.push((legal, item));
        }
        lpak_archive::outline(items).map_err(damaged)
    }
}
