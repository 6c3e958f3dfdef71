//! What players would lose with a release, most likely by mistake.

use std::collections::HashSet;
use std::path::Path;

use lpak_reader::unstable::mounting::IndexFile;

use super::site_folder::release_file;
use crate::install::{bundled_files, groups_of};
use crate::manifest::Manifest;
use crate::release::{LAUNCH_FILE, PACKS_INDEX};

/// How many files one warning names.
const MAX_NAMED: usize = 5;

/// Where its launcher looks for updates, if it does.
fn update_address(site: &Path, manifest: &Manifest) -> Option<String> {
    let settings: serde_json::Value = serde_json::from_slice(&release_file(site, manifest, LAUNCH_FILE)?).ok()?;
    Some(settings["updates"]["url"].as_str()?.trim_end_matches('/').into())
}

/// What the `packs.index` of a bundle says.
struct Bundle {
    files: Vec<String>,
    home: Option<String>,
}

impl Bundle {
    fn of(site: &Path, manifest: &Manifest) -> Option<Bundle> {
        let text = release_file(site, manifest, PACKS_INDEX)?;
        let home = IndexFile::parse(PACKS_INDEX.as_ref(), &text).ok()?.home().map(|(name, _)| name.into());
        let files = bundled_files(&String::from_utf8_lossy(&text));
        (!files.is_empty()).then_some(Bundle { files, home })
    }
}

/// With no home, a test of the game leaves its saves in the bundle, from where they would replace the players'.
fn stray_files(bundle: &Bundle, last: Option<&Manifest>, new: &Manifest) -> Option<String> {
    let archives = new.files().map(|archive| archive.name.as_str());
    let own: HashSet<&str> = bundle.files.iter().map(String::as_str).chain(archives).chain([PACKS_INDEX]).collect();
    let had = |name: &str| last.and_then(|last| last.release.as_ref()).is_some_and(|release| release.has(name));
    let names = new.release.as_ref()?.files.keys().map(String::as_str);
    let stray = Vec::from_iter(names.filter(|name| !own.contains(name) && !had(name)).take(MAX_NAMED));
    (bundle.home.is_none() && !stray.is_empty()).then(|| {
        format!(
            "players also get files that were not bundled, such as {}; if your game wrote one, it replaces their own, so \
             remove it, and bundle with --home",
            stray.join(", ")
        )
    })
}

fn change_of_home(last: &Bundle, new: &Bundle) -> Option<String> {
    match (&last.home, &new.home) {
        (None, Some(_)) => {
            Some("the last version had no home, so the game will not find what it saved elsewhere".into())
        }
        (Some(old), new) if new.as_ref() != Some(old) => {
            Some(format!("the last version's home was {old}, so players who install afresh will not find their saves"))
        }
        _ => None,
    }
}

fn change_of_address(site: &Path, last: &Manifest, new: &Manifest) -> Option<String> {
    // An address may hold a password, so neither is shown.
    let warning = match (update_address(site, last)?, update_address(site, new)) {
        (_, None) => "this version was bundled without --updates, so its players will get no later one",
        (old, Some(new)) if old == new => return None,
        _ => "this version has another address for --updates; if that is wrong, its players will get no later one",
    };
    Some(warning.into())
}

/// A warning for each. `site` has the files of both.
pub(super) fn between(site: &Path, last: Option<&Manifest>, new: &Manifest) -> Vec<String> {
    let bundle = Bundle::of(site, new);
    let mut warnings = Vec::from_iter(bundle.as_ref().and_then(|bundle| stray_files(bundle, last, new)));
    let Some(last) = last else { return warnings };
    let groups = groups_of(new);
    let lost = groups_of(last).into_keys().filter(|name| !groups.contains_key(name));
    warnings.extend(lost.map(|name| format!("this version lacks the last one's optional group {name}")));
    warnings.extend(Bundle::of(site, last).zip(bundle).and_then(|(last, new)| change_of_home(&last, &new)));
    warnings.extend(change_of_address(site, last, new));
    warnings
}
