//! Everything that is mounted, as data.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_archive::Message;
use lpak_files::Stamp;

use super::batch::Batch;
use super::limits::Tally;
use super::mount::{MountId, MountInfo, Origin};
use super::mounted::{Listing, Mounted, in_index, is_one_name};
use crate::home::Home;
use crate::paths::canonical;
use crate::program::ShownProgram;
use crate::source::Source;
use crate::tree::Layer;
use crate::{Error, Options, Result};

/// Everything that makes up a tree. Cheap to clone, so that a change that fails changes nothing.
#[derive(Clone, Default)]
pub(crate) struct Stack {
    pub(crate) options: Options,
    /// Lowest first.
    pub(super) mounts: Vec<Arc<Mounted>>,
    pub(super) package_folders: Vec<PathBuf>,
    /// Set while a new tree mounts its sources.
    pub(super) batch: Option<Batch>,
    pub(crate) home: Option<Arc<Home>>,
    pub(crate) program: Option<Arc<ShownProgram>>,
    pub(crate) roots: Vec<PathBuf>,
    /// Where the tree appears if there is no root.
    pub(crate) default_roots: Vec<PathBuf>,
    pub(crate) listing: Option<Arc<Listing>>,
}

impl Stack {
    pub(crate) fn with_options(options: Options) -> Stack {
        Stack { options, ..Stack::default() }
    }

    /// Lowest first. A package that several mounts need comes once, beneath all of them.
    pub(crate) fn layers(&self) -> impl Iterator<Item = (&Mounted, &Arc<Layer>)> {
        let mut seen = HashSet::new();
        let all = self.mounts.iter().flat_map(|mounted| mounted.layers.iter().map(move |layer| (&**mounted, layer)));
        all.filter(move |(_, layer)| layer.package.is_none() || seen.insert(Arc::as_ptr(layer)))
    }

    /// Differs between stacks that have other archives, or another text in their index.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.listing.as_ref().map(|listing| listing.text_hash).hash(&mut hasher);
        for archive in self.layers().filter_map(|(_, layer)| layer.archive()) {
            match archive.id() {
                Some(id) => id.hash(&mut hasher),
                // Not its inode number, which changes when it is kept on overlayfs.
                None => archive.stamp().map(|stamp| (stamp.size(), stamp.modified())).hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    /// Where to open the source that is listed as `path`. `None` if it came after the set that is being mounted.
    pub(super) fn locate<'a>(&self, path: &'a Path) -> Option<Cow<'a, Path>> {
        match self.batch.as_ref().and_then(|batch| batch.kept.as_ref()) {
            Some(kept) => kept.locate(path).map(Cow::Owned),
            None => Some(Cow::Borrowed(path)),
        }
    }

    pub(super) fn tally(&self) -> Tally {
        let uses = || self.mounts.iter().map(|mounted| mounted.layers.len().max(1)).sum();
        self.batch.as_ref().map_or_else(|| Tally { sources: self.layers().count(), uses: uses() }, |batch| batch.tally)
    }

    /// A mounted layer that passes `test`, among those with this file name and stamp.
    pub(super) fn find_layer(
        &self,
        path: &Path,
        stamp: Option<Stamp>,
        test: impl Fn(&Layer) -> bool,
    ) -> Option<&Arc<Layer>> {
        let fits =
            |layer: &&Arc<Layer>| layer.stamp() == stamp && layer.path().file_name() == path.file_name() && test(layer);
        match &self.batch {
            Some(batch) => batch.layers_like(path, stamp).iter().find(fits),
            None => self.mounts.iter().flat_map(|mounted| &mounted.layers).find(fits),
        }
    }

    pub(super) fn position(&self, id: MountId) -> Option<usize> {
        self.mounts.iter().position(|mounted| mounted.id == id)
    }

    pub(crate) fn add_packages(&mut self, folder: &Path) -> Result<()> {
        let absolute = std::fs::read_dir(folder).and_then(|_| std::path::absolute(folder));
        let absolute = absolute.map_err(|cause| Error::io("look for packages in", folder, cause))?;
        self.package_folders.retain(|known| *known != absolute);
        self.package_folders.push(absolute);
        Ok(())
    }

    /// Keeps the mounts that pass `test`. Returns whether any went.
    pub(crate) fn retain(&mut self, test: impl Fn(MountId, Option<&str>) -> bool) -> bool {
        let before = self.mounts.len();
        self.mounts.retain(|mounted| test(mounted.id, mounted.mount.group.as_deref()));
        self.mounts.len() < before
    }

