//! The folder that a host serves.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use lpak_files::PortableFile;
use lpak_files::{AtomicFile, Lock, read_within};
use lpak_writer::SigningKey;

use crate::error::{cannot, invalid};
use crate::manifest::{MAX_MANIFEST_SIZE, MAX_SIGNATURE_SIZE, Manifest};
use crate::release::manifest_name;
use crate::{Result, signature};

/// Keeps two publishers from each leaving one file of a set.
pub(super) struct SiteLock {
    _of_folder: Option<File>,
    _of_file: Option<Lock>,
}

/// A lock on the folder leaves no file for a kill to leave on the site, but Windows has no such lock.
pub(super) fn lock(folder: &Path) -> SiteLock {
    let of_folder = File::open(folder).ok().filter(|opened| opened.lock_exclusively().is_ok());
    let of_file = of_folder.is_none().then(|| Lock::take(folder, Duration::MAX).ok()).flatten();
    lpak_files::sweep(folder);
    SiteLock { _of_folder: of_folder, _of_file: of_file }
}

/// Whether `lpak publish` writes files of this name.
pub(super) fn is_metadata(name: &str) -> bool {
    let is_manifest = name.starts_with("lpak-manifest") && (name.ends_with(".json") || name.ends_with(".json.minisig"));
    is_manifest || name == "lpak-index.json" || is_named_by_hash(name)
}

pub(super) fn is_named_by_hash(name: &str) -> bool {
    let parts = name.strip_prefix("lpak-").and_then(|rest| rest.split_once('.'));
    parts.is_some_and(|(hash, kind)| {
        crate::hash::is_well_formed(hash) && ["blob", "hashes", "patch", "recipe"].contains(&kind)
    })
}

/// `None` if there is no such file.
pub(super) fn read_manifest(path: &Path) -> Result<Option<Manifest>> {
    let read = || Manifest::parse(&read_within(path, MAX_MANIFEST_SIZE).map_err(cannot("read", path))?);
    path.exists().then(read).transpose().map_err(|cause| cause.within(path.display()))
}

/// A small file of a release that the site has.
pub(super) fn release_file(site: &Path, manifest: &Manifest, name: &str) -> Option<Vec<u8>> {
    read_within(&site.join(manifest.path_of_release_file(name)?), MAX_MANIFEST_SIZE).ok()
}

/// Those of every channel.
pub(super) fn signatures_in(folder: &Path) -> Vec<String> {
    let names = lpak_files::names_in(folder).unwrap_or_default();
    let own =
        names.iter().filter_map(|name| name.to_str()).filter(|name| is_metadata(name) && name.ends_with(".minisig"));
    own.filter_map(|name| String::from_utf8(read_within(&folder.join(name), MAX_SIGNATURE_SIZE).ok()?).ok()).collect()
}

/// The signature, if there is a key, and then the manifest. Each is `None` if the site has it already.
pub(super) fn prepare_manifest(
    folder: &Path,
    manifest: &Manifest,
    key: Option<&SigningKey>,
    earlier_signatures: &[String],
) -> Result<[Option<AtomicFile>; 2]> {
    manifest.check()?;
    // Every player downloads it at each update, so a release's is not indented.
    let text = if manifest.release.is_some() {
        serde_json::to_string(manifest)
    } else {
        serde_json::to_string_pretty(manifest)
    };
    let (name, text) = (manifest_name(manifest.channel()), text.map_err(invalid)? + "\n");
    if text.len() as u64 > MAX_MANIFEST_SIZE {
        return Err(invalid("its manifest would be past the limit of 64 MiB; put its files into packs"));
    }
    let signature = key.map(|key| signature::write(text.as_bytes(), &name, key, earlier_signatures));
    let signature = signature.map(|own| prepare(folder, &format!("{name}.minisig"), &own)).transpose()?.flatten();
    Ok([signature, prepare(folder, &name, &text)?])
}

/// A flushed replacement for a published file, or `None` if it has this text already.
pub(super) fn prepare(folder: &Path, name: &str, text: &str) -> Result<Option<AtomicFile>> {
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
        new.file().sync_to_disk().map(|()| Some(new))
    };
    write().map_err(cannot("write", &path))
}
