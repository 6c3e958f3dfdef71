//! Everything that is mounted, as data.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::batch::Batch;
use super::limits::Tally;
use super::mount::{Mount, MountId, MountInfo, Origin};
use crate::advice::Dialect;
use crate::home::Home;
use crate::source::Stamp;
use crate::tree::{Layer, Placement};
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
    pub(crate) roots: Vec<PathBuf>,
    /// Where the tree appears if there is no root.
    pub(crate) default_roots: Vec<PathBuf>,
    pub(crate) listing: Option<Arc<Listing>>,
}

/// The index that a stack was mounted from.
#[derive(Clone)]
pub(crate) struct Listing {
    /// Absolute.
    pub(super) path: PathBuf,
    pub(super) index_id: Option<u64>,
    pub(super) text_hash: u64,
    pub(super) admits_unsigned: bool,
    pub(super) encoding: Option<String>,
    pub(super) ids: HashMap<Line, MountId>,
    /// The mounts that only its earlier versions had.
    pub(super) withdrawn: HashSet<MountId>,
}

impl Listing {
    pub(super) fn has(&self, id: MountId) -> bool {
        self.withdrawn.contains(&id) || self.ids.values().any(|own| *own == id)
    }
}

/// What makes a source the same one in two versions of an index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    kind: Discriminant<Origin>,
    origin: PathBuf,
    placement: Placement,
    group: Option<String>,
    encoding: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Mounted {
    pub(super) id: MountId,
    pub(super) mount: Mount,
    /// The mount's absolute path, and what was there.
    pub(super) path: Option<PathBuf>,
    pub(super) stamp: Option<Stamp>,
    /// Lowest first.
    pub(super) layers: Vec<Arc<Layer>>,
    pub(super) warnings: Vec<String>,
    /// The damaged archives of a gamedir.
    pub(super) skipped: Vec<PathBuf>,
}

impl Mounted {
    pub(super) fn line(&self) -> Line {
        let Mount { placement, group, encoding, .. } = self.mount.clone();
        let origin = self.path.clone().unwrap_or_else(|| self.mount.label().into());
        Line { kind: discriminant(&self.mount.origin), origin, placement, group, encoding }
    }

    fn is_at(&self, path: &Path, stamp: Option<&Stamp>) -> bool {
        let Some(own) = &self.path else { return false };
        let same_stamp = self.stamp.zip(stamp).is_some_and(|(own, other)| own.is_same_file(other));
        (own.as_os_str() == path.as_os_str()) || (same_stamp && is_one_name(own, path))
    }

    pub(super) fn repeats(&self, mount: &Mount, path: Option<&Path>, stamp: Option<&Stamp>) -> bool {
        let same_origin = match (&self.mount.origin, &mount.origin) {
            (Origin::Path(_), Origin::Path(_)) | (Origin::Gamedir(_), Origin::Gamedir(_)) => {
                path.is_some_and(|path| self.is_at(path, stamp))
            }
            (Origin::Bytes(_, a), Origin::Bytes(_, b)) => a.is_same(b),
            (Origin::Package(a, a_version), Origin::Package(b, b_version)) => (a, a_version) == (b, b_version),
            _ => false,
        };
        same_origin
            && self.mount.placement == mount.placement
            && (&self.mount.group, &self.mount.encoding) == (&mount.group, &mount.encoding)
    }
}

/// Two hard links are two sources: a tool may have joined equal files, and each keeps its place in the order.
fn is_one_name(a: &Path, b: &Path) -> bool {
    a.canonicalize().ok() == b.canonicalize().ok()
}

impl Stack {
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
                None => archive.stamp.map(|stamp| stamp.digest()).hash(&mut hasher),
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

    pub(crate) fn with_options(options: Options) -> Stack {
        Stack { options, ..Stack::default() }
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
                && (matches!(mounted.mount.origin, Origin::Gamedir(_)) || !mounted.layers.last().is_some_and(is_it))
        });
        for mounted in &mut self.mounts {
            if matches!(mounted.mount.origin, Origin::Gamedir(_)) && mounted.layers.iter().any(is_it) {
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

    pub(crate) fn warnings(&self) -> Vec<String> {
        let own = self.mounts.iter().flat_map(|mounted| mounted.warnings.iter().map(|warning| (mounted.id, warning)));
        let archives = self.layers().filter_map(|(mounted, layer)| Some((mounted.id, layer.archive()?)));
        let of_archives = archives.flat_map(|(id, archive)| archive.warnings().map(move |warning| (id, warning)));
        let listed: HashSet<&MountId> = self.listing.iter().flat_map(|listing| listing.ids.values()).collect();
        let word = |(id, warning): (MountId, &String)| match listed.contains(&id) {
            true => Dialect::Index.reword(warning),
            false => warning.clone(),
        };
        own.chain(of_archives).map(word).collect()
    }
}
