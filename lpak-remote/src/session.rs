//! One origin, one local folder, and the manifest that was current when they were last compared.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::SystemTime;

use lpak_reader::Options;

use crate::catalogue::{Catalogue, package_file};
use crate::contents::{Contents, NameIndex};
use crate::error::{damaged, error};
use crate::local::{Cached, Folder};
use crate::manifest::{Archive, Fingerprint, INDEX_FILE, MANIFEST_FILE, MAX_MANIFEST_SIZE, Manifest};
use crate::transfer::{Hosts, Http, Planned, Update, Wanted};
use crate::{ErrorKind, Result};

pub(crate) struct Session {
    pub(crate) hosts: Hosts,
    pub(crate) folder: PathBuf,
    /// Whether the folder must stay as it is.
    pub(crate) is_dry_run: bool,
    pub(crate) http: Http,
    /// The archives that have been downloaded, whole or in part.
    pub(crate) downloaded: BTreeSet<String>,
}

impl Session {
    /// The copy of a metadata file that is here, if `parse` takes it.
    fn cached<T>(&self, name: &str, parse: &impl Fn(&[u8]) -> Result<T>) -> Option<(T, Option<String>)> {
        let cached = Cached::load(&self.folder, name, &self.hosts.origin.shown(name))?;
        Some((parse(&cached.body).ok()?, cached.etag))
    }

    fn revalidated<T>(&mut self, wanted: &Wanted<'_>, parse: &impl Fn(&[u8]) -> Result<T>) -> Result<T> {
        let (old, etag) = self.cached(wanted.name, parse).unzip();
        let (etag, origin) = (etag.flatten(), &self.hosts.origin);
        let url = origin.shown(wanted.name);
        let blame = |cause: crate::Error| cause.within(format_args!("cannot fetch {url}"));
        let attempt = |http: &mut Http| {
            let Some((body, etag)) = http.document(origin, wanted, etag.as_deref())? else { return Ok(None) };
            Ok(Some((parse(&body)?, Cached { etag, body })))
        };
        // The index can be done without, so it is asked for again only if the host says when.
        let is_final = |cause: &crate::Error| wanted.name == INDEX_FILE && cause.is_passing() && cause.wait().is_none();
        let answer = self.http.with_retries(|http| {
            attempt(http).map_err(|cause| if is_final(&cause) { error(ErrorKind::Refused, cause) } else { cause })
        });
        let Some((new, copy)) = answer.map_err(blame)? else {
            return old.ok_or_else(|| blame(damaged("the server sent nothing")));
        };
        if !self.is_dry_run {
            copy.save(&self.folder, wanted.name, &url)?;
        }
        Ok(new)
    }

    pub(crate) fn manifest(&mut self) -> Result<Manifest> {
        self.revalidated(&Wanted { name: MANIFEST_FILE, max_size: MAX_MANIFEST_SIZE, version: None }, &Manifest::parse)
    }

