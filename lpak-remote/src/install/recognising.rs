//! Finds out which version a folder holds, if it came from a zip or a store, and so has no record.

use std::cmp::Reverse;
use std::collections::HashSet;

use lpak_format::text;

use super::survey::Survey;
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
    /// The hash and the bytes of its record, if that was downloaded.
    download: Option<(&'a str, Vec<u8>)>,
}

/// How well a version fits. The best is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// The files that are here, less those that are not.
    files: isize,
    missing_lines: Reverse<usize>,
    lines: usize,
}

fn is_here(survey: &mut Survey<'_>, name: &str, record: &Record) -> bool {
    !record.link.is_empty() || survey.hash_of(name).as_ref() == Some(&record.sha256)
}

fn fit_of(survey: &mut Survey<'_>, index: &IndexText, version: &Installed) -> Fit {
    let files = version.files.iter().map(|(name, own)| if is_here(survey, name, own) { 1 } else { -1 }).sum();
    let lines_here: HashSet<&str> = text::lines(&index.text).collect();
    let (found, missing): (Vec<_>, Vec<_>) = text::lines(&version.index).partition(|line| lines_here.contains(line));
    Fit { files, missing_lines: Reverse(missing.len()), lines: found.len() }
}

/// `None` if the site no longer has it.
fn download(session: &mut Session, sha256: &str) -> Result<Option<Vec<u8>>> {
    let name = blob_name(sha256);
    let wanted = Wanted { name: &name, max_size: MAX_MANIFEST_SIZE, version: None, is_optional: false };
    match with_retries(&mut session.http, |http| document(http, &session.hosts.origin, &wanted, None)) {
        Ok(answer) => Ok(answer.map(|(bytes, _)| bytes)),
        // S3 refuses what is not there.
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::Refused) => Ok(None),
        Err(cause) => Err(cause.within(format_args!("cannot fetch {}", session.hosts.origin.shown(&name)))),
    }
}

/// A host's word for a file's time would stand in for hashing it.
fn parse(bytes: &[u8], sha256: &str) -> Option<Installed> {
    let mut record: Installed = parse_json(Some(bytes).filter(|own| hash::of_bytes(own) == sha256)?).ok()?;
    record.files.retain(|name, _| name != PACKS_INDEX && fault_of_name(name).is_none());
    record.files.values_mut().for_each(|file| file.modified = None);
    Some(Installed { counter: 0, ..record })
}

/// The record of the version that the folder holds. Without `is_online`, only one that an earlier call has kept is found.
pub(super) fn recognise(
    session: &mut Session,
    survey: &mut Survey<'_>,
    index: &IndexText,
    release: &Release,
    is_online: bool,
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
        let kept = Cached::load(&session.folder, CACHE_NAME, &version.record).map(|own| own.body);
        let downloaded = if kept.is_none() && is_online { download(session, &version.record)? } else { None };
        let Some(record) = kept.as_ref().or(downloaded.as_ref()).and_then(|own| parse(own, &version.record)) else {
            continue;
        };
        let (fit, download) = (fit_of(survey, index, &record), downloaded.map(|own| (version.record.as_str(), own)));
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
