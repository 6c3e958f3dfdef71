//! Writes the metadata for a folder of archives.

mod lineup;
mod recipes;
mod secrets;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use lpak_archive::Hint;
use lpak_files::{AtomicFile, Stamp, read_within};
use lpak_writer::SigningKey;

use self::lineup::Lineup;
use self::recipes::{Recipes, Release};
use crate::catalogue::Catalogue;
use crate::contents::{Contents, NameIndex};
use crate::error::{cannot, damaged, invalid};
use crate::manifest::{
    Archive, FORMAT, Fingerprint, INDEX_FILE, MANIFEST_FILE, MAX_MANIFEST_SIZE, MAX_SIGNATURE_SIZE, Manifest,
    SIGNATURE_FILE,
};
use crate::{Result, hash, signature};

/// What [`publish`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Published {
    /// The names of the published archives, lowest first.
    pub archives: Vec<String>,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The names of the deltas and compressed copies, which must be uploaded too.
    pub recipes: Vec<String>,
    /// What was left out, or may be a mistake.
    pub warnings: Vec<String>,
}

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

    /// A delta to each pack from its version in `folder`, which is as it was once published. Repeatable.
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

type Known = HashMap<String, (Fingerprint, Contents)>;

/// Checks the archives in `folder`, and writes `lpak-manifest.json` and `lpak-index.json` there.
///
/// The order is that of the folder's `packs.index`, or else gamedir order. If `only` names archives, just those are
/// read, and the others keep what was published for them. After a failure the published files are as they were.
pub fn publish(folder: impl AsRef<Path>, only: &[&str]) -> Result<Published> {
    publish_with(folder, only, &Extras::new())
}

/// As [`publish`]. An archive that has not changed keeps the extras that it was last published with.
pub fn publish_with(folder: impl AsRef<Path>, only: &[&str], extras: &Extras) -> Result<Published> {
    let folder = folder.as_ref();
    let previous = extras.previous.iter().map(|folder| Release::read(folder)).collect::<Result<Vec<_>>>()?;
    // Two publishers must not each leave one file of the set. A lock on the folder leaves no file for a kill to leave
    // on the site, but Windows has no such lock.
    let folder_lock = fs::File::open(folder).ok().filter(|opened| opened.lock().is_ok());
    let _lock_file = folder_lock.is_none().then(|| lpak_files::Lock::take(folder, Duration::MAX));
    let recipes = Recipes::new(folder, &previous, extras.compresses);
    lpak_files::sweep(folder);
    secrets::refuse_in_folder(folder)?;
    let lineup = Lineup::of(folder)?;
    if let Some(stranger) = only.iter().find(|name| lineup.archives.iter().all(|archive| archive.name != **name)) {
        return Err(invalid(format_args!("{stranger} is not one of the archives of {}", folder.display())));
    }
    let stamps =
        || lineup.archives.iter().map(|archive| fs::metadata(folder.join(&archive.name)).ok().as_ref().map(Stamp::of));
    let stamps_before: Vec<_> = stamps().collect();
    let mut warnings = lineup.warnings.clone();
    let known = learn(folder, &lineup, only, &mut warnings)?;

    let mut archives = lineup.archives.clone();
    archives.retain_mut(|archive| {
        let own =
            known.get(&archive.name).map(|(own, _)| (archive.size, archive.sha256) = (own.size, own.sha256.clone()));
        own.is_some()
    });
    let index = NameIndex {
        format: FORMAT,
        archives: BTreeMap::from_iter(known.into_iter().map(|(name, (_, contents))| (name, contents))),
    };
    let index_text = serde_json::to_string(&index).map_err(invalid)? + "\n";
    let mut manifest = Manifest {
        format: FORMAT,
        index: Fingerprint::of(index_text.as_bytes()),
        ignore_case: lineup.ignore_case,
        windows_names: lineup.windows_names,
        archives,
        is_vouched_for: false,
        sha256: String::new(),
    };
    if manifest.archives.is_empty() {
        let why = String::from_iter(warnings.iter().map(|warning| format!("; {warning}")));
        return Err(invalid(format_args!(
            "{} has no archive to publish (lpak pack -o writes one){why}",
            folder.display()
        )));
    }
    manifest.check()?;
    if lineup.has_index {
        require_bases(&index)?;
    }
    let catalogue = Catalogue::new(&manifest, &index.archives)?;
    let spare = manifest.archives.partition_point(|archive| archive.on_demand);
    let ordered = catalogue.in_order_of_need(&manifest.archives[..spare]);
    manifest.archives.splice(..spare, ordered);
    let names: Vec<String> = manifest.files().map(|archive| archive.name.clone()).collect();
    catalogue.with_needs(names.clone(), &mut |warning| warnings.push(warning));

    let recipe_names = recipes.add_to(&mut manifest, only, &mut warnings)?;

    let manifest_text = serde_json::to_string_pretty(&manifest).map_err(invalid)? + "\n";
    let last_signature = read_within(&folder.join(SIGNATURE_FILE), MAX_SIGNATURE_SIZE)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let signature =
        extras.key.as_ref().map(|key| signature::write(manifest_text.as_bytes(), key, last_signature.as_deref()));
    let new_signature = signature.map(|text| prepare(folder, SIGNATURE_FILE, &text)).transpose()?.flatten();
    let new_manifest = prepare(folder, MANIFEST_FILE, &manifest_text)?;
    if new_manifest.is_some() && last_signature.is_some() && extras.key.is_none() {
        warnings
            .push(format!("{SIGNATURE_FILE} no longer matches, so players who trust a key get no update; sign again"));
    }
    let files = [prepare(folder, INDEX_FILE, &index_text)?, new_signature, new_manifest];
    let changed =
        stamps().zip(stamps_before).position(|(now, before)| now != before).map(|at| lineup.archives[at].name.as_str());
    if let Some(changed) = changed.or((Lineup::of(folder)? != lineup).then_some("the list of archives")) {
        return Err(damaged(format_args!("{changed} changed while it was being published; try again")));
    }
    recipes.put_in_place().map_err(cannot("write into", folder))?;
    files.into_iter().flatten().try_for_each(AtomicFile::commit).map_err(cannot("write into", folder))?;
    Ok(Published {
        archives: names,
        bytes: manifest.files().map(|archive| archive.size).sum(),
        recipes: recipe_names,
        warnings,
    })
}

