//! Downloads a release's new files beside the old ones, and then switches the folder to them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use lpak_files::{AtomicFile, FETCH_FOLDER, Step, Switch, read_within};
use lpak_format::Name;
use lpak_reader::unstable::mounting::IndexFile;

use super::changes::{Changes, Put, Source};
use super::modes::{has_links, make_link, set_executable};
use super::purpose::Purpose;
use super::recognising::recognise;
use super::survey::Survey;
use super::{index, selection};
use crate::download::{self, Planned, Update};
use crate::error::{cannot, damaged, invalid};
use crate::local::{
    Choices, Folder, INSTALLED_FILE, IndexText, Installed, Record, keep_archives, keep_index, staged_name,
};
use crate::manifest::{FORMAT, Hosted, Manifest};
use crate::release::{LAUNCH_FILE, PACKS_INDEX, Release};
use crate::session::Session;
use crate::stream::Streams;
use crate::{Result, hash};

/// Has what an update took the place of, if that was not as it was installed.
const REPLACED_FOLDER: &str = ".lpak-replaced";
/// A launcher's lock ends as it becomes the game, which has yet to load its libraries.
const TIME_TO_LOAD: Duration = Duration::from_millis(300);

/// One folder's way to one release.
pub(crate) struct Installation<'a> {
    manifest: &'a Manifest,
    release: &'a Release,
    folder: Folder,
    path: PathBuf,
    /// What the folder holds, if that is known.
    last: Option<Installed>,
    /// Whether a fetch has put a release there. Otherwise any copy of the game came another way.
    has_record: bool,
    left_out: HashSet<&'a str>,
    changes: Changes<'a>,
    repairs: bool,
}

