//! What is in a player's folder, and whose it is.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::index::bundled_files;
use crate::hash;
use crate::local::{Folder, INSTALLED_FILE, Installed, Record};
use crate::manifest::Archive;
use crate::release::{LAUNCH_FILE, Release, fault_of_name};

/// What has a name.
pub(super) enum Found {
    Nothing,
    File(Metadata),
    Link(PathBuf),
    Folder,
    /// This name above it is a link or a file, so it is not looked for.
    Behind(String),
}

pub(super) struct Survey<'a> {
    folder: &'a Path,
    /// What earlier fetches have installed.
    pub(super) records: BTreeMap<String, Record>,
    /// Files that are the game's, whatever they hold: fetched archives, and those of a bundle that came another way.
    games_own: HashSet<String>,
    /// Whether the records are those of a version that the folder only seems to hold.
    pub(super) is_recognised: bool,
    trusts_times: bool,
    hashes: HashMap<String, String>,
    /// The packs whose stubs stand for the versions that are wanted.
    pub(super) arriving: HashSet<String>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(
        folder: &'a Path,
        fetched: &Folder,
        installed: Option<&Installed>,
        trusts_times: bool,
    ) -> Survey<'a> {
        let (mut records, mut games_own) = (installed.map(|own| own.files.clone()).unwrap_or_default(), HashSet::new());
        if installed.is_none() {
            games_own.extend(bundled_files(&fetched.index().text));
            for (name, known) in fetched.fetched_archives() {
                let (sha256, modified) = known.unzip();
                let size = folder.join(&name).metadata().map_or(0, |found| found.len());
                records.insert(
                    name.clone(),
                    Record { sha256: sha256.unwrap_or_default(), size, modified, ..Record::default() },
                );
                games_own.insert(name);
            }
        }
        // The names come from files that the player can edit.
        records.retain(|name, _| fault_of_name(name).is_none());
        Survey {
            folder,
            records,
            games_own,
            is_recognised: false,
            trusts_times,
            hashes: HashMap::new(),
            arriving: HashSet::new(),
        }
    }

    /// Takes the folder for a copy of `version`. Its files are then known by their hashes.
    pub(super) fn take_for(&mut self, version: &Installed) {
        (self.records, self.is_recognised) = (version.files.clone(), true);
        self.games_own.retain(|name| !version.files.contains_key(name));
    }

    pub(super) fn count_as_here<'b>(&mut self, arriving: impl Iterator<Item = &'b Archive>) {
        self.arriving.extend(arriving.map(|archive| archive.name.clone()));
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(super) fn look(&self, name: &str) -> Found {
        let find = |name: &str| lpak_files::settled(&self.path_of(name), Path::symlink_metadata).ok();
        let mut folders = name.match_indices('/').map(|(at, _)| &name[..at]);
        if let Some(obstacle) = folders.find(|folder| find(folder).is_some_and(|found| !found.is_dir())) {
            return Found::Behind(obstacle.into());
        }
        match find(name) {
            None => Found::Nothing,
            Some(found) if found.is_dir() => Found::Folder,
            Some(found) if found.is_file() => Found::File(found),
            Some(_) => Found::Link(self.path_of(name).read_link().unwrap_or_default()),
        }
    }

    /// `None` unless it is a file that can be read.
    pub(super) fn hash_of(&mut self, name: &str) -> Option<String> {
        let Found::File(found) = self.look(name) else { return None };
        let is_untouched = |record: &&Record| record.size == found.len() && record.modified == found.modified().ok();
        match self
            .records
            .get(name)
            .filter(is_untouched)
            .filter(|record| self.trusts_times && !record.sha256.is_empty())
        {
            Some(record) => Some(record.sha256.clone()),
            None if let Some(known) = self.hashes.get(name) => Some(known.clone()),
            None => hash::of_file(&self.path_of(name))
                .ok()
                .inspect(|hash| _ = self.hashes.insert(name.into(), hash.clone())),
        }
    }

    /// Whether nothing of the player's would be lost with it.
    pub(super) fn is_as_installed(&mut self, name: &str) -> bool {
        match self.look(name) {
            Found::Nothing | Found::Behind(_) => true,
            Found::File(_) if self.games_own.contains(name) => true,
            Found::File(_) if lpak_files::PartialFiles::key_at(&self.path_of(name)).is_some() => true,
            Found::File(_) => {
                let installed = self.records.get(name).map(|record| record.sha256.clone());
                installed.is_some() && installed == self.hash_of(name)
            }
            Found::Link(target) => {
                self.games_own.contains(name)
                    || self.records.get(name).is_some_and(|own| target == Path::new(&own.link))
            }
            Found::Folder => lpak_files::names_in(&self.path_of(name)).is_ok_and(|children| {
                children
                    .iter()
                    .all(|own| own.to_str().is_some_and(|own| self.is_as_installed(&format!("{name}/{own}"))))
            }),
        }
    }
}

/// Whether the folder is a bundle that was made after `release`, and never published. A developer who tries one must not
/// have it updated to an older version.
pub(crate) fn is_unpublished_build(folder: &Path, release: &Release) -> bool {
    let path = folder.join(LAUNCH_FILE);
    let published = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(release.published));
    let Ok(build) = hash::of_file(&path) else { return false };
    // `lpak bundle` removes this record, so a folder that has one is a player's.
    !folder.join(INSTALLED_FILE).exists()
        && !release.knows_marker(&build)
        && path.metadata().and_then(|found| found.modified()).ok() > published
}
