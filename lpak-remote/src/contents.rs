//! The searchable index, as `spec/published.md` defines it: what is in each archive.

use std::collections::BTreeMap;

use lpak_format::{Entry, Kind, Name, OwnedIndex, id_text};
use lpak_reader::unstable::archive::Archive;
use lpak_reader::unstable::mounting::dependencies_of;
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
        let base = archive.header().and_then(|header| header.base());
        let mut contents = Contents {
            id: archive.id().map(id_text),
            base: base.map(id_text),
            refers_to: archive.needed_ids().filter(|id| Some(*id) != base).map(id_text).collect(),
            dependencies: dependencies.collect(),
            ..Contents::default()
        };
        let (index, mut files) = (archive.index(), Vec::new());
        for entry in index.entries {
            let name = String::from_utf8_lossy(index.name(entry).map_err(damaged)?).into_owned();
            match entry.kind().map_err(damaged)? {
                Kind::Folder => contents.empty_folders.push(name),
                Kind::Deleted => contents.deleted.push(name),
                Kind::File => {
                    contents.executables.extend(entry.is_executable().then(|| name.clone()));
                    files.push((name, entry.size.get()));
                }
            }
        }
        Ok(Contents { files: files.into_iter().collect(), ..contents })
    }

    /// The ids of the packs that it mounts only above.
    pub(crate) fn needed_ids(&self) -> impl Iterator<Item = &String> {
        self.base.iter().chain(&self.refers_to)
    }

    /// A pack with these names and sizes, but no bytes. Mounting such packs answers questions about the whole tree by
    /// the reader's own rules.
    pub(crate) fn outline(&self) -> Result<Vec<u8>> {
        let file = |name: &String, is_executable: bool| Some(Entry::file(0, *self.files.get(name)?, 0, is_executable));
        let all = (self.executables.iter().map(|name| (name, file(name, true))))
            .chain(self.files.iter().map(|(name, size)| (name, Some(Entry::file(0, *size, 0, false)))))
            .chain(self.empty_folders.iter().map(|name| (name, Some(Entry::bare(Kind::Folder)))))
            .chain(self.deleted.iter().map(|name| (name, Some(Entry::bare(Kind::Deleted)))));
        let mut entries = Vec::new();
        for (name, entry) in all {
            let name = Name::new(name).map_err(|cause| damaged(format_args!("the name {name} is illegal: {cause}")))?;
            entries.extend(entry.map(|entry| (name, entry)));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        let index = OwnedIndex::new(entries.iter().map(|(name, entry)| (name, *entry))).map_err(damaged)?;
        let mut pack = Vec::new();
        index
            .write(index.blobs_offset(), None, |bytes| std::io::Write::write_all(&mut pack, bytes))
            .map_err(damaged)?;
        Ok(pack)
    }
}