    pub(crate) fn manifest_past_caches(&mut self) -> Result<Manifest> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().to_string();
        let wanted = Wanted { name: MANIFEST_FILE, max_size: MAX_MANIFEST_SIZE, version: Some(&now) };
        self.revalidated(&wanted, &Manifest::parse)
    }

    pub(crate) fn open_folder(&self) -> Result<Folder> {
        if self.is_dry_run { Folder::inspect(&self.folder) } else { Folder::lock(&self.folder) }
    }

    pub(crate) fn cached_manifest(&self) -> Option<Manifest> {
        Some(self.cached(MANIFEST_FILE, &Manifest::parse)?.0)
    }

    pub(crate) fn catalogue(&mut self, manifest: &Manifest, is_online: bool) -> Result<Catalogue> {
        let parse = |bytes: &[u8]| match Fingerprint::of(bytes) == manifest.index {
            true => Catalogue::new(manifest, &NameIndex::parse(bytes)?.archives),
            false => Err(damaged("it is not the one that the manifest names")),
        };
        let wanted = Wanted { name: INDEX_FILE, max_size: manifest.index.size, version: None };
        match is_online.then(|| self.revalidated(&wanted, &parse)) {
            Some(Err(cause)) if !cause.is_local() => {
                self.http.watcher.warn(format_args!("{cause}; going on without it"))
            }
            Some(outcome) => return outcome,
            None => {}
        }
        match self.cached(INDEX_FILE, &parse) {
            Some((catalogue, _)) => Ok(catalogue),
            None => Catalogue::new(manifest, &self.read_tables(manifest, is_online)?),
        }
    }

    /// Offline, an archive that is not here counts as empty.
    fn read_tables(&mut self, manifest: &Manifest, is_online: bool) -> Result<BTreeMap<String, Contents>> {
        let (mut folder, mut all) = (self.open_folder()?, BTreeMap::new());
        let scratch = if self.is_dry_run { std::env::temp_dir() } else { folder.scratch() };
        for archive in manifest.files() {
            let contents = match folder.has(archive) {
                true => Contents::of(&archive.open(&self.folder.join(&archive.name), &Options::new())?)?,
                false if is_online => self.http.read_table(&self.hosts.origin, archive, &scratch)?,
                false => Contents::default(),
            };
            all.insert(archive.name.clone(), contents);
        }
        Ok(all)
    }

    /// The `wanted` archives that the folder lacks.
    fn updates<'a>(&self, folder: &mut Folder, manifest: &'a Manifest, wanted: &BTreeSet<String>) -> Vec<Update<'a>> {
        // A new version may come under a new name.
        let withdrawn = folder.withdrawn(manifest);
        let package = |archive: &Archive| package_file(&archive.name).map(|file| file.name);
        let mut versions: HashMap<String, Vec<&String>> = HashMap::new();
        for (package, archive) in manifest.files().filter_map(|archive| Some((package(archive)?, archive))) {
            versions.entry(package).or_default().push(&archive.name);
        }
        let mut updates = Vec::new();
        for archive in manifest.files().filter(|archive| wanted.contains(&archive.name)) {
            if !folder.has(archive) {
                let own = package(archive).and_then(|package| versions.get(&package).cloned());
                let older = withdrawn.iter().chain(own.unwrap_or(vec![&archive.name]));
                let older = older.map(|name| self.folder.join(name)).collect();
                updates.push(Update { archive, older, target: folder.staged(archive) });
            }
        }
        updates
    }

    /// What [`install`](Session::install) would download.
    pub(crate) fn plan(
        &mut self,
        folder: &mut Folder,
        manifest: &Manifest,
        wanted: &BTreeSet<String>,
    ) -> Result<Vec<Planned>> {
        let updates = self.updates(folder, manifest, wanted);
        let unstaged = updates.iter().filter(|update| !folder.is_staged(update.archive));
        unstaged.map(|update| self.http.plan(&self.hosts.origin, update)).collect()
    }

    /// Makes the `wanted` archives the published ones, and `packs.index` list `listed`.
    pub(crate) fn install(
        &mut self,
        folder: &mut Folder,
        manifest: &Manifest,
        wanted: &BTreeSet<String>,
        listed: &BTreeSet<String>,
    ) -> Result<()> {
        let (withdrawn, updates) = (folder.withdrawn(manifest), self.updates(folder, manifest, wanted));
        self.http.watcher.progress.count = updates.len();
        for (number, update) in (1..).zip(&updates) {
            self.http.watcher.progress.number = number;
            folder.make_room_for(update.archive)?;
            if !folder.is_staged(update.archive) {
                self.http.update(&mut self.hosts, update)?;
            }
        }
        let staged = BTreeSet::from_iter(updates.iter().map(|update| update.archive.name.clone()));
        folder.switch_to(manifest, listed, &staged)?;
        self.downloaded.extend(staged);
        for name in withdrawn {
            self.http.watcher.warn(format_args!("{name} is no longer published or mounted, and can be deleted"));
        }
        Ok(())
    }
}
