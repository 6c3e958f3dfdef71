//! Which of a release's archives a player gets.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use crate::local::IndexText;
use crate::manifest::{Archive, Manifest};

fn is_on_request(archive: &Archive) -> bool {
    archive.optional && !archive.group.is_empty()
}

/// The groups that are installed only when asked for, each with its size.
pub(crate) fn groups_of(manifest: &Manifest) -> BTreeMap<String, u64> {
    let mut groups = BTreeMap::<String, u64>::new();
    for archive in manifest.files().filter(|archive| is_on_request(archive)) {
        let size = groups.entry(archive.group.clone()).or_default();
        *size = size.saturating_add(archive.size);
    }
    groups
}

/// Those of which the folder has an archive, under the name that the manifest or its own index gives that.
pub(crate) fn groups_here(manifest: &Manifest, folder: &Path, index: &IndexText) -> Vec<String> {
    let is_here = |name: &str| folder.join(name).is_file();
    let published =
        manifest.files().filter(|own| is_on_request(own) && is_here(&own.name)).map(|own| own.group.as_str());
    let listed = index.packs().filter(|(name, source)| source.is_optional() && is_here(name));
    published.chain(listed.filter_map(|(_, source)| source.group())).map(Into::into).collect()
}

/// A group brings the packs that it is a patch for. Any other patch comes and goes with its base.
pub(crate) fn left_out<'a>(manifest: &'a Manifest, groups: &BTreeSet<String>) -> HashSet<&'a str> {
    let mut wanted = HashSet::new();
    for archive in manifest.archives.iter().rev() {
        if (is_on_request(archive) && groups.contains(&archive.group)) || wanted.contains(&archive.name) {
            wanted.extend(archive.bases.iter().chain([&archive.name]));
        }
    }
    for archive in &manifest.archives {
        if !is_on_request(archive) && archive.bases.iter().all(|base| wanted.contains(base)) {
            wanted.insert(&archive.name);
        }
    }
    manifest
        .archives
        .iter()
        .filter(|archive| !wanted.contains(&archive.name))
        .map(|archive| archive.name.as_str())
        .collect()
}
