//! A site that has versions and channels.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use lpak_files::{AtomicFile, read_within};
use lpak_reader::unstable::mounting::IndexFile;
use lpak_reader::unstable::view::canonical;
use lpak_writer::SigningKey;

use super::deltas::{Deltas, Older};
use super::site_folder::{self, is_named_by_hash, prepare, prepare_manifest, read_manifest, signatures_in};
use super::stamping::{Published, stamp};
use super::{earlier, keys, listing, losses, platform, secrets};
use crate::error::{cannot, damaged, error, invalid};
use crate::history::{HISTORY_FILE, History, Version};
use crate::manifest::{FORMAT, MAX_MANIFEST_SIZE, Manifest, Recipe, parse_json};
use crate::release::{DEFAULT_CHANNEL, PACKS_INDEX, Patch, blob_name, channel_name, manifest_name, version_name};
use crate::{ErrorKind, Result, hash};

/// One change to a site: a new version, or another current version for a channel.
///
/// ```no_run
/// lpak_remote::Publication::new("site").channel("beta").keep(3).add("dist", "1.1")?;
/// lpak_remote::Publication::new("site").promote("1.1")?;
/// # Ok::<(), lpak_remote::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Publication {
    site: PathBuf,
    channel: String,
    notes: Option<String>,
    program: Option<String>,
    is_required: bool,
    lifetime: Option<Duration>,
    kept: Option<usize>,
    compresses: bool,
    key: Option<SigningKey>,
}

