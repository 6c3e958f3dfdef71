//! One fetch, from the manifest to the folder.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::download::Planned;
use crate::error::{cancelled, damaged, error};
use crate::install::{Installation, Purpose, groups_here, groups_of, is_unpublished_build, left_out};
use crate::local::{Folder, INSTALLED_FILE, Installed, Ready};
use crate::manifest::{Archive, Manifest};
use crate::release::{LAUNCH_FILE, Release};
use crate::session::Session;
use crate::{Error, ErrorKind, Result, metadata};

/// How often a fetch starts over because the origin has been published again meanwhile.
const RESTARTS: usize = 2;
/// How long a bad line may keep a player from a game that can be played already.
const PATIENCE_BEFORE_PLAYING: Duration = Duration::from_secs(3);

/// What [`Client::fetch`](crate::Client::fetch) did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Fetched {
    /// The release's version. Empty if it has none.
    pub version: String,
    /// The file in the folder that starts the game. Empty if the release names none.
    pub program: String,
    /// The published archives that the folder's `packs.index` now lists, lowest first.
    pub archives: Vec<String>,
    /// The files that were new or had changed.
    pub updated: Vec<String>,
    /// The files of the last release that this one does without.
    pub removed: Vec<String>,
    /// Bytes that came over the network, metadata included.
    pub received_bytes: u64,
    /// After a [dry run](crate::Client::dry_run), what would have been downloaded.
    pub planned: Vec<Planned>,
}

#[derive(Default)]
pub(crate) struct Manner {
    pub(crate) repairs: bool,
    pub(crate) only_stages: bool,
    /// Those that the caller has named, and whether each is wanted.
    pub(crate) groups: Vec<(String, bool)>,
}

pub(crate) fn fetch(session: &mut Session, globs: &[&str], manner: &Manner) -> Result<Fetched> {
    let mut manifest = metadata::manifest(session)?;
    let mut outcome = fetch_once(session, &manifest, globs, manner);
    for _ in 0..RESTARTS {
        // S3 refuses what is no longer there.
        let is_stale = |kind| matches!(kind, ErrorKind::Damaged | ErrorKind::NotFound | ErrorKind::Refused);
        let may_be_stale = outcome.as_ref().is_err_and(|cause| is_stale(cause.kind()));
        let Some(newer) = may_be_stale
            .then(|| metadata::manifest_past_caches(session).ok())
            .flatten()
            .filter(|newer| *newer != manifest)
        else {
            break;
        };
        session.http.watcher.warn("the origin was published again meanwhile; starting over");
        manifest = newer;
        outcome = fetch_once(session, &manifest, globs, manner);
    }
    outcome
}

pub(crate) fn fetch_once(
    session: &mut Session,
    manifest: &Manifest,
    globs: &[&str],
    manner: &Manner,
) -> Result<Fetched> {
    let groups = groups_of(manifest);
    if let Some((unknown, _)) = manner.groups.iter().find(|(name, _)| !groups.contains_key(name)) {
        let known = if groups.is_empty() { "none".into() } else { Vec::from_iter(groups.into_keys()).join(", ") };
        return Err(error(
            ErrorKind::NotFound,
            format_args!("the site has no optional group {unknown} (it has {known})"),
        ));
    }
    let fetched = match manifest.release.as_ref().filter(|_| globs.is_empty()) {
        Some(release) => fetch_release(session, manifest, release, manner)?,
        None => fetch_archives(session, manifest, globs, manner.repairs)?,
    };
    Ok(Fetched { received_bytes: session.http.received, ..fetched })
}

fn open_unless_superseded(session: &mut Session, manifest: &Manifest) -> Result<Folder> {
    let folder = session.open_folder()?;
    // From here on, the work is worth the wait.
    session.http.watcher.gives_up_at = None;
    match metadata::is_superseded(session, manifest)? {
        true => Err(damaged("another fetch has found a newer release meanwhile, so nothing was changed")),
        false => Ok(folder),
    }
}

fn fetch_release(session: &mut Session, manifest: &Manifest, release: &Release, manner: &Manner) -> Result<Fetched> {
    let folder = open_unless_superseded(session, manifest)?;
    // A copy from a zip or a store may have come with optional groups, which must not fall behind.
    if !session.folder.join(INSTALLED_FILE).exists() {
        let is_unnamed = |group: &String| manner.groups.iter().all(|(name, _)| name != group);
        let groups = groups_here(manifest, &session.folder, folder.index());
        session.choices.groups.extend(groups.into_iter().filter(is_unnamed));
    }
    let left_out = left_out(manifest, &session.choices.groups);
    let finished = session.finish_partial_packs(&folder, manifest, |name| !left_out.contains(name))?;
    let installation =
        Installation::plan(session, folder, manifest, release, Purpose::Fetch { repairs: manner.repairs })?;
    let mut fetched = Fetched {
        version: release.version.clone(),
        program: release.program.clone(),
        archives: installation.archives(),
        updated: installation.updated(),
        removed: installation.removed(),
        ..Fetched::default()
    };
    if session.is_dry_run {
        fetched.planned = installation.planned(session)?;
        return Ok(fetched);
    }
    installation.stage(session)?;
    let changes_files = !(fetched.updated.is_empty() && fetched.removed.is_empty());
    match manner.only_stages && changes_files && session.folder.join(LAUNCH_FILE).exists() {
        true => {
            Ready { url: session.hosts.origin.shown(""), choices: session.choices.clone() }.write(&session.folder)?
        }
        false => installation.switch(session)?,
    }
    fetched.updated.extend(finished);
    Ok(fetched)
}

