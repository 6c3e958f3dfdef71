//! Turns the paths that have changed into mounts to refresh, and into names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use lpak_format::name;

use super::events::{Events, Happened, Reach};
use super::places::{Place, links_on_the_way, target_of};
use super::versions::{Hints, Versions};
use crate::paths::{canonical, tidy};
use crate::snapshot::Snapshot;
use crate::{MountId, Result};

#[derive(Default)]
pub(crate) struct Watcher {
    events: Events,
    /// The tree that all below was made for. It does not keep unmounted sources alive.
    tree: Weak<Snapshot>,
    /// Whether all of it has yet to be looked at.
    is_tree_new: bool,
    /// The process that has the thread of `events`.
    process: Option<u32>,
    places: Vec<Place>,
    /// The paths whose change moves what is watched, each with any mounts that are then to be refreshed.
    origins: BTreeMap<PathBuf, Vec<MountId>>,
    /// Those of `origins` in which anything may be a source.
    mod_folders: Vec<PathBuf>,
    /// `None` until the first look.
    versions: Option<Versions>,
    /// Kept across a failure, as is the rest.
    changed: BTreeSet<String>,
    settled: HashMap<PathBuf, Happened>,
    /// Mounts that would not refresh. A patch may be waiting for its base.
    stale: HashSet<MountId>,
}

impl Watcher {
    /// The mounts that are to be refreshed before [`changes`](Watcher::changes).
    pub(crate) fn mounts_to_refresh(&mut self, now: &Snapshot) -> Result<HashSet<MountId>> {
        // A game that watches expects its packs to be overwritten, and may have put a handler of its own in since.
        lpak_archive::renew_fault_handler();
        // No event will tell of what happened before the first call.
        let mut ids = if self.process.is_none() { now.stack.overwritten().collect() } else { HashSet::new() };
        if self.process.replace(std::process::id()).is_some_and(|process| process != std::process::id()) {
            // After a fork the thread is gone, and what it left is still the parent's.
            std::mem::forget(std::mem::take(&mut self.events));
            self.tree = Weak::new();
        }
        let settled = self.events.take_settled()?;
        for (path, happened) in &settled {
            let (path, has_moved) = (tidy(path), *happened == Happened::Moved);
            // An origin that is a folder of archives changes with each of them.
            let is_source = path.extension().is_some_and(crate::mounting::is_source_extension);
            let holder = path.parent().filter(|folder| is_source || self.mod_folders.iter().any(|own| own == folder));
            let at_or_inside = self.origins.range(path.clone()..).take_while(|(origin, _)| origin.starts_with(&path));
            // Windows says that a folder was written to whenever something in it is.
            let touched = at_or_inside.map(|(_, own)| own).filter(|_| has_moved || !path.is_dir());
            for own in touched.chain(holder.and_then(|holder| self.origins.get(holder))) {
                ids.extend(own);
                self.tree = Weak::new();
            }
            let is_shown = || self.places.iter().any(|place| path.starts_with(&place.real));
            // The system's watches stay with the folders that they were put on, wherever those go.
            if has_moved && is_shown() && (path.is_symlink() || path.is_dir()) {
                self.tree = Weak::new();
            }
        }
        self.settled.extend(settled);
        if !ids.is_empty() {
            ids.extend(self.stale.drain());
        }
        Ok(ids)
    }

    pub(crate) fn try_again_later(&mut self, ids: impl IntoIterator<Item = MountId>) {
        self.stale.extend(ids);
    }

    pub(crate) fn changes(&mut self, now: &Arc<Snapshot>) -> Result<Vec<String>> {
        let (mut names, mut outcome) = (BTreeSet::new(), Ok(()));
        if self.tree.as_ptr() != Arc::as_ptr(now) {
            outcome = self.aim_at(now);
            self.is_tree_new = true;
        }
        let is_quiet = !self.is_tree_new && self.settled.is_empty() && self.changed.is_empty();
        if is_quiet || now.stack.overwritten().next().is_some() {
            return outcome.map(|()| Vec::new());
        }
        names.extend(std::mem::take(&mut self.is_tree_new).then(String::new));
        let (tree, mut hints) = (now.tree(), Hints::default());
        let places = |path: &Path| {
            let path = tidy(path);
            Vec::from_iter(self.places.iter().filter_map(|place| place.locate(&path, tree.case())))
        };
        for (path, happened) in std::mem::take(&mut self.settled) {
            for (name, spelling) in places(&path) {
                names.insert(name);
                hints.written.extend((happened >= Happened::Written).then_some(spelling));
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
        for name in names.iter().filter(|name| !is_inside_another(name)) {
            outcome = outcome.and(versions.update(tree, name, &hints, &mut self.changed));
        }
        if is_first_look {
            self.changed.clear();
        }
        outcome.map(|()| std::mem::take(&mut self.changed).into_iter().collect())
    }

    fn aim_at(&mut self, now: &Arc<Snapshot>) -> Result<()> {
        let mut links = Vec::new();
        self.places = now.tree().layers().iter().flat_map(|layer| Place::all_of(layer, &mut links)).collect();
        let mut watched = Vec::from_iter(self.places.iter().map(|place| (place.real.clone(), Reach::Inside)));
        let of_mounts = now.stack.origins().into_iter().map(|(path, id, is_folder)| (path, Some(id), is_folder));
        let others = links.iter().map(PathBuf::as_path).chain(now.home()).map(|path| (path, None, false));
        self.origins.clear();
        self.mod_folders = now.stack.mod_folders().map(target_of).collect();
        for (origin, id, holds_archives) in of_mounts.chain(others) {
            // A link may be made to lead elsewhere, and what it leads to may be replaced, as may any folder above.
            let as_link =
                origin.parent().zip(origin.file_name()).map(|(folder, own)| tidy(&canonical(folder).join(own)));
            for path in as_link.into_iter().chain([target_of(origin)]).chain(links_on_the_way(origin)) {
                let folders = path.ancestors().skip(usize::from(!holds_archives));
                watched.extend(folders.map(|folder| (folder.to_owned(), Reach::Children)));
                self.origins.entry(path).or_default().extend(id);
            }
        }
        self.tree = Arc::downgrade(now);
        self.events.watch(watched)
    }
}