/// Hashes what is written through it.
struct Hashing<W>(W, sha2::Sha256);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|count| sha2::Digest::update(&mut self.1, &bytes[..*count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Publication {
    /// `site` is the folder that is uploaded to the host. It is made if need be.
    pub fn new(site: impl Into<PathBuf>) -> Publication {
        Publication { site: site.into(), channel: DEFAULT_CHANNEL.into(), ..Publication::default() }
    }

    /// The channel that gets the version. It is `stable` otherwise.
    pub fn channel(self, name: &str) -> Publication {
        Publication { channel: name.into(), ..self }
    }

    /// What players are told of the version. At most 64 KiB.
    pub fn notes(self, text: &str) -> Publication {
        Publication { notes: Some(text.into()), ..self }
    }

    /// The file that an installer starts. A bundle, or a folder with only one program, needs none.
    pub fn program(self, name: &str) -> Publication {
        Publication { program: Some(name.into()), ..self }
    }

    /// Makes players get this version, or a later one, before the game starts.
    pub fn required(self, on: bool) -> Publication {
        Publication { is_required: on, ..self }
    }

    /// Makes players refuse the signed manifest after this time, so that a host cannot keep them on it for ever.
    pub fn expires_after(self, lifetime: Duration) -> Publication {
        Publication { lifetime: Some(lifetime), ..self }
    }

    /// Deletes what the last `count` versions of each channel do not need. Otherwise nothing is deleted.
    pub fn keep(self, count: usize) -> Publication {
        Publication { kept: Some(count.max(1)), ..self }
    }

    /// Also writes a compressed copy of each stored pack, for the first download. Other files always get one.
    pub fn compress(self, on: bool) -> Publication {
        Publication { compresses: on, ..self }
    }

    /// Signs the channel's manifest, which covers every file through its hash.
    pub fn sign(self, key: &SigningKey) -> Publication {
        Publication { key: Some(key.clone()), ..self }
    }

    /// Copies all of `folder` to the site as `version`, with deltas from the versions there, and makes it current.
    pub fn add(&self, folder: impl AsRef<Path>, version: &str) -> Result<Published> {
        let (folder, version, mut warnings) = (folder.as_ref(), version_name(version)?, Vec::new());
        let whole = |path: &Path| std::path::absolute(path).map(|own| canonical(&own)).map_err(cannot("find", path));
        if whole(&self.site)?.starts_with(whole(folder)?) {
            return Err(invalid(format_args!(
                "the site {} is inside the folder to publish; put it elsewhere",
                self.site.display()
            )));
        }
        self.check_options()?;
        let (mut manifest, index_text) = listing::describe(folder, &mut warnings)?;
        manifest.release.iter_mut().for_each(|release| release.version = version.clone());
        self.amend(&mut manifest);
        manifest.check()?;
        self.check_key(&folder.join(PACKS_INDEX))?;

        lpak_files::make_folder_all(&self.site, &mut Vec::new()).map_err(cannot("make", &self.site))?;
        let _lock = site_folder::lock(&self.site);
        let history = self.history()?;
        if let Some(known) = history.versions.iter().find(|known| known.version == version) {
            let contents = |manifest: Manifest| manifest.release.map(|own| (own.files, own.links));
            if contents(self.description(known)?) != contents(manifest.clone()) {
                return Err(invalid(format_args!(
                    "the site has a version {version} with other files; give this one another name"
                )));
            }
        }
        for (name, file) in manifest.release.iter().flat_map(|release| &release.files) {
            let path = folder.join(name);
            self.store(&file.sha256, &mut std::fs::File::open(&path).map_err(cannot("read", &path))?)
                .map_err(|cause| cause.within(name))?;
        }
        self.store(&manifest.index.sha256, &mut index_text.as_bytes())?;
        self.make_current(history, manifest, warnings)
    }

    /// Makes a version that the site has the channel's current one: a rollback, or a beta made stable.
    pub fn promote(&self, version: &str) -> Result<Published> {
        self.check_options()?;
        let _lock = site_folder::lock(&self.site);
        let history = self.history()?;
        let Some(known) = history.versions.iter().find(|known| known.version == version.trim()) else {
            let names = Vec::from_iter(history.versions.iter().map(|known| known.version.as_str())).join(", ");
            let site = self.site.display();
            return Err(error(ErrorKind::NotFound, format_args!("{site} has no version {version} (it has: {names})")));
        };
        let mut manifest = self.description(known)?;
        self.amend(&mut manifest);
        for (name, file) in manifest.release.iter().flat_map(|release| &release.files) {
            if !self.has_blob(&file.sha256) {
                return Err(damaged(format_args!(
                    "the site's copy of {name} is missing or damaged; publish the folder again"
                )));
            }
            if name == PACKS_INDEX {
                self.check_key(&self.site.join(blob_name(&file.sha256)))?;
            }
        }
        self.make_current(history, manifest, Vec::new())
    }

    fn amend(&self, manifest: &mut Manifest) {
        if let Some(release) = &mut manifest.release {
            self.notes.iter().for_each(|notes| release.notes = notes.clone());
            self.program
                .iter()
                .for_each(|program| release.program = program.replace('\\', "/").trim_start_matches("./").into());
        }
    }

    fn check_options(&self) -> Result<()> {
        let signature = manifest_name(&channel_name(&self.channel)?) + ".minisig";
        match self.key {
            None if self.lifetime.is_some() => Err(invalid("only a signed manifest can expire; give --sign too")),
            None if self.site.join(signature).exists() => {
                Err(invalid("the channel is signed, so its players would refuse an unsigned version; give --sign"))
            }
            _ => Ok(()),
        }
    }

    /// A player's folder takes its next update only from a key that its index trusts.
    fn check_key(&self, index: &Path) -> Result<()> {
        let trusts_a_key = index.exists() && !IndexFile::read(index)?.keys().is_empty();
        match trusts_a_key && self.key.is_none() {
            true => {
                Err(invalid("its packs.index trusts a key, so players would refuse an unsigned update; give --sign"))
            }
            false => Ok(()),
        }
    }

    fn history(&self) -> Result<History> {
        let path = self.site.join(HISTORY_FILE);
        if path.exists() {
            let bytes = read_within(&path, MAX_MANIFEST_SIZE).map_err(cannot("read", &path))?;
            return parse_json(&bytes).map_err(|cause| cause.within(path.display()));
        }
        Ok(History { format: FORMAT, ..History::default() })
    }

    fn description(&self, known: &Version) -> Result<Manifest> {
        let manifest = hash::is_well_formed(&known.description)
            .then(|| read_manifest(&self.site.join(blob_name(&known.description))));
        let manifest = manifest.transpose()?.flatten().filter(|own| own.sha256 == known.description);
        manifest.ok_or_else(|| {
            damaged(format_args!("the site's description of version {} is missing or damaged", known.version))
        })
    }

    fn has_blob(&self, sha256: &str) -> bool {
        hash::of_file(&self.site.join(blob_name(sha256))).is_ok_and(|found| found == sha256)
    }

    fn store(&self, sha256: &str, contents: &mut dyn io::Read) -> Result<()> {
        if self.has_blob(sha256) {
            return Ok(());
        }
        let path = self.site.join(blob_name(sha256));
        let mut new = Hashing(AtomicFile::create(&path, 0o666).map_err(cannot("write", &path))?, Default::default());
        io::copy(&mut io::BufReader::with_capacity(1 << 18, contents), &mut new).map_err(cannot("write", &path))?;
        if hash::finish(new.1) != sha256 {
            return Err(damaged("it changed while it was being published; try again"));
        }
        new.0.commit().map_err(cannot("write", &path))
    }

    /// The manifest of each channel. One that was published in place before counts too.
    fn current_manifests(&self, history: &History) -> Result<Vec<Manifest>> {
        let channels: HashSet<&str> = history.channels.keys().map(String::as_str).chain([DEFAULT_CHANNEL]).collect();
        let mut names = channels
            .into_iter()
            .map(|own| channel_name(own).map(|own| manifest_name(&own)))
            .collect::<Result<Vec<_>>>()?;
        names.sort();
        names.iter().filter_map(|name| read_manifest(&self.site.join(name)).transpose()).collect()
    }

    /// The versions that players may have, the likeliest first.
    fn older(&self, history: &History, current: &[Manifest], channel: &str) -> Result<Vec<Older>> {
        let latest =
            history.channels.get(channel).into_iter().chain(history.channels.values()).filter_map(|own| own.last());
        let mut versions = Vec::from_iter(history.versions.iter().rev());
        versions.sort_by_key(|own| latest.clone().all(|name| *name != own.version));
        let in_place =
            current.iter().filter(|own| own.release.as_ref().is_none_or(|release| release.in_place)).cloned().map(Ok);
        in_place
            .chain(versions.into_iter().map(|own| self.description(own)))
            .map(|own| Ok(Older::new(&self.site, &own?)))
            .collect()
    }

    fn make_current(
        &self,
        mut history: History,
        mut manifest: Manifest,
        mut warnings: Vec<String>,
    ) -> Result<Published> {
        secrets::refuse_in_folder(&self.site)?;
        let (channel, current) = (channel_name(&self.channel)?, self.current_manifests(&history)?);
        let older = self.older(&history, &current, &channel)?;
        let last = current.iter().find(|own| own.channel() == channel);
        if let Some(last) = last {
            platform::refuse_change(&self.site, last, &manifest)?;
        }
        warnings.extend(losses::between(&self.site, last, &manifest));
        if let Some(key) = &self.key {
            // Players come to a new channel from the default one.
            let players_have = last.or(current.iter().find(|own| own.channel() == DEFAULT_CHANNEL));
            warnings.extend(keys::warnings(&self.site, players_have, &manifest, key));
        }
        let description = serde_json::to_vec(&manifest).map_err(invalid)?;
        let version = Version { description: hash::of_bytes(&description), ..Version::of(&manifest) };
        self.store(&version.description, &mut &description[..])?;

        let mut deltas = Deltas::new(&self.site, &current, &older, self.compresses);
        let recipes = deltas.add_to(&mut manifest, &[], &mut warnings)?;
        let hashes = super::block_hashes::add_to(&mut manifest, &current, &self.site)?;
        let in_site = Vec::from_iter(current.iter().map(|own| (self.site.as_path(), own)));
        let records = earlier::add_to(&mut manifest, &self.site, &in_site)?;
        if let Some(release) = &mut manifest.release {
            stamp(release, &channel, &current, self.is_required);
            release.expires =
                self.lifetime.map(|lifetime| (release.published / 1000).saturating_add(lifetime.as_secs()));
        }
        history.add(version, &channel);
        self.kept.inspect(|count| history.keep_last(*count));
        let list =
            prepare(&self.site, HISTORY_FILE, &(serde_json::to_string_pretty(&history).map_err(invalid)? + "\n"))?;
        let files = prepare_manifest(&self.site, &manifest, self.key.as_ref(), &signatures_in(&self.site))?;
        hashes.put_in_place(&self.site)?;
        records.put_in_place(&self.site)?;
        deltas.put_in_place().map_err(cannot("write into", &self.site))?;
        list.into_iter()
            .chain(files.into_iter().flatten())
            .try_for_each(AtomicFile::commit)
            .map_err(cannot("write into", &self.site))?;
        let deleted = if self.kept.is_some() { self.delete_unused(&history)? } else { Vec::new() };
        Ok(Published { deleted, ..Published::of(&manifest, recipes, warnings) })
    }

    /// Only what is named by its hash is ever deleted.
    fn delete_unused(&self, history: &History) -> Result<Vec<String>> {
        let mut needed: HashSet<String> = history.versions.iter().map(|own| blob_name(&own.description)).collect();
        let described = history.versions.iter().map(|own| self.description(own)).collect::<Result<Vec<_>>>()?;
        for manifest in described.into_iter().chain(self.current_manifests(history)?) {
            needed.insert(blob_name(&manifest.index.sha256));
            needed.extend(manifest.release.iter().flat_map(|own| &own.earlier).map(|own| blob_name(&own.record)));
            needed.extend(manifest.archives.iter().flat_map(|archive| &archive.recipes).map(Recipe::name));
            needed.extend(manifest.archives.iter().flat_map(|archive| &archive.stream).map(|stream| stream.name()));
            for file in manifest.release.iter().flat_map(|release| release.files.values()) {
                needed.extend(file.patches.iter().map(Patch::name).chain([blob_name(&file.sha256)]));
            }
        }
        let names = lpak_files::names_in(&self.site).map_err(cannot("read", &self.site))?;
        let mut unused = Vec::from_iter(names.into_iter().filter_map(|name| name.into_string().ok()));
        unused.retain(|name| is_named_by_hash(name) && !needed.contains(name));
        unused.sort();
        for path in unused.iter().map(|name| self.site.join(name)) {
            lpak_files::remove_file(&path).map_err(cannot("delete", &path))?;
        }
        Ok(unused)
    }
}
