use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, OnceLock, PoisonError};

use lpak_reader::unstable::mounting::mount_below;
use lpak_reader::{Bytes, DirEntry, File, Metadata, Mount, MountId, Vfs};

use crate::catalogue::Catalogue;
use crate::error::invalid;
use crate::local::Folder;
use crate::manifest::{Archive, Manifest};
use crate::metadata;
use crate::session::Session;
use crate::{ErrorKind, Result};

/// A published tree. Finding and listing cost nothing; an archive is downloaded when a file in it is first read.
///
/// Any thread may use it. Downloads take turns, and a read from an archive that is mounted never waits for one.
pub struct Remote {
    manifest: Manifest,
    catalogue: Catalogue,
    vfs: Vfs,
    /// One for each line of the manifest.
    mounts: Vec<OnceLock<MountId>>,
    /// Set once an archive and all that it needs are mounted.
    ready: HashMap<String, OnceLock<()>>,
    session: Mutex<Session>,
}

impl Remote {
    pub(crate) fn new(mut session: Session) -> Result<Remote> {
        let (manifest, is_online) = match metadata::manifest(&mut session) {
            Ok(manifest) => (manifest, true),
            Err(cause) => {
                let Some(cached) = metadata::cached_manifest(&session).filter(|_| cause.is_transient()) else {
                    return Err(cause);
                };
                session.http.watcher.warn(format_args!("{cause}; using the last copy"));
                (cached, false)
            }
        };
        Ok(Remote {
            catalogue: metadata::catalogue(&mut session, &manifest, is_online)?,
            vfs: Vfs::with_options(manifest.options()),
            mounts: manifest.archives.iter().map(|_| OnceLock::new()).collect(),
            ready: manifest.archives.iter().map(|archive| (archive.name.clone(), OnceLock::new())).collect(),
            session: Mutex::new(session),
            manifest,
        })
    }

    /// A file's contents, after downloading its archive if need be.
    pub fn read(&self, name: &str) -> Result<Bytes> {
        self.require(name)?;
        Ok(self.vfs.read(name)?)
    }

    /// Opens a file as a stream, after downloading its archive if need be.
    pub fn open(&self, name: &str) -> Result<File> {
        self.require(name)?;
        Ok(self.vfs.open(name)?)
    }

    /// What a name is.
    pub fn metadata(&self, name: &str) -> Result<Metadata> {
        Ok(self.catalogue.names.metadata(name)?)
    }

    /// A folder's files and folders, in byte order. The root is `""`.
    pub fn read_dir(&self, folder: &str) -> Result<Vec<DirEntry>> {
        Ok(self.catalogue.names.read_dir(folder)?)
    }

    /// The files whose whole name matches, as [`Vfs::glob`] finds them.
    pub fn glob(&self, pattern: &str) -> Result<Vec<String>> {
        Ok(self.catalogue.names.glob(pattern)?)
    }

    /// The name of the archive that a file comes from.
    pub fn owner(&self, name: &str) -> Result<String> {
        self.catalogue.owner(name)
    }

    /// The archives that have been used so far, in their published order. It never downloads, so it may show a file
    /// that an archive which is not here yet would shadow.
    pub fn vfs(&self) -> &Vfs {
        &self.vfs
    }

    /// Downloads and mounts the archive that owns a file, and those that it needs.
    pub fn require(&self, name: &str) -> Result<()> {
        let owner = self.catalogue.owner(name)?;
        let is_ready = || self.ready.get(&owner).is_some_and(|ready| ready.get().is_some());
        if is_ready() {
            return Ok(());
        }
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        if is_ready() {
            return Ok(());
        }
        let needed = self.catalogue.with_needs([owner.clone()], &mut |warning| session.http.watcher.warn(warning));
        // The lock lasts until they are mapped, so that no other fetch replaces one first.
        let mut folder = session.open_folder()?;
        self.install(&mut session, &mut folder, &needed)?;
        for (height, archive) in self.manifest.archives.iter().enumerate() {
            if needed.contains(&archive.name) && self.mounts[height].get().is_none() {
                let above = self.mounts[height..].iter().find_map(OnceLock::get).copied();
                let id = mount_below(&self.vfs, archive.place(Mount::new(session.folder.join(&archive.name))), above)?;
                self.mounts[height].get_or_init(|| id);
            }
        }
        needed.iter().filter_map(|name| self.ready.get(name)).for_each(|ready| *ready.get_or_init(|| ()));
        Ok(())
    }

    /// Other archives in the folder stay as they are, unless they would no longer mount, as an old patch on a new base.
    fn install(&self, session: &mut Session, folder: &mut Folder, needed: &BTreeSet<String>) -> Result<()> {
        if metadata::is_superseded(session, &self.manifest)? {
            return self.install_if_unchanged(session, folder, needed);
        }
        let listed = with_present(session, folder, &self.manifest, needed);
        match session.install(folder, &self.manifest, needed, &listed) {
            Err(cause) if cause.kind() == ErrorKind::InvalidInput => {
                let all = self.catalogue.with_needs(listed, &mut |_| {});
                session.install(folder, &self.manifest, &all, &all)
            }
            outcome => outcome,
        }
    }

    /// For a folder that has gone on to a later release, and must not be taken back to this one.
    fn install_if_unchanged(
        &self,
        session: &mut Session,
        folder: &mut Folder,
        needed: &BTreeSet<String>,
    ) -> Result<()> {
        let archives = Vec::from_iter(self.manifest.files().filter(|archive| needed.contains(&archive.name)));
        if archives.iter().all(|archive| folder.has(archive)) {
            return Ok(());
        }
        let is_in = |later: &Manifest, own: &Archive| {
            later.archives.iter().any(|other| (&other.name, &other.sha256) == (&own.name, &own.sha256))
        };
        let later = metadata::cached_manifest(session).filter(|later| archives.iter().all(|own| is_in(later, own)));
        let later = later.ok_or_else(|| invalid("the folder has been updated to a later release; connect again"))?;
        let listed = with_present(session, folder, &later, needed);
        session.install(folder, &later, needed, &listed)
    }
}

/// `needed`, and the published archives that the folder mounts already.
fn with_present(
    session: &Session,
    folder: &Folder,
    manifest: &Manifest,
    needed: &BTreeSet<String>,
) -> BTreeSet<String> {
    let present = folder.listed(manifest).into_iter().filter(|name| session.folder.join(name).exists());
    present.chain(needed.iter().cloned()).collect()
}
