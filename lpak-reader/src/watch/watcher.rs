//! Turns the paths that have changed into mounts to refresh, and into names.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use lpak_format::name;

use super::events::{Events, Reach};
use super::versions::{Hints, Versions};
use crate::paths::{canonical, name_inside, nearest_real_folder, tidy};
use crate::snapshot::Snapshot;
use crate::tree::{Layer, Tree, strip_folder};
use crate::{MountId, Result};

/// A folder source, or home.
struct LiveFolder {
    /// With no links in it, as events spell it.
    real: PathBuf,
    /// As the layer spells it.
    root: PathBuf,
    from: String,
    at: String,
}

impl LiveFolder {
    fn of(layer: &Layer) -> Option<LiveFolder> {
        let (root, placement) = (layer.source.root()?, layer.placement.clone());
        Some(LiveFolder { real: canonical(root), root: root.to_owned(), from: placement.from, at: placement.at })
    }

    /// The name that shows `path`, and the layer's own spelling of that path.
    fn locate(&self, path: &Path, tree: &Tree) -> Option<(String, PathBuf)> {
        let inner = str::from_utf8(name_inside(path, &self.real)?).ok()?;
        let (folder, own) = inner.rsplit_once('/').unwrap_or(("", inner));
        let shown = crate::source::marked_name(own.as_ref()).and_then(|hidden| hidden.to_str()).unwrap_or(own);
        let shown = name::join(folder, shown);
        let is_above_from = || strip_folder(self.from.as_bytes(), shown.as_bytes(), tree.case()).map(|_| &b""[..]);
        let rest = strip_folder(shown.as_bytes(), self.from.as_bytes(), tree.case()).or_else(is_above_from)?;
        Some((name::join(&self.at, str::from_utf8(rest).ok()?), self.root.join(inner)))
    }
}

#[derive(Default)]
pub(crate) struct Watcher {
    events: Events,
    /// The tree that all below was made for. It does not keep unmounted sources alive.
    tree: Weak<Snapshot>,
    folders: Vec<LiveFolder>,
    /// The paths whose change calls for a refresh, each with the mounts that it is for.
    origins: HashMap<PathBuf, Vec<MountId>>,
    /// `None` until the first look.
    versions: Option<Versions>,
    /// Kept across a failure, as is the rest.
    changed: BTreeSet<String>,
    settled: HashMap<PathBuf, bool>,
    /// Mounts that would not refresh. A patch may be waiting for its base.
    stale: HashSet<MountId>,
}

impl Watcher {
    /// The mounts that are to be refreshed before [`changes`](Watcher::changes).
    pub(crate) fn mounts_to_refresh(&mut self) -> HashSet<MountId> {
        let (settled, mut ids) = (self.events.take_settled(), HashSet::new());
        for path in settled.keys().map(|path| tidy(path)) {
            // An origin that is a folder of archives changes with each of them.
            let is_source = path.extension().is_some_and(crate::mounting::is_source_extension);
            let holder = path.parent().filter(|_| is_source);
            let is_touched = |origin: &Path| origin.starts_with(&path) || Some(origin) == holder;
            for (_, own) in self.origins.iter().filter(|(origin, _)| is_touched(origin)) {
                ids.extend(own);
                self.tree = Weak::new();
            }
        }
        self.settled.extend(settled);
        if !ids.is_empty() {
            ids.extend(self.stale.drain());
        }
        ids
    }

    pub(crate) fn try_again_later(&mut self, ids: impl IntoIterator<Item = MountId>) {
        self.stale.extend(ids);
    }

    pub(crate) fn changes(&mut self, now: &Arc<Snapshot>) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        if self.tree.as_ptr() != Arc::as_ptr(now) {
            self.aim_at(now)?;
            names.insert(String::new());
        } else if self.settled.is_empty() {
            return Ok(Vec::new());
        }
        let (tree, mut hints) = (now.tree(), Hints::default());
        let places =
            |path: &Path| Vec::from_iter(self.folders.iter().filter_map(|folder| folder.locate(&tidy(path), tree)));
        for (path, is_written) in std::mem::take(&mut self.settled) {
            for (name, spelling) in places(&path) {
                names.insert(name);
                hints.written.extend(is_written.then_some(spelling));
            }
        }
        for (name, _) in self.events.unsettled().iter().flat_map(|path| places(path)) {
            hints.unsettled.insert(tree.case().fold(name.as_bytes()).into_owned());
        }

        let is_first_look = self.versions.is_none();
        let versions = self.versions.get_or_insert_default();
        let is_inside_another = |name: &str| {
            let folders = name::ancestors(name.as_bytes()).map(|folder| &name[..folder.len()]);
            !name.is_empty() && folders.chain([""]).any(|folder| names.contains(folder))
        };
        let mut outcome = Ok(());
        for name in names.iter().filter(|name| !is_inside_another(name)) {
            outcome = outcome.and(versions.update(tree, name, &hints, &mut self.changed));
        }
        if is_first_look {
            self.changed.clear();
        }
        outcome.map(|()| std::mem::take(&mut self.changed).into_iter().collect())
    }

    fn aim_at(&mut self, now: &Arc<Snapshot>) -> Result<()> {
        let layers = now.tree().layers();
        self.folders = layers.iter().filter_map(|layer| LiveFolder::of(layer)).collect();
        self.origins.clear();
        let mut watched = Vec::new();
        let of_mounts =
            now.stack.origins().into_iter().map(|(path, id, holds_archives)| (path, Some(id), holds_archives));
        for (origin, id, holds_archives) in of_mounts.chain(now.home().map(|home| (home, None, false))) {
            // A link may be made to lead elsewhere, and what it leads to may be replaced.
            let as_link =
                origin.parent().zip(origin.file_name()).map(|(folder, own)| tidy(&canonical(folder).join(own)));
            for path in as_link.into_iter().chain([canonical(origin)]) {
                watched.extend(path.parent().map(|folder| (nearest_real_folder(folder).to_owned(), Reach::Children)));
                watched.extend(holds_archives.then(|| (path.clone(), Reach::Children)));
                self.origins.entry(path).or_default().extend(id);
            }
        }
        for layer in layers {
            let reach = if layer.is_mod() || layer.is_home() { Reach::Inside } else { Reach::ThroughLinks };
            watched.extend(layer.source.root().map(|root| (canonical(root), reach)));
        }
        self.events.watch(watched)?;
        self.tree = Arc::downgrade(now);
        Ok(())
    }
}
