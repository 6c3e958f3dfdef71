//! The manifest, as `spec/published.md` defines it. It comes from a server, so nothing in it is trusted.

use std::collections::HashMap;
use std::path::Path;

use lpak_archive::{Encoding, OpenOptions, PublicKey};
use lpak_reader::unstable::mounting::MAX_SOURCES;
use lpak_reader::{Mount, Options};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{damaged, error, invalid};
use crate::release::{DEFAULT_CHANNEL, MAX_FILE_SIZE, Patch, Release, blob_name, fits_a_line, is_default};
use crate::{ErrorKind, Result, hash};

pub(crate) const MANIFEST_FILE: &str = "lpak-manifest.json";
pub(crate) const INDEX_FILE: &str = "lpak-index.json";
pub(crate) const SIGNATURE_FILE: &str = "lpak-manifest.json.minisig";
pub(crate) const OWN_FILES: [&str; 4] = [MANIFEST_FILE, INDEX_FILE, SIGNATURE_FILE, "packs.index"];
pub(crate) const FORMAT: u32 = 1;
/// That of a manifest with a release. An earlier lpak would take its packs, and leave the program as it was.
pub(crate) const RELEASE_FORMAT: u32 = 2;
pub(crate) const MAX_MANIFEST_SIZE: u64 = 64 << 20;
pub(crate) const MAX_INDEX_SIZE: u64 = 1 << 30;
pub(crate) const MAX_SIGNATURE_SIZE: u64 = 16 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    pub(crate) index: Fingerprint,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) ignore_case: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) windows_names: bool,
    /// Lowest first.
    pub(crate) archives: Vec<Archive>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) release: Option<Release>,
    /// Whether a trusted key was found to have signed it.
    #[serde(skip)]
    pub(crate) is_vouched_for: bool,
    /// Of the text that it was read from.
    #[serde(skip)]
    pub(crate) sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub(crate) size: u64,
    pub(crate) sha256: String,
}

impl Fingerprint {
    pub(crate) fn of(bytes: &[u8]) -> Fingerprint {
        Fingerprint { size: bytes.len() as u64, sha256: hash::of_bytes(bytes) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Archive {
    pub(crate) name: String,
    pub(crate) size: u64,
    pub(crate) sha256: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) from: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) at: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) group: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) empty_deletes: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) encoding: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) untrusted: Vec<String>,
    /// A package that is mounted only when something asks for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) on_demand: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) recipes: Vec<Recipe>,
    /// Set if it can be used while it downloads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) stream: Option<Streaming>,
    /// In a release, whether it is installed only when its group is asked for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) optional: bool,
    /// In a release, the packs that it mounts only above.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) bases: Vec<String>,
}

/// What a player needs to use a pack that is partly here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Streaming {
    /// The hash of the file that has a hash for each of its blocks.
    pub(crate) hashes: String,
    /// As its header has it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) start: u64,
}

impl Streaming {
    pub(crate) fn name(&self) -> String {
        format!("lpak-{}.hashes", self.hashes)
    }
}

/// A published file, and the ways to it.
#[derive(Clone)]
pub(crate) struct Hosted<'a> {
    pub(crate) name: &'a str,
    /// Where the site has it.
    pub(crate) path: String,
    pub(crate) size: u64,
    pub(crate) sha256: &'a str,
    pub(crate) recipes: &'a [Recipe],
    pub(crate) patches: &'a [Patch],
}

/// A smaller file from which an archive can be rebuilt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// The id of the pack that it needs, if any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) base: String,
    pub(crate) size: u64,
    pub(crate) sha256: String,
}

impl Recipe {
    pub(crate) fn name(&self) -> String {
        format!("lpak-{}.recipe", self.sha256)
    }
}

/// Reads any of a site's JSON files. A newer format is refused as that, whatever else it has changed.
pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let text = lpak_format::text::decode(bytes).map_err(damaged)?;
    let not_ours = |cause: serde_json::Error| damaged(format_args!("it is not lpak's metadata ({cause})"));
    match serde_json::from_str::<Versioned>(text).map_err(not_ours)?.format {
        FORMAT | RELEASE_FORMAT => serde_json::from_str(text).map_err(not_ours),
        other => Err(error(
            ErrorKind::Unsupported,
            format_args!("made by a newer lpak (format {other}); upgrade to read it"),
        )),
    }
}

impl Manifest {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Manifest> {
        let mut manifest = Manifest { sha256: hash::of_bytes(bytes), ..parse_json(bytes)? };
        if manifest.format == FORMAT {
            manifest.release = None;
        }
        manifest.check()?;
        Ok(manifest)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.archives.len() > MAX_SOURCES || self.index.size > MAX_INDEX_SIZE {
            return Err(invalid("it is past the limit of 16,384 archives, or of 1 GiB for the index"));
        }
        // Names that differ only in case are one file on Windows and macOS.
        let mut seen: HashMap<String, &Archive> = HashMap::new();
        for archive in &self.archives {
            let refuse = |why: &str| invalid(format_args!("the archive \"{}\" is refused: {why}", archive.name));
            archive.fault().map_or(Ok(()), |why| Err(refuse(why)))?;
            let first = seen.entry(archive.name.to_lowercase()).or_insert(archive);
            if (&first.name, first.size, &first.sha256, &first.encoding)
                != (&archive.name, archive.size, &archive.sha256, &archive.encoding)
            {
                return Err(refuse("another has the same name"));
            }
        }
        match &self.release {
            Some(release) => self.check_with(release),
            None if self.format == RELEASE_FORMAT => Err(damaged("it has no release")),
            None => Ok(()),
        }
    }

