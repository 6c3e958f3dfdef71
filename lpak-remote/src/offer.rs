//! What a site has, and whether a folder lacks that. Nothing here writes.

use crate::fetching::{Manner, fetch_once};
use crate::history::{HISTORY_FILE, History, Version};
use crate::install::{groups_of, is_unpublished_build};
use crate::local::Installed;
use crate::manifest::{MAX_MANIFEST_SIZE, Manifest, parse_json};
use crate::release::{LAUNCH_FILE, Release};
use crate::session::Session;
use crate::transport::{Wanted, document, with_retries};
use crate::{Result, hash, metadata};

/// What [`Client::check`](crate::Client::check) found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Offer {
    /// Whether a fetch would change the folder.
    pub is_update: bool,
    /// Whether its publisher wants it installed before the game is played.
    pub is_required: bool,
    /// The channel's current version. Empty if it has no name.
    pub version: String,
    /// The one that the folder holds. Empty if that is not known.
    pub installed_version: String,
    /// What its publisher says of it.
    pub notes: String,
    /// How much a fetch would download.
    pub bytes: u64,
    /// The optional groups, each with its size and whether it is wanted.
    pub groups: Vec<(String, u64, bool)>,
}

/// What a launcher has to know before it starts the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glance {
    /// The folder has the release, or a bundle that is newer.
    NothingToDo,
    /// It may be fetched while the game runs.
    Later,
    /// It must be fetched first.
    Required,
}

fn is_required(installed: Option<&Installed>, release: &Release) -> bool {
    installed.map_or(0, |installed| installed.counter) < release.required
}

pub(crate) fn check(session: &mut Session, manner: &Manner) -> Result<Offer> {
    let (manifest, installed) = (metadata::manifest(session)?, Installed::read(&session.folder)?);
    let (planned, Version { version, notes, .. }) =
        (fetch_once(session, &manifest, &[], manner)?, Version::of(&manifest));
    let is_update = !(planned.updated.is_empty() && planned.removed.is_empty());
    let is_wanted = |name: &String| session.choices.groups.contains(name);
    Ok(Offer {
        is_update,
        is_required: is_update && manifest.release.as_ref().is_some_and(|own| is_required(installed.as_ref(), own)),
        version,
        installed_version: installed.map(|own| own.version).unwrap_or_default(),
        notes,
        bytes: planned.planned.iter().fold(0, |sum, own| sum.saturating_add(own.bytes)),
        groups: groups_of(&manifest).into_iter().map(|(name, size)| (name.clone(), size, is_wanted(&name))).collect(),
    })
}

pub(crate) fn glance(session: &mut Session) -> Result<Glance> {
    let (manifest, installed) = (metadata::manifest(session)?, Installed::read(&session.folder)?);
    let Some(release) = &manifest.release else { return Ok(Glance::NothingToDo) };
    let is_same_build = release.files.get(LAUNCH_FILE).map(|own| own.sha256.clone())
        == hash::of_file(&session.folder.join(LAUNCH_FILE)).ok();
    let is_installed = |own: &Installed| (own.counter, &own.choices) == (release.counter, &session.choices);
    Ok(
        if is_unpublished_build(&session.folder, release)
            || (is_same_build && installed.as_ref().is_some_and(is_installed))
        {
            Glance::NothingToDo
        } else if is_required(installed.as_ref(), release) && (installed.is_some() || !is_same_build) {
            Glance::Required
        } else {
            Glance::Later
        },
    )
}

/// A folder that was published where it lies has no list, and only one version.
pub(crate) fn of_site(session: &mut Session) -> Result<History> {
    let wanted = Wanted { name: HISTORY_FILE, max_size: MAX_MANIFEST_SIZE, version: None, is_optional: true };
    let listed = with_retries(&mut session.http, |http| document(http, &session.hosts.origin, &wanted, None));
    if let Some(history) = listed.ok().flatten().and_then(|(bytes, _)| parse_json(&bytes).ok()) {
        return Ok(history);
    }
    let manifest: Manifest = metadata::manifest(session)?;
    let only = Version::of(&manifest);
    Ok(History {
        channels: [(manifest.channel().into(), vec![only.version.clone()])].into(),
        versions: vec![only],
        ..History::default()
    })
}