impl<'a> Installation<'a> {
    pub(crate) fn plan(
        session: &mut Session,
        folder: Folder,
        manifest: &'a Manifest,
        release: &'a Release,
        purpose: Purpose,
    ) -> Result<Installation<'a>> {
        let (path, left_out) = (session.folder.clone(), selection::left_out(manifest, &session.choices.groups));
        let has_links = cfg!(unix) && (release.links.is_empty() || session.is_dry_run || has_links(&folder.scratch()));
        let (mut last, repairs) = (Installed::read(&path)?, purpose == Purpose::Fetch { repairs: true });
        let (mut survey, has_record) = (Survey::new(&path, &folder, last.as_ref(), !repairs), last.is_some());
        if !has_record && !folder.index().is_fetched() {
            last = recognise(session, &mut survey, folder.index(), release, purpose)?;
            last.iter().for_each(|version| survey.take_for(version));
        }
        if session.streams != Streams::No {
            survey.count_as_here(manifest.files().filter(|own| folder.is_arriving(&own.name, &own.sha256)));
        }
        let changes = Changes::find(&mut survey, (manifest, release), &left_out, has_links, repairs)?;
        // A slip in the folder's name, or a host that was only to give archives, must not replace what lives there.
        let is_the_games =
            has_record || manifest.is_vouched_for || index::bundled_program(&folder.index().text).is_some();
        if let Some(put) =
            changes.puts.iter().find(|put| put.replaces_players && !put.is_archive && !is_the_games && !repairs)
        {
            let fix = format!("move it, or fetch with --repair, which keeps it in {REPLACED_FOLDER}");
            return Err(invalid(format_args!(
                "{} is in the way of a published file; {fix}",
                path.join(put.name).display()
            )));
        }
        Ok(Installation { manifest, release, folder, path, last, has_record, left_out, changes, repairs })
    }

    /// The files that are new or have changed.
    pub(crate) fn updated(&self) -> Vec<String> {
        let index = self.index_to_download().map(|own| own.name);
        self.changes.puts.iter().map(|put| put.name).chain(index).map(Into::into).collect()
    }

    pub(crate) fn removed(&self) -> Vec<String> {
        self.changes.removals.clone()
    }

    /// Lowest first.
    pub(crate) fn archives(&self) -> Vec<String> {
        self.manifest
            .files()
            .map(|archive| archive.name.clone())
            .filter(|name| !self.left_out.contains(name.as_str()))
            .collect()
    }

    fn staged_name(put: &Put<'_>) -> String {
        staged_name(put.name, &put.record.sha256)
    }

    /// The published index, if the folder has that text.
    fn known_index(&self, sha256: &str) -> Option<&str> {
        let texts = self.last.iter().map(|last| last.index.as_str()).chain([self.folder.index().text.as_str()]);
        texts.into_iter().find(|text| hash::of_bytes(text.as_bytes()) == sha256)
    }

    fn index_to_download(&self) -> Option<Hosted<'a>> {
        let file = self.release.files.get(PACKS_INDEX).filter(|file| self.known_index(&file.sha256).is_none())?;
        let path = self.manifest.path_of(PACKS_INDEX, &file.sha256);
        Some(Hosted { name: PACKS_INDEX, path, size: file.size, sha256: &file.sha256, recipes: &[], patches: &[] })
    }

    /// What is not yet staged.
    fn downloads(&self) -> Vec<Update<'a>> {
        let removed = self.changes.removals.iter().filter(|name| name.to_lowercase().ends_with(".lpak"));
        let from_host = self.changes.puts.iter().filter_map(|put| match &put.source {
            Source::Host(file, base) => Some((file.clone(), base.clone(), put.is_archive)),
            Source::Copy(_) | Source::Link => None,
        });
        let update = |(file, base, is_archive): (Hosted<'a>, _, bool)| {
            // A new version may come under a new name.
            let older = [file.name].into_iter().chain(removed.clone().map(String::as_str)).filter(|_| is_archive);
            let older = older.map(|name| self.path.join(name)).collect();
            Update { target: self.folder.staged(file.name, file.sha256), file, older, base }
        };
        // A download gets this name only once it is verified.
        let is_staged = |own: &Update<'_>| match self.repairs {
            true => self.folder.is_staged(&own.file),
            false => own.target.metadata().is_ok_and(|found| found.len() == own.file.size),
        };
        let index = self.index_to_download().map(|file| (file, None, false));
        index.into_iter().chain(from_host).map(update).filter(|own| !is_staged(own)).collect()
    }

    pub(crate) fn is_downloaded(&self) -> bool {
        self.downloads().is_empty()
    }

    pub(crate) fn planned(&self, session: &mut Session) -> Result<Vec<Planned>> {
        self.downloads().iter().map(|own| download::plan(&mut session.http, &session.hosts.origin, own)).collect()
    }

    /// Puts every new file beside the old ones.
    pub(crate) fn stage(&self, session: &mut Session) -> Result<()> {
        let downloads = self.downloads();
        if !downloads.is_empty() {
            self.sweep_other_releases();
            session.stage(&self.folder, self.manifest, &downloads)?;
        }
        for put in &self.changes.puts {
            let staged = self.path.join(Installation::staged_name(put));
            let copy = |original: &Path| {
                let mut new = AtomicFile::create(&staged, 0o666)?;
                io::copy(&mut File::open(original)?, &mut new)?;
                new.commit()
            };
            let made = match &put.source {
                Source::Link => make_link(&put.record.link, &staged),
                Source::Copy(original) if !staged.exists() => copy(original),
                Source::Copy(_) | Source::Host(..) => Ok(()),
            };
            let with_mode =
                |()| if put.record.link.is_empty() { set_executable(&staged, put.record.executable) } else { Ok(()) };
            made.and_then(with_mode).map_err(cannot("write", &staged))?;
        }
        Ok(())
    }

    fn published_files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.release.files.iter().map(|(name, file)| (name.as_str(), file.sha256.as_str()))
    }

    /// An update that was downloaded and never used would be a third version.
    fn sweep_other_releases(&self) {
        // A fetch of archives that was killed has left the index pointing at staged files.
        if self.last.is_none() {
            return;
        }
        let own =
            self.published_files().map(|(name, sha256)| staged_name(name, sha256).split_off(FETCH_FOLDER.len() + 1));
        let own = Vec::from_iter(own);
        self.folder.sweep(self.published_files(), &Vec::from_iter(own.iter().map(String::as_str)));
    }

    fn published_index(&self) -> Result<String> {
        let Some(file) = self.release.files.get(PACKS_INDEX) else { return Ok(IndexText::of_archives(self.manifest)) };
        if let Some(text) = self.known_index(&file.sha256) {
            return Ok(text.into());
        }
        let path = self.folder.staged(PACKS_INDEX, &file.sha256);
        String::from_utf8(read_within(&path, IndexFile::MAX_SIZE).map_err(cannot("read", &path))?).map_err(damaged)
    }

    fn has_edited_index(&self) -> bool {
        self.has_record
            && self.last.as_ref().is_some_and(|last| index::is_edited_within(&last.index, self.folder.index()))
    }

    /// The folder's next index, if that has to be put in place.
    fn next_index(&self, published: &str, choices: &Choices) -> Result<Option<String>> {
        let here = self.folder.index();
        let last = match &self.last {
            // It was recognised as a copy of this very version.
            Some(last) if !self.has_record && last.index.is_empty() => published,
            Some(last) => &last.index,
            None => "",
        };
        let is_same =
            self.last.as_ref().is_some_and(|last| last.index == published && last.choices.groups == choices.groups);
        let text = match is_same && !self.repairs && self.has_edited_index() {
            true => here.text.clone(),
            false => {
                index::merged(&index::without(published, &self.left_out)?, last, here, self.replaces_other_index())
            }
        };
        IndexFile::parse(&here.path, text.as_bytes()).map_err(|cause| invalid(cause).within("nothing was changed"))?;
        // A reader notices a switch by that of the index, even if its text stays the same.
        let is_due = text.trim_start_matches('\u{feff}') != here.text || self.changes.names().next().is_some();
        Ok((is_due && !(text.is_empty() && here.text.is_empty())).then_some(text))
    }

    fn next_state(&self, choices: &Choices, index: String) -> Installed {
        let mut files = self.changes.kept.clone();
        for put in &self.changes.puts {
            let modified =
                self.path.join(Installation::staged_name(put)).symlink_metadata().and_then(|own| own.modified()).ok();
            files.insert(
                put.name.into(),
                Record { modified: modified.filter(|_| put.record.link.is_empty()), ..put.record.clone() },
            );
        }
        Installed {
            format: FORMAT,
            choices: choices.clone(),
            version: self.release.version.clone(),
            counter: self.release.counter,
            program: self.release.program.clone(),
            index,
            files,
            empty_folders: self.release.empty_folders.clone(),
        }
    }

    fn stage_text(&self, name: &str, text: &[u8]) -> Result<String> {
        let staged = staged_name(name, "text");
        lpak_files::replace(&self.path.join(&staged), text).map_err(cannot("write into", &self.path))?;
        Ok(staged)
    }

    /// With no launcher to finish a switch, the program is taken away first and comes back last. It never meets a mix.
    fn program_to_hold_back(&self) -> Option<&str> {
        let program = self.last.as_ref().map_or(&self.release.program, |last| &last.program);
        let has_launcher = self.path.join(LAUNCH_FILE).exists() && self.release.has(LAUNCH_FILE);
        let is_only_archives = self.changes.puts.iter().all(|put| put.is_archive) && !self.manifest.archives.is_empty();
        let is_needed = !has_launcher && !is_only_archives && self.changes.names().count() > 1;
        Some(program.as_str()).filter(|name| is_needed && self.release.has(name) && self.path.join(name).is_file())
    }

    fn steps(&self, index: Option<&str>, state: &Installed, warn: &mut dyn FnMut(String)) -> Result<Vec<Step>> {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let mut count = 0;
        let mut step = |name: &str, staged: Option<String>, is_players: bool| {
            count += 1;
            let aside = if is_players {
                format!("{REPLACED_FOLDER}/{time}/{name}")
            } else {
                format!("{FETCH_FOLDER}/old/{time}-{count}")
            };
            if is_players {
                warn(format!("{name} was not the game's own, or had been changed; that one is now {aside}"));
            }
            Step { name: name.into(), staged, aside }
        };
        let (mut steps, held_back) = (Vec::new(), self.program_to_hold_back());
        let (program, others): (Vec<_>, Vec<_>) = self.changes.puts.iter().partition(|put| Some(put.name) == held_back);
        let first = held_back.map(|name| step(name, None, program.iter().any(|put| put.replaces_players)));
        steps.extend(first.clone());
        if let Some(text) = index {
            let staged = if text.is_empty() { None } else { Some(self.stage_text(PACKS_INDEX, text.as_bytes())?) };
            steps.push(step(PACKS_INDEX, staged, text != self.folder.index().text && self.has_edited_index()));
        }
        steps.extend(self.changes.removals.iter().map(|name| step(name, None, false)));
        steps.extend(
            others.iter().map(|put| step(put.name, Some(Installation::staged_name(put)), put.replaces_players)),
        );
        if let Some(Step { name, .. }) = first {
            let staged =
                program.first().map_or_else(|| self.stage_as_it_is(&name), |put| Ok(Installation::staged_name(put)))?;
            steps.push(step(&name, Some(staged), false));
        }
        let staged = self.stage_text(INSTALLED_FILE, &serde_json::to_vec(state).map_err(invalid)?)?;
        steps.push(step(INSTALLED_FILE, Some(staged), false));
        Ok(steps)
    }

    fn stage_as_it_is(&self, name: &str) -> Result<String> {
        let (path, staged) = (self.path.join(name), staged_name(name, "same"));
        let twin = self.path.join(&staged);
        let _absent_unless_killed = lpak_files::remove_file(&twin);
        fs::hard_link(&path, &twin).or_else(|_| fs::copy(&path, &twin).map(drop)).map_err(cannot("copy", &path))?;
        Ok(staged)
    }

    /// Everything must be staged.
    pub(crate) fn switch(&self, session: &mut Session) -> Result<()> {
        let published = self.published_index()?;
        let (index, state) =
            (self.next_index(&published, &session.choices)?, self.next_state(&session.choices, published));
        if index.is_some() || self.last.as_ref() != Some(&state) || self.changes.names().next().is_some() {
            let (switch, mut warnings) = (Switch(&self.path), Vec::new());
            let steps = self.steps(index.as_deref(), &state, &mut |warning| warnings.push(warning))?;
            let lock = switch.lock().map_err(cannot("lock", &self.path))?;
            if self.changes.puts.iter().any(|put| !put.is_archive) && self.path.join(LAUNCH_FILE).exists() {
                std::thread::sleep(TIME_TO_LOAD);
            }
            self.keep_for_running_games();
            switch.run(&lock, &steps).map_err(|cause| cannot("update", &self.path)(cause).and("it stays as it was"))?;
            let changed = self
                .changes
                .left_behind
                .iter()
                .map(|name| format!("{name} is no longer part of the game, and stays since it was changed"));
            warnings.extend(index.iter().flat_map(|text| self.unknown_packs(text)));
            warnings.into_iter().chain(changed).for_each(|warning| session.http.watcher.warn(warning));
        }
        for name in &self.changes.edited {
            session
                .http
                .watcher
                .warn(format_args!("{name} has been changed here, and stays so; --repair puts it back"));
        }
        self.tidy(index.as_deref().unwrap_or(&self.folder.index().text));
        Ok(())
    }

    /// Whether a published index takes the place of one that no fetch has written.
    fn replaces_other_index(&self) -> bool {
        !self.has_record && self.release.has(PACKS_INDEX)
    }

    /// The site may never have had the folder's version, and its patch cannot be told from a pack that the player added.
    fn unknown_packs(&self, index: &str) -> Vec<String> {
        if !self.replaces_other_index() || !self.changes.puts.iter().any(|put| put.is_archive) {
            return Vec::new();
        }
        let is_unknown = |name: &Name| !self.release.has(name) && self.path.join(name.as_str()).is_file();
        let warning = |name| {
            format!("{PACKS_INDEX} still mounts {name}, over the update; unless it is your own, remove that line")
        };
        index::mounted_names(index).into_iter().filter(is_unknown).map(warning).collect()
    }

    fn keep_for_running_games(&self) {
        let here = self.folder.index();
        let listed = Vec::from_iter(
            here.packs().map(|(name, _)| name.to_string()).filter(|name| name.starts_with(FETCH_FOLDER)),
        );
        keep_index(&self.path, &here.path, &listed);
        let archives = self.changes.puts.iter().filter(|put| put.is_archive).map(|put| put.name.to_owned());
        keep_archives(&self.path, &Vec::from_iter(archives.chain(self.removed())));
    }

    /// Nothing here keeps the game from starting, and the next fetch tries again.
    fn tidy(&self, index: &str) {
        let mounted = index::mounted_names(index);
        let is_needed = |folder: &str| {
            self.release.empty_folders.iter().any(|own| own == folder)
                || mounted.iter().any(|own| own.as_str() == folder)
        };
        let last_folders = self.last.iter().flat_map(|last| &last.empty_folders).map(|name| format!("{name}/"));
        for name in self.changes.removals.iter().cloned().chain(last_folders) {
            for folder in name
                .rmatch_indices('/')
                .map(|(at, _)| &name[..at])
                .filter(|own| crate::release::fault_of_name(own).is_none())
            {
                let _stays_unless_empty = (!is_needed(folder)).then(|| fs::remove_dir(self.path.join(folder)));
            }
        }
        for name in &self.release.empty_folders {
            let _the_player_may_have_a_link_there = lpak_files::make_folders_inside(&self.path, name);
        }
        let is_behind_link =
            |name: &str| name.match_indices('/').any(|(at, _)| self.path.join(&name[..at]).is_symlink());
        for (name, record) in
            self.changes.kept.iter().filter(|(name, own)| own.link.is_empty() && !is_behind_link(name))
        {
            let _not_every_filesystem_has_modes = set_executable(&self.path.join(name), record.executable);
        }
        self.folder.sweep(self.published_files(), &[]);
    }
}