    /// Drops the mounts of `path`, and any archive of that path that a gamedir brought in.
    pub(crate) fn unmount_path(&mut self, path: &Path) -> bool {
        let before = (self.mounts.len(), self.layers().count());
        let stamp = std::fs::metadata(path).ok().as_ref().map(Stamp::of);
        let absolute = std::path::absolute(path).unwrap_or_default();
        let is_it = |layer: &Arc<Layer>| {
            let own = layer.stamp();
            [path, &absolute].contains(&layer.path())
                || (own.zip(stamp).is_some_and(|(own, other)| own.is_same_file(&other))
                    && is_one_name(layer.path(), path))
        };
        self.mounts.retain(|mounted| {
            !mounted.is_at(&absolute, stamp.as_ref())
                && (mounted.mount.origin.holds_sources() || !mounted.layers.last().is_some_and(is_it))
        });
        for mounted in &mut self.mounts {
            if mounted.mount.origin.holds_sources() && mounted.layers.iter().any(is_it) {
                Arc::make_mut(mounted).layers.retain(|layer| !is_it(layer));
            }
        }
        before != (self.mounts.len(), self.layers().count())
    }

    pub(crate) fn infos(&self) -> Vec<MountInfo> {
        let describe = |(mounted, layer): (&Mounted, &Arc<Layer>)| MountInfo {
            id: mounted.id,
            path: layer.path().to_owned(),
            placement: layer.placement.clone(),
            group: mounted.mount.group.clone(),
            package: layer.package.clone(),
        };
        self.layers().map(describe).collect()
    }

    pub(crate) fn skipped(&self) -> impl Iterator<Item = &PathBuf> {
        self.mounts.iter().flat_map(|mounted| &mounted.skipped)
    }

    pub(crate) fn warnings(&self) -> Vec<Message> {
        let own = self.mounts.iter().flat_map(|mounted| mounted.warnings.iter().map(|own| (mounted.id, own.clone())));
        let archives = self.layers().filter_map(|(mounted, layer)| Some((mounted.id, layer.archive()?)));
        let of_archives = archives.flat_map(|(id, archive)| archive.warnings().map(move |warning| (id, warning)));
        let listed: HashSet<&MountId> = self.listing.iter().flat_map(|listing| listing.ids.values()).collect();
        let word = |(id, warning): (MountId, Message)| match listed.contains(&id) {
            true => warning.worded(in_index).into(),
            false => warning,
        };
        own.chain(of_archives).map(word).collect()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = MountId> {
        self.mounts.iter().map(|mounted| mounted.id)
    }

    /// The mounts that have an archive which has been overwritten where it lies.
    #[cfg(feature = "watch")]
    pub(crate) fn overwritten(&self) -> impl Iterator<Item = MountId> {
        self.mounts.iter().filter(|mounted| mounted.is_overwritten()).map(|mounted| mounted.id)
    }

    /// Each absolute path that a mount depends on, that mount, and whether the path is a folder of archives.
    #[cfg(feature = "watch")]
    pub(crate) fn origins(&self) -> Vec<(&Path, MountId, bool)> {
        let mut origins = Vec::new();
        for mounted in &self.mounts {
            let holds_sources = mounted.mount.origin.holds_sources();
            origins.extend(mounted.path.as_deref().map(|path| (path, mounted.id, holds_sources)));
            if matches!(mounted.mount.origin, Origin::Package(..)) {
                origins.extend(self.package_folders.iter().map(|folder| (&**folder, mounted.id, true)));
            }
        }
        if let Some(listing) = self.listing.as_ref().filter(|listing| listing.is_fetched()) {
            origins.extend(listing.ids.values().map(|id| (&*listing.path, *id, false)));
        }
        origins
    }

    fn mounts_of_mod_folders(&self) -> impl Iterator<Item = &Arc<Mounted>> {
        self.mounts.iter().filter(|mounted| matches!(mounted.mount.origin, Origin::Mods(_)))
    }

    /// Absolute, and perhaps absent.
    pub(crate) fn mod_folders(&self) -> impl Iterator<Item = &Path> {
        self.mounts_of_mod_folders().filter_map(|mounted| mounted.path.as_deref())
    }

    pub(crate) fn layers_of_mod_folders(&self) -> impl Iterator<Item = &Arc<Layer>> {
        self.mounts_of_mod_folders().flat_map(|mounted| &mounted.layers)
    }

    pub(super) fn replace_source(&mut self, old: &Arc<Layer>, source: Source) {
        let new = Arc::new(Layer::new(source, old.placement.clone(), old.package.clone()));
        for mounted in &mut self.mounts {
            if let Some(position) = mounted.layers.iter().position(|layer| Arc::ptr_eq(layer, old)) {
                Arc::make_mut(mounted).layers[position] = new.clone();
            }
        }
    }

    /// For a server whose own mount covers the folders that it reads.
    pub(crate) fn redirect_folders(&mut self, redirect: &dyn Fn(&Path, bool) -> Result<PathBuf>) -> Result<()> {
        for layer in Vec::from_iter(self.layers().map(|(_, layer)| layer.clone())) {
            if let Source::Folder(folder) = &layer.source {
                let path = redirect(&canonical(&folder.root), layer.is_mod() || self.options.confine_links)?;
                self.replace_source(&layer, Source::Folder(Arc::new(folder.at(path))));
            }
        }
        if let Some(program) = &mut self.program {
            *program = Arc::new(program.redirected(|path| redirect(path, false))?);
        }
        if let Some(home) = &mut self.home {
            *home = Arc::new(home.at(redirect(&home.real_path, false)?));
        }
        Ok(())
    }
}