    fn check_with(&self, release: &Release) -> Result<()> {
        release.check()?;
        let is_a_file = |archive: &Archive| {
            release
                .files
                .get(&archive.name)
                .is_some_and(|file| (file.size, &file.sha256) == (archive.size, &archive.sha256))
        };
        match self.archives.iter().find(|archive| !is_a_file(archive)) {
            Some(stranger) => Err(damaged(format_args!("the archive {} is not among its files", stranger.name))),
            None if hash::is_well_formed(&self.index.sha256) => Ok(()),
            None => Err(damaged("its index's hash is malformed")),
        }
    }

    pub(crate) fn channel(&self) -> &str {
        self.release.as_ref().map_or(DEFAULT_CHANNEL, |release| &release.channel)
    }

    /// A host could otherwise give one channel's signed manifest for another's.
    pub(crate) fn require_channel(&self, channel: &str) -> Result<()> {
        let other =
            || error(ErrorKind::NotTrusted, format_args!("it is of the channel {}, not {channel}", self.channel()));
        (self.channel() == channel).then_some(()).ok_or_else(other)
    }

    /// Where the site has the file with this name and hash.
    pub(crate) fn path_of(&self, name: &str, sha256: &str) -> String {
        if self.release.as_ref().is_some_and(|release| !release.in_place) { blob_name(sha256) } else { name.into() }
    }

    /// Where the site has the release's file of this name, if it has one.
    pub(crate) fn path_of_release_file(&self, name: &str) -> Option<String> {
        Some(self.path_of(name, &self.release.as_ref()?.files.get(name)?.sha256))
    }

    pub(crate) fn hosted<'a>(&'a self, archive: &'a Archive) -> Hosted<'a> {
        let Archive { name, size, sha256, recipes, .. } = archive;
        let patches =
            self.release.as_ref().and_then(|release| release.files.get(name)).map_or(&[][..], |file| &file.patches);
        Hosted { name, path: self.path_of(name, sha256), size: *size, sha256, recipes, patches }
    }

    pub(crate) fn options(&self) -> Options {
        Options::new().ignore_case(self.ignore_case).windows_names(self.windows_names)
    }

    /// Each file once, though one may be mounted in several ways.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Archive> {
        let mut seen = std::collections::HashSet::new();
        self.archives.iter().filter(move |archive| seen.insert(&archive.name))
    }
}

impl Archive {
    fn fault(&self) -> Option<&'static str> {
        let is_odd = |part: &str| part.starts_with('.') || part.ends_with(['.', ' ']) || part.contains(':');
        if lpak_format::name::check(self.name.as_bytes()).is_err() || self.name.split('/').any(is_odd) {
            Some("its name is not a plain path inside the folder")
        } else if OWN_FILES.iter().any(|own| own.eq_ignore_ascii_case(&self.name)) {
            Some("lpak has its own use for that name")
        } else if ![&self.name, &self.from, &self.at, &self.group, &self.encoding]
            .into_iter()
            .chain(&self.untrusted)
            .all(|text| fits_a_line(text))
            || self.untrusted.iter().any(String::is_empty)
        {
            Some("its name or options do not fit on a line of packs.index")
        } else if !hash::is_well_formed(&self.sha256)
            || !self.stream.iter().all(|stream| hash::is_well_formed(&stream.hashes))
            || !self.recipes.iter().all(|recipe| hash::is_well_formed(&recipe.sha256))
        {
            Some("its hash is malformed")
        } else {
            (self.size > MAX_FILE_SIZE).then_some("it is past the limit of 16 TiB")
        }
    }

    fn encoding_label(&self) -> Option<&str> {
        Some(self.encoding.as_str()).filter(|label| !label.is_empty())
    }

    /// Opens the file at `path` with this archive's encoding. If there are `keys`, one must have signed it.
    pub(crate) fn open(&self, path: &Path, keys: &[PublicKey]) -> Result<lpak_archive::Archive> {
        let encoding = self.encoding_label().map(Encoding::for_label).transpose()?;
        Ok(lpak_archive::Archive::open(path, &OpenOptions { keys: keys.into(), encoding, ..OpenOptions::default() })?)
    }

    /// Gives `mount` this archive's options.
    pub(crate) fn place(&self, mount: Mount) -> Mount {
        let mount = mount.from(&self.from).at(&self.at).encoding(self.encoding_label());
        let mount = if self.group.is_empty() { mount } else { mount.group(&self.group) };
        let mount = self.untrusted.iter().fold(mount, |mount, prefix| mount.untrusted(prefix));
        if self.empty_deletes { mount.empty_deletes() } else { mount }
    }
}
