//! Compares a folder with a release, and decides what happens to each name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::survey::{Found, Survey};
use crate::Result;
use crate::error::invalid;
use crate::local::Record;
use crate::manifest::{Hosted, Manifest};
use crate::release::{File, LAUNCH_FILE, PACKS_INDEX, Release, destination};

/// As the kernel allows.
const MAX_LINKS: usize = 40;

/// Where a new file comes from.
pub(super) enum Source<'a> {
    /// The host, with any file here that one of its patches needs, and that file's hash.
    Host(Hosted<'a>, Option<(String, PathBuf)>),
    /// The folder has it under another name.
    Copy(PathBuf),
    Link,
}

/// A name that gets other contents.
pub(super) struct Put<'a> {
    pub(super) name: &'a str,
    pub(super) source: Source<'a>,
    /// Without its time.
    pub(super) record: Record,
    pub(super) is_archive: bool,
    /// Whether what has the name now is to be kept.
    pub(super) replaces_players: bool,
}

#[derive(Default)]
pub(super) struct Changes<'a> {
    pub(super) puts: Vec<Put<'a>>,
    pub(super) removals: Vec<String>,
    /// What stays, as it is to be remembered.
    pub(super) kept: BTreeMap<String, Record>,
    /// Files of the last release that this one lacks, and that stay because the player has changed them.
    pub(super) left_behind: Vec<String>,
    /// Files that the release has not changed, and that stay as the player or the game has changed them.
    pub(super) edited: Vec<String>,
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    /// With the name that the release has it under.
    File(&'a str, &'a File),
    Link(&'a str),
}

/// The files and links to install. Where links cannot be made, one to a file is a copy of that.
fn wanted<'a>(release: &'a Release, left_out: &HashSet<&str>, has_links: bool) -> Result<BTreeMap<&'a str, Entry<'a>>> {
    let files = release.files.iter().filter(|(name, _)| *name != PACKS_INDEX && !left_out.contains(name.as_str()));
    let mut all = BTreeMap::from_iter(files.map(|(name, file)| (name.as_str(), Entry::File(name, file))));
    for (name, target) in &release.links {
        let chain = std::iter::successors(Some(name.clone()), |link| destination(link, release.links.get(link)?));
        let file =
            || release.files.get_key_value(&chain.take(MAX_LINKS).last()?).map(|(name, file)| Entry::File(name, file));
        let refuse = || invalid(format_args!("{name} is a link to a folder, and no link can be made here"));
        all.insert(name, if has_links { Entry::Link(target) } else { file().ok_or_else(refuse)? });
    }
    Ok(all)
}

/// Windows and macOS would take two such names for one file, and Windows cannot hold some at all.
fn check_names(release: &Release) -> Result<()> {
    let mut seen = HashMap::new();
    for name in release.names() {
        let twin = seen.insert(name.to_lowercase(), name).filter(|_| cfg!(any(windows, target_vendor = "apple")));
        if twin.is_some() || !lpak_files::can_hold(name) {
            return Err(invalid(format_args!("this system cannot hold the release's file {name}")));
        }
    }
    Ok(())
}

