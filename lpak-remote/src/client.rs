use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

use crate::local::Folder;
use crate::manifest::Manifest;
use crate::session::Session;
use crate::transfer::{Http, Site, Watcher};
use crate::{Deadlines, ErrorKind, Progress, Remote, Result};

/// How often a fetch starts over because the origin has been published again meanwhile.
const RESTARTS: usize = 2;

/// Where archives come from, where they go, and how to get them.
pub struct Client {
    url: String,
    mirrors: Vec<String>,
    folder: PathBuf,
    deadlines: Deadlines,
    watcher: Watcher,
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
}

impl Client {
    /// `url` is the folder on the server that was published. Archives are kept in `folder`.
    pub fn new(url: &str, folder: impl Into<PathBuf>) -> Client {
        let watcher = Watcher {
            on_progress: Box::new(|_| ControlFlow::Continue(())),
            on_warning: Box::new(|warning| {
                _ = std::io::Write::write_all(&mut std::io::stderr(), format!("lpak: warning: {warning}\n").as_bytes())
            }),
            progress: Progress::default(),
        };
        Client { url: url.into(), mirrors: Vec::new(), folder: folder.into(), deadlines: Deadlines::default(), watcher }
    }

    /// Adds a server to try first for each archive. Only bytes that the origin's manifest vouches for are taken.
    pub fn mirror(mut self, url: &str) -> Client {
        self.mirrors.push(url.into());
        self
    }

    /// Sets how long to wait.
    pub fn deadlines(self, deadlines: Deadlines) -> Client {
        Client { deadlines, ..self }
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
        Ok(Session {
            origin: Site::new(&self.url)?,
            mirrors: self.mirrors.iter().map(|url| Site::new(url)).collect::<Result<_>>()?,
            folder: self.folder,
            http: Http::new(self.deadlines, self.watcher),
            downloaded: BTreeSet::new(),
        })
    }

    /// Reads the metadata, and no archive. If the origin cannot be reached, the last metadata that it gave is used.
    pub fn connect(self) -> Result<Remote> {
        Remote::new(self.into_session()?)
    }

    /// Gets every archive, or only those that own the globs and what they need, and writes `packs.index`.
    ///
    /// Archives that the folder mounts already are brought up to date too. A glob that matches a folder takes all of it.
    /// If this fails or is killed, the folder has either its old set of archives or the new one.
    pub fn fetch(self, globs: &[&str]) -> Result<Fetched> {
        let mut session = self.into_session()?;
        let mut manifest = session.manifest()?;
        let mut outcome = fetch_once(&mut session, &manifest, globs);
        for _ in 0..RESTARTS {
            let may_be_stale =
                outcome.as_ref().is_err_and(|cause| matches!(cause.kind(), ErrorKind::Damaged | ErrorKind::NotFound));
            let Some(newer) =
                may_be_stale.then(|| session.manifest().ok()).flatten().filter(|newer| *newer != manifest)
            else {
                break;
            };
            session.http.watcher.warn("the origin was published again meanwhile; starting over");
            manifest = newer;
            outcome = fetch_once(&mut session, &manifest, globs);
        }
        outcome
    }
}

fn fetch_once(session: &mut Session, manifest: &Manifest, globs: &[&str]) -> Result<Fetched> {
    let names = |keep: &dyn Fn(&crate::manifest::Archive) -> bool| {
        Vec::from_iter(manifest.files().filter(|archive| keep(archive)).map(|archive| archive.name.clone()))
    };
    // To mount everything takes no search, so it does not depend on the searchable index.
    let is_plain = globs.is_empty() && manifest.archives.iter().all(|archive| !archive.on_demand);
    let catalogue = (!is_plain).then(|| session.catalogue(manifest, true)).transpose()?;
    let mut folder = Folder::lock(&session.folder)?;
    let mut listed = folder.listed(manifest);
    listed.extend(names(&|archive| globs.is_empty() && !archive.on_demand));
    if let Some(catalogue) = catalogue {
        catalogue.add_owners(globs, &mut listed)?;
        listed = catalogue.with_needs(listed, &mut |warning| session.http.watcher.warn(warning));
    }
    let wanted = names(&|archive| globs.is_empty() || listed.contains(&archive.name));
    session.install(&mut folder, manifest, &wanted.into_iter().collect(), &listed)?;
    Ok(Fetched {
        archives: names(&|archive| listed.contains(&archive.name)),
        updated: names(&|archive| session.downloaded.contains(&archive.name)),
        received_bytes: session.http.received,
    })
}
