//! Keeps a record of each version that a site has had, so that a copy from a zip or a store can be updated exactly.

use std::path::Path;

use lpak_files::read_within;

use super::site_folder::{prepare, release_file};
use crate::error::{cannot, invalid};
use crate::local::{IndexText, Installed};
use crate::manifest::{MAX_MANIFEST_SIZE, Manifest};
use crate::release::{EarlierVersion, File, MAX_EARLIER_VERSIONS, PACKS_INDEX, Release, blob_name};
use crate::{Result, hash};

/// Records that are still to be written, each as its blob's name and its text.
pub(super) struct Records(Vec<(String, String)>);

impl Records {
    pub(super) fn put_in_place(self, site: &Path) -> Result<()> {
        for (name, text) in &self.0 {
            if let Some(new) = prepare(site, name, text)? {
                new.commit().map_err(cannot("write into", site))?;
            }
        }
        Ok(())
    }
}

/// A site that is published in place may have lost the text. The lines for its archives then stand for it.
fn index_of(folder: &Path, manifest: &Manifest, release: &Release) -> String {
    let is_right =
        |text: &Vec<u8>| release.files.get(PACKS_INDEX).is_some_and(|own| own.sha256 == hash::of_bytes(text));
    let text =
        release_file(folder, manifest, PACKS_INDEX).filter(is_right).and_then(|text| String::from_utf8(text).ok());
    text.unwrap_or_else(|| IndexText::of_archives(manifest))
}

fn has_same_files(one: &Release, other: &Release) -> bool {
    let is_same = |(name, file): (&String, &File)| other.files.get(name).is_some_and(|own| own.sha256 == file.sha256);
    one.files.len() == other.files.len() && one.files.iter().all(is_same) && one.links == other.links
}

/// Lists in `new` the `current` versions, each of which comes with its folder, and those that they list. Gives the records
/// that `site` lacks.
pub(super) fn add_to(new: &mut Manifest, site: &Path, current: &[(&Path, &Manifest)]) -> Result<Records> {
    let Some(new) = &mut new.release else { return Ok(Records(Vec::new())) };
    let (mut listed, mut records) = (Vec::<EarlierVersion>::new(), Vec::new());
    for (folder, manifest) in current {
        let Some(release) = &manifest.release else { continue };
        for version in &release.earlier {
            let name = blob_name(&version.record);
            if listed.contains(version) {
                continue;
            }
            // A record that is lost is left out, or no copy of that version could be updated.
            if !site.join(&name).is_file() {
                let Ok(text) = read_within(&folder.join(&name), MAX_MANIFEST_SIZE) else { continue };
                records.push((name, String::from_utf8_lossy(&text).into_owned()));
            }
            listed.push(version.clone());
        }
        let Some((marker, sha256)) = release.marker().filter(|_| !has_same_files(release, new)) else { continue };
        let record = Installed::of_files(release, index_of(folder, manifest, release));
        let text = serde_json::to_string(&record).map_err(invalid)?;
        let version =
            EarlierVersion { marker: marker.into(), sha256: sha256.into(), record: hash::of_bytes(text.as_bytes()) };
        if !listed.contains(&version) {
            records.push((blob_name(&version.record), text));
            listed.push(version);
        }
    }
    new.earlier = listed.split_off(listed.len().saturating_sub(MAX_EARLIER_VERSIONS));
    Ok(Records(records))
}