/// An index that lists a patch without its base does not mount, here or for any player.
fn require_bases(index: &NameIndex) -> Result<()> {
    let ids: HashSet<&String> = index.archives.values().filter_map(|contents| contents.id.as_ref()).collect();
    match index.archives.iter().find(|(_, contents)| contents.needed_ids().any(|base| !ids.contains(base))) {
        Some((patch, _)) => Err(invalid(format_args!(
            "{patch} is a patch for a pack that packs.index does not list (was its base rebuilt?)"
        ))),
        None => Ok(()),
    }
}

fn learn(folder: &Path, lineup: &Lineup, only: &[&str], warnings: &mut Vec<String>) -> Result<Known> {
    let mut old = if only.is_empty() { None } else { published_before(folder) };
    let published_at = fs::metadata(folder.join(MANIFEST_FILE)).and_then(|manifest| manifest.modified()).ok();
    let mut known = Known::new();
    for archive @ Archive { name, .. } in &lineup.archives {
        let path = folder.join(name);
        match old.as_mut().filter(|_| !only.contains(&name.as_str())).map(|old| old.remove(name)) {
            _ if known.contains_key(name) => {}
            None => drop(known.insert(name.clone(), read(archive, &path, warnings)?)),
            Some(None) => warnings.push(format!("{name} is new but was not named, so it is not published")),
            Some(Some(kept)) => {
                let found = path.metadata().map_err(cannot("read", &path))?;
                if found.len() != kept.0.size || found.modified().ok() > published_at {
                    warnings.push(format!("{name} has changed but was not named, so downloads of it may fail"));
                }
                known.insert(name.clone(), kept);
            }
        }
    }
    Ok(known)
}

/// `None` if there is nothing whole to build on. Every archive is read then.
fn published_before(folder: &Path) -> Option<Known> {
    let manifest = Manifest::parse(&read_within(&folder.join(MANIFEST_FILE), MAX_MANIFEST_SIZE).ok()?).ok()?;
    let index = read_within(&folder.join(INDEX_FILE), manifest.index.size)
        .ok()
        .filter(|bytes| Fingerprint::of(bytes) == manifest.index)?;
    let mut contents = NameIndex::parse(&index).ok()?.archives;
    let facts = manifest.files().map(|archive| {
        let fingerprint = Fingerprint { size: archive.size, sha256: archive.sha256.clone() };
        Some((archive.name.clone(), (fingerprint, contents.remove(&archive.name)?)))
    });
    facts.collect()
}

fn read(listed: &Archive, path: &Path, warnings: &mut Vec<String>) -> Result<(Fingerprint, Contents)> {
    let blame = |cause: crate::Error| cause.within(format_args!("cannot publish {}", path.display()));
    if !path.metadata().map_err(cannot("publish", path))?.is_file() {
        return Err(blame(invalid("it is not a regular file")));
    }
    let (hasher, size) = fs::File::open(path).and_then(hash::start_with).map_err(cannot("read", path))?;
    let archive = listed.open(path, &[]).map_err(blame)?;
    if let Some(problem) = archive.verify().into_iter().next() {
        return Err(damaged(problem).within("cannot publish"));
    }
    secrets::refuse_in_archive(&archive).map_err(blame)?;
    let wording = |hint| (hint == Hint::Encoding).then_some("such as \"encoding shift_jis\" in packs.index");
    warnings.extend(archive.warnings().map(|warning| warning.worded(wording)));
    Ok((Fingerprint { size, sha256: hash::finish(hasher) }, Contents::of(&archive).map_err(blame)?))
}

/// A flushed replacement for a published file, or `None` if it has this text already.
fn prepare(folder: &Path, name: &str, text: &str) -> Result<Option<AtomicFile>> {
    let path = folder.join(name);
    if read_within(&path, text.len() as u64).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(None);
    }
    let write = || {
        let new = AtomicFile::create(&path, 0o666)?;
        new.file().write_all(text.as_bytes())?;
        // nginx makes an ETag of the size and the whole seconds of this time, so it must not repeat.
        let old_time = fs::metadata(&path).and_then(|old| old.modified()).ok();
        if let Some(later) = old_time
            .and_then(|time| time.checked_add(Duration::from_secs(1)))
            .filter(|later| *later > SystemTime::now())
        {
            new.file().set_modified(later)?;
        }
        new.file().sync_all().map(|()| Some(new))
    };
    write().map_err(cannot("write", &path))
}
