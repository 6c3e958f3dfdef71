//! What players would lose with a release, most likely by mistake.

use std::path::Path;

use lpak_files::read_within;

use crate::install::groups_of;
use crate::manifest::{MAX_MANIFEST_SIZE, Manifest};
use crate::release::LAUNCH_FILE;

fn updates_itself(site: &Path, manifest: &Manifest) -> bool {
    let settings = || {
        let file = manifest.release.as_ref()?.files.get(LAUNCH_FILE)?;
        let bytes = read_within(&site.join(manifest.path_of(LAUNCH_FILE, &file.sha256)), MAX_MANIFEST_SIZE).ok()?;
        serde_json::from_slice::<serde_json::Value>(&bytes).ok()
    };
    settings().is_some_and(|settings| !settings["updates"].is_null())
}

/// A warning for each. `site` has the files of both.
pub(super) fn between(site: &Path, last: &Manifest, new: &Manifest) -> Vec<String> {
    let groups = groups_of(new);
    let lost = groups_of(last).into_keys().filter(|name| !groups.contains_key(name));
    let mut warnings =
        Vec::from_iter(lost.map(|name| format!("this version lacks the last one's optional group {name}")));
    if updates_itself(site, last) && !updates_itself(site, new) {
        warnings.push("this version was bundled without --updates, so its players will get no later one".into());
    }
    warnings
}
