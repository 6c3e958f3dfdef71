use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

use lpak_archive::PublicKey;

use crate::error::damaged;
use crate::manifest::Manifest;
use crate::metadata;
use crate::session::Session;
use crate::transfer::{Hosts, Http, Site, Watcher};
use crate::{Deadlines, ErrorKind, Planned, Progress, Remote, Result};

/// How often a fetch starts over because the origin has been published again meanwhile.
const RESTARTS: usize = 2;

/// Where archives come from, where they go, and how to get them.
pub struct Client {
    url: String,
    mirrors: Vec<String>,
    keys: Vec<String>,
    folder: PathBuf,
    deadlines: Deadlines,
    watcher: Watcher,
    is_dry_run: bool,
    repairs: bool,
}

/// What [`Client::fetch`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Fetched {
    /// The published archives that the folder's `packs.index` now lists, lowest first.
    pub archives: Vec<String>,
    /// The archives that were new or had changed.
    pub updated: Vec<String>,
    /// Bytes that came over the network, metadata included.
    pub received_bytes: u64,
    /// After a [dry run](Client::dry_run), what would have been downloaded.
    pub planned: Vec<Planned>,
}

impl Client {
    /// `url` is the folder on the server that was published. Archives are kept in `folder`: in the real one,
    /// even if the program is under the shim or in a mount, and its other writes go to home.
    pub fn new(url: &str, folder: impl Into<PathBuf>) -> Client {
        let watcher = Watcher {
            on_progress: Box::new(|_| ControlFlow::Continue(())),
            on_warning: Box::new(|warning| {
                _ = std::io::Write::write_all(&mut std::io::stderr(), format!("lpak: warning: {warning}\n").as_bytes())
            }),
            progress: Progress::default(),
        };
        Client {
            url: url.into(),
            mirrors: Vec::new(),
            keys: Vec::new(),
            folder: folder.into(),
            deadlines: Deadlines::default(),
            watcher,
            is_dry_run: false,
            repairs: false,
        }
    }

    /// Adds a server to try first for each archive. Only bytes that the origin's manifest vouches for are taken.
    pub fn mirror(mut self, url: &str) -> Client {
        self.mirrors.push(url.into());
        self
    }

    /// Takes only a manifest that this public key signed, and none older than the last. Repeatable.
    ///
    /// The folder remembers the keys, in place of any earlier ones, and holds later clients to them.
    pub fn trust(mut self, key: &str) -> Client {
        self.keys.push(key.into());
        self
    }

    /// Sets how long to wait.
    pub fn deadlines(self, deadlines: Deadlines) -> Client {
        Client { deadlines, ..self }
    }

    /// Makes [`fetch`](Client::fetch) only say what it would do. It writes nothing to the folder.
    pub fn dry_run(self, on: bool) -> Client {
        Client { is_dry_run: on, ..self }
    }

    /// Makes [`fetch`](Client::fetch) hash the archives that are here, and download what is damaged in them.
    pub fn repair(self, on: bool) -> Client {
        Client { repairs: on, ..self }
    }

    /// Calls `report` as bytes arrive, and ten times a second while none do. `Break` cancels, and the download
    /// resumes next time. It must not ask its own [`Remote`] for a file.
    pub fn on_progress(mut self, report: impl FnMut(&Progress) -> ControlFlow<()> + Send + 'static) -> Client {
        self.watcher.on_progress = Box::new(report);
        self
    }

    /// Gives warnings, such as a mirror's failure, to `report`. They go to stderr otherwise.
    pub fn on_warning(mut self, report: impl FnMut(&str) + Send + 'static) -> Client {
        self.watcher.on_warning = Box::new(report);
        self
    }

    fn into_session(self) -> Result<Session> {
        let mirrors = self.mirrors.iter().map(|url| Site::new(url)).collect::<Result<_>>()?;
        Ok(Session {
            hosts: Hosts { origin: Site::new(&self.url)?, mirrors },
            is_dry_run: self.is_dry_run,
            keys: self.keys.iter().map(|key| PublicKey::parse(key)).collect::<Result<_, _>>()?,
            folder: lpak_files::real_folder(&self.folder),
            http: Http::new(self.deadlines, self.watcher),
            downloaded: BTreeSet::new(),
        })
    }

    /// Reads the metadata, and no archive. If the origin cannot be reached, the last metadata that it gave is used.
    pub fn connect(self) -> Result<Remote> {
        Remote::new(self.dry_run(false).into_session()?)
    }

    /// Gets every archive, or only those that own the globs and what they need, and writes `packs.index`.
    ///
    /// Archives that the folder mounts already are brought up to date too. A glob that matches a folder takes all of it.
    /// If this fails or is killed, the folder has either its old set of archives or the new one.
    pub fn fetch(self, globs: &[&str]) -> Result<Fetched> {
        let (repairs, mut session) = (self.repairs, self.into_session()?);
        let mut manifest = metadata::manifest(&mut session)?;
        let mut outcome = fetch_once(&mut session, &manifest, globs, repairs);
        for _ in 0..RESTARTS {
            // S3 refuses what is no longer there.
            let is_stale = |kind| matches!(kind, ErrorKind::Damaged | ErrorKind::NotFound | ErrorKind::Refused);
            let may_be_stale = outcome.as_ref().is_err_and(|cause| is_stale(cause.kind()));
            let Some(newer) = may_be_stale
                .then(|| metadata::manifest_past_caches(&mut session).ok())
                .flatten()
                .filter(|newer| *newer != manifest)
            else {
                break;
            };
            session.http.watcher.warn("the origin was published again meanwhile; starting over");
            manifest = newer;
            outcome = fetch_once(&mut session, &manifest, globs, repairs);
        }
        outcome
    }
}

fn fetch_once(session: &mut Session, manifest: &Manifest, globs: &[&str], repairs: bool) -> Result<Fetched> {
    let names = |keep: &dyn Fn(&crate::manifest::Archive) -> bool| {
        Vec::from_iter(manifest.files().filter(|archive| keep(archive)).map(|archive| archive.name.clone()))
    };
    // To mount everything takes no search, so it does not depend on the searchable index.
    let is_plain = globs.is_empty() && manifest.archives.iter().all(|archive| !archive.on_demand);
    let catalogue = (!is_plain).then(|| metadata::catalogue(session, manifest, true)).transpose()?;
    let mut folder = session.open_folder()?;
    if metadata::is_superseded(session, manifest)? {
        return Err(damaged("another fetch has found a newer release meanwhile, so nothing was changed"));
    }
    if repairs {
        folder.forget_hashes();
    }
    let mut listed = folder.listed(manifest);
    listed.extend(names(&|archive| globs.is_empty() && !archive.on_demand));
    if let Some(catalogue) = catalogue {
        catalogue.add_owners(globs, &mut listed)?;
        listed = catalogue.with_needs(listed, &mut |warning| session.http.watcher.warn(warning));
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
    let archives = names(&|archive| listed.contains(&archive.name));
    Ok(Fetched { archives, updated, received_bytes: session.http.received, planned })
}