fn fetch_archives(session: &mut Session, manifest: &Manifest, globs: &[&str], repairs: bool) -> Result<Fetched> {
    let names = |keep: &dyn Fn(&Archive) -> bool| {
        Vec::from_iter(manifest.files().filter(|archive| keep(archive)).map(|archive| archive.name.clone()))
    };
    // To mount everything takes no search, so it does not depend on the searchable index.
    let is_plain = globs.is_empty() && manifest.archives.iter().all(|archive| !archive.on_demand);
    let catalogue = (!is_plain).then(|| metadata::catalogue(session, manifest, true)).transpose()?;
    let mut folder = open_unless_superseded(session, manifest)?;
    if repairs {
        folder.forget_hashes();
    }
    let mut listed = folder.listed(manifest);
    listed.extend(names(&|archive| globs.is_empty() && !archive.on_demand));
    if let Some(catalogue) = catalogue {
        catalogue.add_owners(globs, &mut listed)?;
        let with_patches = catalogue.with_patches(catalogue.with_needs(listed, &mut |_| {}));
        listed = catalogue.with_needs(with_patches, &mut |warning| session.http.watcher.warn(warning));
    }
    let wanted = names(&|archive| globs.is_empty() || listed.contains(&archive.name));
    let (wanted, mut planned) = (BTreeSet::from_iter(wanted), Vec::new());
    let updated = if session.is_dry_run {
        planned = session.plan(&mut folder, manifest, &wanted)?;
        planned.iter().map(|download| download.name.clone()).collect()
    } else {
        session.install(&mut folder, manifest, &wanted, &listed)?;
        names(&|archive| session.downloaded.contains(&archive.name))
    };
    Ok(Fetched { archives: names(&|archive| listed.contains(&archive.name)), updated, planned, ..Fetched::default() })
}

/// Fetches what the game needs to start. If the folder can be played as it is, a host that cannot be reached soon, or
/// with `is_lenient` any failure, is only a warning.
pub(crate) fn fetch_start(session: &mut Session, manner: &Manner, is_lenient: bool) -> Result<Fetched> {
    let installed = Installed::read(&session.folder)?;
    let is_filled = installed.is_some() || Folder::inspect(&session.folder)?.index().is_fetched();
    // What came before a key was trusted proves nothing.
    let can_be_played = is_filled && (session.keys.is_empty() || metadata::cached_manifest(session).is_some());
    session.http.watcher.gives_up_at = can_be_played.then(|| Instant::now() + PATIENCE_BEFORE_PLAYING);
    let usual = session.http.deadlines;
    session.http.deadlines.outage = usual.outage.or(can_be_played.then_some(PATIENCE_BEFORE_PLAYING));
    let outcome = fetch(session, &[], manner);
    (session.http.watcher.gives_up_at, session.http.deadlines) = (None, usual);
    let may_pass = |cause: &Error| match cause.kind() {
        ErrorKind::Network | ErrorKind::TimedOut => can_be_played,
        kind => is_lenient && is_filled && kind != ErrorKind::Cancelled,
    };
    match outcome {
        Err(cause) if may_pass(&cause) => {
            session.http.watcher.warn(format_args!("cannot update: {cause}"));
            let Installed { version, program, .. } = installed.unwrap_or_default();
            Ok(Fetched { version, program, received_bytes: session.http.received, ..Fetched::default() })
        }
        outcome => outcome,
    }
}

/// It never waits for a fetch that is under way, which is of something newer.
pub(crate) fn switch_if_ready(session: &mut Session) -> Result<bool> {
    let folder = match Folder::lock(&session.folder, &mut || Err(cancelled())) {
        Err(cause) if cause.kind() == ErrorKind::Cancelled => return Ok(false),
        locked => locked?,
    };
    // A switch that fails is not tried at every start. The next download marks it as ready again.
    let was_ready = Ready::remove(&session.folder);
    let Some(manifest) = metadata::cached_manifest(session).filter(|_| was_ready) else { return Ok(false) };
    let Some(release) = &manifest.release else { return Ok(false) };
    let installation = Installation::plan(session, folder, &manifest, release, Purpose::Switch)?;
    if !installation.is_downloaded() || is_unpublished_build(&session.folder, release) {
        return Ok(false);
    }
    installation.stage(session)?;
    installation.switch(session).map(|()| true)
}
