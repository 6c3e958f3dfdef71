//! One origin, one local folder, and the manifest that was current when they were last compared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lpak_reader::Options;

use crate::Result;
use crate::catalogue::Catalogue;
use crate::contents::{Contents, NameIndex};
use crate::error::damaged;
use crate::local::{Cached, Folder};
use crate::manifest::{Fingerprint, INDEX_FILE, MANIFEST_FILE, MAX_MANIFEST_SIZE, Manifest};
use crate::transfer::{Http, Site, with_retries};

pub(crate) struct Session {
    pub(crate) origin: Site,
    pub(crate) mirrors: Vec<Site>,
    pub(crate) folder: PathBuf,
    pub(crate) http: Http,
    /// The archives that have been downloaded, whole or in part.
    pub(crate) downloaded: BTreeSet<String>,
}

impl Session {
    /// The copy of a metadata file that is here, if `parse` takes it.
    fn cached<T>(&self, name: &str, parse: &impl Fn(&[u8]) -> Result<T>) -> Option<(T, Option<String>)> {
        let cached = Cached::load(&self.folder, name, &self.origin.shown(name))?;
        Some((parse(&cached.body).ok()?, cached.etag))
    }

    fn revalidated<T>(&mut self, name: &str, most: u64, parse: &impl Fn(&[u8]) -> Result<T>) -> Result<T> {
        let (old, etag) = self.cached(name, parse).unzip();
        let url = self.origin.shown(name);
        let blame = |cause: crate::Error| cause.within(format_args!("cannot fetch {url}"));
        let Some((body, etag)) =
            self.http.document(&self.origin, name, etag.flatten().as_deref(), most).map_err(blame)?
        else {
            return old.ok_or_else(|| blame(damaged("the server sent nothing")));
        };
        let new = parse(&body).map_err(blame)?;
        Cached { etag, body }.save(&self.folder, name, &url).map(|()| new)
    }

    pub(crate) fn manifest(&mut self) -> Result<Manifest> {
        with_retries(|| self.revalidated(MANIFEST_FILE, MAX_MANIFEST_SIZE, &Manifest::parse))
    }

    pub(crate) fn cached_manifest(&self) -> Option<Manifest> {
        Some(self.cached(MANIFEST_FILE, &Manifest::parse)?.0)
    }

    pub(crate) fn catalogue(&mut self, manifest: &Manifest, is_online: bool) -> Result<Catalogue> {
        let parse = |bytes: &[u8]| match Fingerprint::of(bytes) == manifest.index {
            true => Catalogue::new(manifest, &NameIndex::parse(bytes)?.archives),
            false => Err(damaged("it is not the one that the manifest names")),
        };
        match is_online.then(|| self.revalidated(INDEX_FILE, manifest.index.size, &parse)) {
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
        let (mut folder, mut all) = (Folder::lock(&self.folder)?, BTreeMap::new());
        for archive in manifest.files() {
            let contents = match folder.has(archive) {
                true => Contents::of(&archive.open(&self.folder.join(&archive.name), &Options::new())?)?,
                false if is_online => self.http.read_table(&self.origin, archive, &folder.scratch())?,
                false => Contents::default(),
            };
            all.insert(archive.name.clone(), contents);
        }
        Ok(all)
    }

    /// Makes the `wanted` archives the published ones, and `packs.index` list `listed`.
    pub(crate) fn install(
        &mut self,
        folder: &mut Folder,
        manifest: &Manifest,
        wanted: &BTreeSet<String>,
        listed: &BTreeSet<String>,
    ) -> Result<()> {
        let (withdrawn, mut staged) = (folder.withdrawn(manifest), BTreeSet::new());
        for archive in manifest.files().filter(|archive| wanted.contains(&archive.name)) {
            if folder.has(archive) {
                continue;
            }
            folder.make_room_for(archive)?;
            if !folder.is_staged(archive) {
                // A new version may come under a new name.
                let older: Vec<PathBuf> =
                    withdrawn.iter().chain([&archive.name]).map(|name| self.folder.join(name)).collect();
                self.http.download(&self.origin, &mut self.mirrors, archive, &older, &folder.staged(archive))?;
            }
            staged.insert(archive.name.clone());
        }
        folder.switch_to(manifest, listed, &staged)?;
        self.downloaded.extend(staged);
        for name in withdrawn {
            self.http.watcher.warn(format_args!("{name} is no longer published or mounted, and can be deleted"));
        }
        Ok(())
    }
}
