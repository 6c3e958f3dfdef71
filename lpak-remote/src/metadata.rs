//! Gets the manifest, its signature and the searchable index, and keeps copies of them.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use lpak_reader::Options;

use crate::catalogue::Catalogue;
use crate::contents::{Contents, NameIndex};
use crate::error::{damaged, error};
use crate::local::{Cached, trust_file};
use crate::manifest::{INDEX_FILE, MANIFEST_FILE, MAX_MANIFEST_SIZE, MAX_SIGNATURE_SIZE, Manifest, SIGNATURE_FILE};
use crate::session::Session;
use crate::signature::not_trusted;
use crate::transfer::{Http, Wanted};
use crate::{Error, ErrorKind, Result, hash};

/// A host gets the manifest and its signature one after the other, so a pair that fails is asked for again.
const PAUSES: [Duration; 4] =
    [Duration::ZERO, Duration::from_millis(500), Duration::from_millis(1500), Duration::from_secs(3)];

/// A metadata file, which is not yet kept.
struct Document<T> {
    value: T,
    copy: Cached,
    is_new: bool,
}

fn unseen_version() -> String {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros().to_string()
}

impl Session {
    /// The copy that is here, if `parse` takes it.
    fn cached<T>(&self, name: &str, parse: &impl Fn(&[u8]) -> Result<T>) -> Option<Document<T>> {
        let copy = Cached::load(&self.folder, name, &self.hosts.origin.shown(name))?;
        Some(Document { value: parse(&copy.body).ok()?, copy, is_new: false })
    }

    fn blame(&self, name: &str, cause: Error) -> Error {
        cause.within(format_args!("cannot fetch {}", self.hosts.origin.shown(name)))
    }

    fn revalidated<T>(&mut self, wanted: &Wanted<'_>, parse: &impl Fn(&[u8]) -> Result<T>) -> Result<Document<T>> {
        let old = self.cached(wanted.name, parse);
        let (etag, origin) = (old.as_ref().and_then(|old| old.copy.etag.as_deref()), &self.hosts.origin);
        let attempt = |http: &mut Http| {
            let Some((body, etag)) = http.document(origin, wanted, etag)? else { return Ok(None) };
            Ok(Some(Document { value: parse(&body)?, copy: Cached { etag, body }, is_new: true }))
        };
        let is_final = |cause: &Error| wanted.is_optional && cause.is_transient() && cause.wait().is_none();
        let answer = self.http.with_retries(|http| {
            attempt(http).map_err(|cause| if is_final(&cause) { error(ErrorKind::Refused, cause) } else { cause })
        });
        let answer = answer.and_then(|new| new.or(old).ok_or_else(|| damaged("the server sent nothing")));
        answer.map_err(|cause| self.blame(wanted.name, cause))
    }

    fn keep<T>(&self, name: &str, document: Document<T>) -> Result<T> {
        if document.is_new && !self.is_dry_run {
            document.copy.save(&self.folder, name, &self.hosts.origin.shown(name))?;
        }
        Ok(document.value)
    }

    pub(crate) fn manifest(&mut self) -> Result<Manifest> {
        let mut outcome = self.checked_manifest(None);
        for pause in PAUSES {
            if !outcome.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::NotTrusted) {
                break;
            }
            self.http.watcher.wait(pause)?;
            outcome = self.manifest_past_caches();
        }
        outcome
    }

    pub(crate) fn manifest_past_caches(&mut self) -> Result<Manifest> {
        self.checked_manifest(Some(&unseen_version()))
    }

    fn checked_manifest(&mut self, version: Option<&str>) -> Result<Manifest> {
        let wanted = Wanted { name: MANIFEST_FILE, max_size: MAX_MANIFEST_SIZE, version, is_optional: false };
        let mut manifest = self.revalidated(&wanted, &Manifest::parse)?;
        if trust_file::read(&self.folder, &self.keys)?.is_none() {
            return self.keep(MANIFEST_FILE, manifest);
        }
        let wanted = Wanted { name: SIGNATURE_FILE, max_size: MAX_SIGNATURE_SIZE, ..wanted };
        let admitted = match self.revalidated(&wanted, &|_| Ok(())) {
            Ok(signature) => self.admit(&manifest.copy.body, &signature.copy.body),
            Err(cause) if cause.is_transient() || cause.is_local() => return Err(cause),
            Err(cause) => Err(not_trusted(format_args!("it is unsigned, and a key is trusted ({cause})"))),
        };
        admitted.map_err(|cause| self.blame(MANIFEST_FILE, cause))?;
        manifest.value.is_vouched_for = true;
        self.keep(MANIFEST_FILE, manifest)
    }

    fn admit(&self, manifest: &[u8], signature: &[u8]) -> Result<()> {
        // Another fetch may have seen a newer one meanwhile.
        let _locked = self.open_folder()?;
        let trust = trust_file::read(&self.folder, &self.keys)?
            .ok_or_else(|| not_trusted("its keys have just been removed"))?;
        match trust.admit(manifest, signature)? {
            Some(saved) if !self.is_dry_run => trust_file::write(&self.folder, &saved),
            _ => Ok(()),
        }
    }

    pub(crate) fn cached_manifest(&self) -> Option<Manifest> {
        let Document { value, copy, .. } = self.cached(MANIFEST_FILE, &Manifest::parse)?;
        match trust_file::read(&self.folder, &self.keys).ok()? {
            Some(trust) => trust.is_newest(&copy.body).then_some(Manifest { is_vouched_for: true, ..value }),
            None => Some(value),
        }
    }

    pub(crate) fn catalogue(&mut self, manifest: &Manifest, is_online: bool) -> Result<Catalogue> {
        let parse = |bytes: &[u8]| Catalogue::new(manifest, &NameIndex::named_by(manifest, bytes)?.archives);
        // No hash covers a table that is read from a host, and a forged one could keep a patch from being fetched.
        let is_optional = !manifest.is_vouched_for;
        let version = Some(manifest.index.sha256.as_str()).filter(|own| !is_optional && hash::is_well_formed(own));
        let wanted = Wanted { name: INDEX_FILE, max_size: manifest.index.size, version, is_optional };
        match is_online.then(|| self.revalidated(&wanted, &parse)) {
            Some(Ok(index)) => return self.keep(INDEX_FILE, index),
            Some(Err(cause)) if cause.is_local() || !is_optional => return Err(cause),
            Some(Err(cause)) => self.http.watcher.warn(format_args!("{cause}; going on without it")),
            None => {}
        }
        match self.cached(INDEX_FILE, &parse) {
            Some(index) => Ok(index.value),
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
}