impl<'a> Changes<'a> {
    /// With `repairs`, a file that the player has changed is put back too.
    pub(super) fn find(
        survey: &mut Survey<'_>,
        (manifest, release): (&'a Manifest, &'a Release),
        left_out: &HashSet<&str>,
        has_links: bool,
        repairs: bool,
    ) -> Result<Changes<'a>> {
        check_names(release)?;
        let (wanted, mut changes) = (wanted(release, left_out, has_links)?, Changes::default());
        let archives: HashMap<&str, _> = manifest.files().map(|archive| (archive.name.as_str(), archive)).collect();
        let by_hash: HashMap<String, String> =
            survey.records.iter().map(|(name, own)| (own.sha256.clone(), name.clone())).collect();
        for name in Vec::from_iter(survey.records.keys().filter(|name| !wanted.contains_key(name.as_str())).cloned()) {
            match survey.look(&name) {
                Found::Nothing | Found::Folder | Found::Behind(_) => {}
                _ if survey.is_as_installed(&name) => changes.removals.push(name),
                _ => changes.left_behind.push(name),
            }
        }
        let removed: HashSet<String> = changes.removals.iter().cloned().collect();
        // Where case is ignored, a name that has changed only in that would seem to be here already.
        let removed_folded: HashMap<String, &String> = removed.iter().map(|name| (name.to_lowercase(), name)).collect();
        for (&name, &entry) in &wanted {
            let (found, old_spelling) = (survey.look(name), removed_folded.get(&name.to_lowercase()));
            let is_renamed = old_spelling.is_some();
            if let Found::Behind(obstacle) = &found
                && !removed.contains(obstacle)
            {
                // A player may move a folder, such as that of the saves, and leave a link to it.
                let is_same = |last: &&Record| matches!(entry, Entry::File(_, file) if file.sha256 == last.sha256);
                if let Some(last) = survey.records.get(name).filter(is_same).filter(|_| survey.path_of(name).exists()) {
                    changes.kept.insert(name.into(), last.clone());
                    continue;
                }
                let path = survey.path_of(obstacle);
                return Err(invalid(format_args!(
                    "{} is a file or a link, and is in the way of {name}; move it",
                    path.display()
                )));
            }
            let (origin, file) = match entry {
                Entry::File(origin, file) => (origin, file),
                Entry::Link(target) => {
                    let record = Record { link: target.into(), ..Record::default() };
                    if matches!(&found, Found::Link(own) if own == Path::new(target)) && !is_renamed {
                        changes.kept.insert(name.into(), record);
                    } else {
                        let replaces_players = !survey.is_as_installed(name);
                        changes.puts.push(Put {
                            name,
                            source: Source::Link,
                            record,
                            is_archive: false,
                            replaces_players,
                        });
                    }
                    continue;
                }
            };
            let (hash, archive) = (survey.hash_of(name), archives.get(origin));
            let record = Record {
                sha256: file.sha256.clone(),
                executable: file.executable,
                size: file.size,
                ..Record::default()
            };
            let last = survey.records.get(name).filter(|last| last.sha256 == file.sha256).cloned();
            let is_older_version = file.patches.iter().any(|patch| Some(&patch.base) == hash.as_ref());
            let may_be_edited = archive.is_none() && !file.executable && name != LAUNCH_FILE && !is_older_version;
            match (found, last) {
                _ if is_renamed => {}
                (Found::File(found), _) if hash.as_ref() == Some(&file.sha256) || survey.arriving.contains(name) => {
                    changes.kept.insert(name.into(), Record { modified: found.modified().ok(), ..record });
                    continue;
                }
                // A game may write to a file that it shipped with, such as its settings.
                (Found::File(_), Some(last)) if may_be_edited && !repairs => {
                    changes.edited.push(name.into());
                    changes.kept.insert(name.into(), last);
                    continue;
                }
                _ => {}
            }
            let is_damaged_archive = archive.is_some() && survey.records.contains_key(name) && !survey.is_recognised;
            // Where case counts, the player may have a file of their own under the new spelling.
            let is_old_spelling = old_spelling.is_some_and(|old| hash.is_some() && survey.hash_of(old) == hash);
            let replaces_players =
                !(is_older_version || is_damaged_archive || is_old_spelling || survey.is_as_installed(name));
            let mut here = |sha256: &String| {
                let other = by_hash.get(sha256).filter(|other| survey.hash_of(other).as_ref() == Some(sha256));
                let own = other.map(String::as_str).or((hash.as_ref() == Some(sha256)).then_some(name));
                own.map(|own| survey.path_of(own))
            };
            let source = here(&file.sha256).map(Source::Copy).unwrap_or_else(|| {
                let base = file
                    .patches
                    .iter()
                    .filter(|patch| !patch.base.is_empty())
                    .find_map(|own| Some((own.base.clone(), here(&own.base)?)));
                let recipes = archive.map_or(&[][..], |archive| &archive.recipes);
                let File { size, sha256, patches, .. } = file;
                Source::Host(
                    Hosted { name, path: manifest.path_of(origin, sha256), size: *size, sha256, recipes, patches },
                    base,
                )
            });
            changes.puts.push(Put { name, source, record, is_archive: archive.is_some(), replaces_players });
        }
        Ok(changes)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.puts.iter().map(|put| put.name).chain(self.removals.iter().map(String::as_str))
    }
}
