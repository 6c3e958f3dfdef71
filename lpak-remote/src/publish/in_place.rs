//! Describes a folder where it lies.

use std::fs;
use std::path::{Path, PathBuf};

use lpak_files::{AtomicFile, Stamp};
use lpak_writer::SigningKey;

use super::deltas::{Deltas, Older};
use super::lineup::Lineup;
use super::site_folder::{self, prepare, prepare_manifest, read_manifest, signatures_in};
use super::stamping::{Published, stamp};
use super::{block_hashes, describing, listing, secrets};
use crate::Result;
use crate::error::{cannot, damaged, invalid};
use crate::history::HISTORY_FILE;
use crate::manifest::{INDEX_FILE, MANIFEST_FILE, Manifest, SIGNATURE_FILE};
use crate::release::{DEFAULT_CHANNEL, Release};

/// What [`publish_with`] writes besides.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    previous: Vec<PathBuf>,
    compresses: bool,
    key: Option<SigningKey>,
}

impl Extras {
    /// Nothing.
    pub fn new() -> Extras {
        Extras::default()
    }

    /// A delta to each file from its version in `folder`, which is as it was once published. Repeatable.
    pub fn previous(mut self, folder: impl Into<PathBuf>) -> Extras {
        self.previous.push(folder.into());
        self
    }

    /// A compressed copy of each stored pack, for the first download.
    pub fn compress(self, on: bool) -> Extras {
        Extras { compresses: on, ..self }
    }

    /// The manifest's signature, with the present time. It covers every archive through its hash.
    pub fn sign(self, key: &SigningKey) -> Extras {
        Extras { key: Some(key.clone()), ..self }
    }
}

/// Checks the archives in `folder`, and writes `lpak-manifest.json` and `lpak-index.json` there. If the folder is a
/// bundle, all of its files are published.
///
/// The order is that of the folder's `packs.index`, or else gamedir order. If `only` names archives, just those are
/// read, and the others keep what was published for them. After a failure the published files are as they were.
pub fn publish(folder: impl AsRef<Path>, only: &[&str]) -> Result<Published> {
    publish_with(folder, only, &Extras::new())
}

fn read_previous(folder: &Path) -> Result<Manifest> {
    let never = || {
        invalid(format_args!(
            "{} was never published: it has no {MANIFEST_FILE} (lpak publish writes one)",
            folder.display()
        ))
    };
    read_manifest(&folder.join(MANIFEST_FILE))?.ok_or_else(never)
}

fn describe_archives(
    folder: &Path,
    lineup: &Lineup,
    only: &[&str],
    warnings: &mut Vec<String>,
) -> Result<(Manifest, String)> {
    secrets::refuse_in_folder(folder)?;
    if let Some(stranger) = only.iter().find(|name| lineup.archives.iter().all(|archive| archive.name != **name)) {
        return Err(invalid(format_args!("{stranger} is not one of the archives of {}", folder.display())));
    }
    warnings.extend(lineup.warnings.clone());
    let (manifest, index_text) = describing::describe(folder, lineup, only, warnings)?;
    if manifest.archives.is_empty() {
        let why = String::from_iter(warnings.iter().map(|warning| format!("; {warning}")));
        let fix = "lpak pack -o writes one, and --to publishes any folder";
        return Err(invalid(format_args!("{} has no archive to publish ({fix}){why}", folder.display())));
    }
    Ok((manifest, index_text))
}

/// If nothing else has changed, the manifest stays the same, and no player downloads it again.
fn stamp_if_changed(manifest: &mut Manifest, earlier: &[Manifest]) {
    let Some(release) = &mut manifest.release else { return };
    stamp(release, DEFAULT_CHANNEL, earlier, false);
    if let Some(last) = earlier.last().and_then(|last| last.release.as_ref())
        && *last == (Release { counter: last.counter, published: last.published, ..release.clone() })
    {
        *release = last.clone();
    }
}

/// As [`publish`]. An archive that has not changed keeps the extras that it was last published with.
pub fn publish_with(folder: impl AsRef<Path>, only: &[&str], extras: &Extras) -> Result<Published> {
    let folder = folder.as_ref();
    let mut earlier = extras.previous.iter().map(|folder| read_previous(folder)).collect::<Result<Vec<_>>>()?;
    let older = Vec::from_iter(
        extras.previous.iter().zip(&earlier).rev().map(|(folder, manifest)| Older::new(folder, manifest)),
    );
    let _lock = site_folder::lock(folder);
    if folder.join(HISTORY_FILE).exists() {
        return Err(invalid(format_args!(
            "{0} is a site with versions; add one with lpak publish DIR --to {0}",
            folder.display()
        )));
    }
    let last = Vec::from_iter(read_manifest(&folder.join(MANIFEST_FILE)).ok().flatten());
    let (mut deltas, lineup, mut warnings) =
        (Deltas::new(folder, &last, &older, extras.compresses), Lineup::of(folder)?, Vec::new());
    let stamps =
        || lineup.archives.iter().map(|archive| fs::metadata(folder.join(&archive.name)).ok().as_ref().map(Stamp::of));
    let stamps_before: Vec<_> = stamps().collect();
    let (mut manifest, index_text) = match listing::program_of_bundle(folder) {
        Some(_) => listing::describe(folder, &mut warnings)?,
        None => describe_archives(folder, &lineup, only, &mut warnings)?,
    };
    manifest.release.iter_mut().for_each(|release| release.in_place = true);
    let recipes = deltas.add_to(&mut manifest, only, &mut warnings)?;
    let hashes = block_hashes::add_to(&mut manifest, &last, folder)?;
    earlier.extend(last);
    let folders = extras.previous.iter().map(PathBuf::as_path).chain([folder]);
    let records = super::earlier::add_to(&mut manifest, folder, &Vec::from_iter(folders.zip(&earlier)))?;
    stamp_if_changed(&mut manifest, &earlier);

    let signatures =
        Vec::from_iter(extras.previous.iter().map(PathBuf::as_path).chain([folder]).flat_map(signatures_in));
    let [new_signature, new_manifest] = prepare_manifest(folder, &manifest, extras.key.as_ref(), &signatures)?;
    if new_manifest.is_some() && folder.join(SIGNATURE_FILE).exists() && extras.key.is_none() {
        warnings
            .push(format!("{SIGNATURE_FILE} no longer matches, so players who trust a key get no update; sign again"));
    } else if manifest.release.is_some() && lineup.has_keys && extras.key.is_none() {
        warnings.push("packs.index trusts a key, so players take an update only if it is published with --sign".into());
    }
    let files = [prepare(folder, INDEX_FILE, &index_text)?, new_signature, new_manifest];
    let changed =
        stamps().zip(stamps_before).position(|(now, before)| now != before).map(|at| lineup.archives[at].name.as_str());
    if let Some(changed) = changed.or((Lineup::of(folder)? != lineup).then_some("the list of archives")) {
        return Err(damaged(format_args!("{changed} changed while it was being published; try again")));
    }
    hashes.put_in_place(folder)?;
    records.put_in_place(folder)?;
    deltas.put_in_place().map_err(cannot("write into", folder))?;
    files.into_iter().flatten().try_for_each(AtomicFile::commit).map_err(cannot("write into", folder))?;
    Ok(Published::of(&manifest, recipes, warnings))
}
