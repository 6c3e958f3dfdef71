//! What each visible file was like when it was last reported.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use lpak_archive::Checksum;
use lpak_files::Stamp;
use lpak_format::Kind;

use crate::Result;
use crate::tree::{Hit, Tree};

#[derive(PartialEq)]
enum Version {
    /// The size and the checksum, so that a file which a new pack has too is no change.
    Packed(u64, Checksum),
    /// In any archive.
    Empty,
    /// In an archive that has no checksums.
    Unchecked(Option<Stamp>, u64),
    /// Which file it is counts too, since one in a folder that was swapped in may have the same size and time.
    Loose(PathBuf, Stamp),
}

impl Version {
    fn of(hit: &Hit<'_>) -> Option<Version> {
        let size = Some(hit.node.size).filter(|_| hit.node.kind == Kind::File)?;
        let Some((archive, id)) = hit.packed() else {
            let path = hit.path_on_disk()?;
            return Some(Version::Loose(path.to_owned(), Stamp::of(&path.metadata().ok()?)));
        };
        Some(match archive.storage(id).ok()?.checksum {
            _ if size == 0 => Version::Empty,
            Some(checksum) => Version::Packed(size, checksum),
            None => Version::Unchecked(archive.stamp(), size),
        })
    }
}

/// By name, folded as the tree folds it. Each keeps its own spelling too.
#[derive(Default)]
pub(super) struct Versions(BTreeMap<Vec<u8>, (String, Version)>);

/// What is known of the disk besides what the tree shows.
#[derive(Default)]
pub(super) struct Hints {
    /// These count as changed whatever their size and time say.
    pub(super) written: HashSet<PathBuf>,
    /// Folded names that are still changing, and are left for later.
    pub(super) unsettled: HashSet<Vec<u8>>,
}

impl Versions {
    /// Looks at `name` and all that is inside it, and adds to `changed` what differs.
    pub(super) fn update(
        &mut self,
        tree: &Tree,
        name: &str,
        hints: &Hints,
        changed: &mut BTreeSet<String>,
    ) -> Result<()> {
        let key_of = |name: &str| tree.case().fold(name.as_bytes()).into_owned();
        let mut now = BTreeMap::new();
        let mut add =
            |name: String, hit: &Hit<'_>| now.extend(Version::of(hit).map(|own| (key_of(&name), (name, own))));
        match tree.find(name.as_bytes())? {
            Some(hit) if hit.node.kind == Kind::Folder => tree.walk(name, &mut |child| {
                add(child.name, &child.hit);
                Result::<()>::Ok(())
            })?,
            Some(hit) => add(name.into(), &hit),
            None => {}
        }

        let (own, prefix) = (key_of(name), if name.is_empty() { Vec::new() } else { key_of(&format!("{name}/")) });
        let inside = self.0.range(prefix.clone()..).map(|(key, _)| key).take_while(|key| key.starts_with(&prefix));
        let gone = Vec::from_iter(inside.chain([&own]).filter(|key| !now.contains_key(*key)).cloned());
        for key in gone.into_iter().filter(|key| !hints.unsettled.contains(key)) {
            changed.extend(self.0.remove(&key).map(|(name, _)| name));
        }
        for (key, (name, version)) in now.into_iter().filter(|(key, _)| !hints.unsettled.contains(key)) {
            let is_written = matches!(&version, Version::Loose(path, ..) if hints.written.contains(path));
            if is_written || self.0.get(&key).is_none_or(|(_, old)| *old != version) {
                changed.insert(name.clone());
                self.0.insert(key, (name, version));
            }
        }
        Ok(())
    }
}
