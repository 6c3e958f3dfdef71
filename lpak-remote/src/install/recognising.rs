//! Finds out which version a folder holds, if it came from a zip or a store, and so has no record.

use std::cmp::Reverse;
use std::collections::HashSet;

use lpak_format::text;

use super::purpose::Purpose;
use super::survey::Survey;
use crate::error::damaged;
use crate::local::{Cached, IndexText, Installed, Record};
use crate::manifest::{MAX_MANIFEST_SIZE, parse_json};
use crate::release::{LAUNCH_FILE, PACKS_INDEX, Release, blob_name, fault_of_name};
use crate::session::Session;
use crate::transport::{Wanted, document, with_retries};
use crate::{ErrorKind, Result, hash};

/// The record that fits is kept under this name, since the launcher switches with no network.
const CACHE_NAME: &str = "earlier-version";

/// A version whose marker the folder has.
struct Candidate<'a> {
    marker: &'a str,
    record: Installed,
    /// The hash and the bytes of its record, unless it is the current version.
    download: Option<(&'a str, Vec<u8>)>,
}

/// How well a version fits. The best is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    files: usize,
    missing_lines: Reverse<usize>,
    lines: usize,
    /// These count least, since a player edits files, and a zip may leave out optional ones.
    missing_files: Reverse<usize>,
}

fn is_here(survey: &mut Survey<'_>, name: &str, record: &Record) -> bool {
    !record.link.is_empty() || survey.hash_of(name).as_ref() == Some(&record.sha256)
}

fn fit_of(survey: &mut Survey<'_>, index: &IndexText, version: &Installed) -> Fit {
    let files = version.files.iter().filter(|(name, own)| is_here(survey, name, own)).count();
    let lines_here: HashSet<&str> = text::lines(&index.text).collect();
    let (found, missing): (Vec<_>, Vec<_>) = text::lines(&version.index).partition(|line| lines_here.contains(line));
    Fit {
        files,
        missing_lines: Reverse(missing.len()),
        lines: found.len(),
        missing_files: Reverse(version.files.len() - files),
    }
}

fn download(session: &mut Session, sha256: &str) -> Result<Vec<u8>> {
    let name = blob_name(sha256);
    let wanted = Wanted { name: &name, max_size: MAX_MANIFEST_SIZE, version: None, is_optional: false };
    let answer = with_retries(&mut session.http, |http| document(http, &session.hosts.origin, &wanted, None));
    let checked = answer.and_then(|answer| match answer {
        Some((bytes, _)) if hash::of_bytes(&bytes) == sha256 => Ok(bytes),
        _ => Err(damaged("it does not have the hash that the manifest gives")),
    });
    checked.map_err(|cause| cause.within(format_args!("cannot fetch {}", session.hosts.origin.shown(&name))))
}

/// Without a record that it needs, an update would take an old patch for the player's, for good. So only a repair goes on.
fn record_bytes(session: &mut Session, sha256: &str, purpose: Purpose) -> Result<Option<Vec<u8>>> {
    let kept = Cached::load(&session.folder, CACHE_NAME, sha256).filter(|own| hash::of_bytes(&own.body) == sha256);
    let (None, Purpose::Fetch { repairs }) = (&kept, purpose) else { return Ok(kept.map(|own| own.body)) };
    // S3 refuses what is not there.
    let is_lost = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::Refused | ErrorKind::Damaged);
    match download(session, sha256) {
        Err(cause) if repairs && is_lost(cause.kind()) => Ok(None),
        bytes => bytes.map(Some),
    }
}

fn parse(bytes: &[u8]) -> Result<Installed> {
    let mut record: Installed = parse_json(bytes)?;
    record.files.retain(|name, _| name != PACKS_INDEX && fault_of_name(name).is_none());
    // A host's word for a file's time would stand in for hashing it.
    record.files.values_mut().for_each(|file| file.modified = None);
    Ok(Installed { counter: 0, ..record })
}

/// The record of the version that the folder holds. That of the current version has no index.
pub(super) fn recognise(
    session: &mut Session,
    survey: &mut Survey<'_>,
    index: &IndexText,
    release: &Release,
    purpose: Purpose,
) -> Result<Option<Installed>> {
    let Some((marker, sha256)) = release.marker() else { return Ok(None) };
    let (mut best, mut is_current_whole) = (None, false);
    if survey.hash_of(marker).as_deref() == Some(sha256) {
        let record = Installed::of_files(release, String::new());
        is_current_whole = record.files.iter().all(|(name, own)| is_here(survey, name, own));
        best = Some((fit_of(survey, index, &record), Candidate { marker, record, download: None }));
    }
    // Several versions may share a marker, as when only a patch was added.
    for version in release.earlier.iter().rev() {
        if survey.hash_of(&version.marker).as_ref() != Some(&version.sha256) {
            continue;
        }
        let Some(bytes) = record_bytes(session, &version.record, purpose)? else { continue };
        let record = parse(&bytes)?;
        let (fit, download) = (fit_of(survey, index, &record), Some((version.record.as_str(), bytes)));
        if best.as_ref().is_none_or(|(best, _)| fit > *best) {
            best = Some((fit, Candidate { marker: &version.marker, record, download }));
        }
    }
    let Some((_, Candidate { marker, mut record, download })) = best else { return Ok(None) };
    if let Some((sha256, body)) = download.filter(|_| !session.is_dry_run) {
        Cached { etag: None, body }.save(&session.folder, CACHE_NAME, sha256)?;
    }
    // An engine's program is the same in versions that the site never had, so a file that differs may be of one of those.
    if marker != LAUNCH_FILE {
        record.files.retain(|name, own| is_here(survey, name, own));
    }
    // It may as well be the current version, with a save that an earlier one shipped by mistake.
    if is_current_whole {
        let packs: HashSet<String> = index.packs().map(|(name, _)| name.to_string()).collect();
        record.files.retain(|name, _| release.has(name) || packs.contains(name) || name.ends_with(".lpak"));
    }
    Ok(Some(record))
}
