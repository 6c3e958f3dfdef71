//! A source as it is mounted: a sub-tree of it, under a mount point.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_archive::{Archive, Case};
use lpak_files::Stamp;
use lpak_format::name::ancestors;
use lpak_format::{Key, Kind};

use crate::Result;
use crate::source::{Location, Node, Source};

/// Which part of a source shows, and where.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The folder of the source that is exposed. Empty for all of it.
    pub from: String,
    /// The folder of the tree that it is exposed under. Empty for the root.
    pub at: String,
    /// Whether an empty file in an archive is a deletion mark.
    pub empty_deletes: bool,
    /// For a mod, the parts of the tree that it may provide. An empty one is all of it.
    pub untrusted: Vec<String>,
}

/// A package's name, and a version unless the newest will do.
pub type Dependency = (String, Option<String>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) dependencies: Vec<Dependency>,
}

/// One source in a tree.
pub struct Layer {
    pub(crate) source: Source,
    pub(crate) placement: Placement,
    pub(crate) package: Option<Package>,
    /// Whether the source's names and kinds show as they are.
    is_unplaced: bool,
    guard: Option<Arc<dyn Guard>>,
}

/// Decides which of a mod's names show.
pub(crate) trait Guard: Send + Sync {
    /// Why the mod may not have this under `name`, if it may not.
    fn objection(&self, name: &[u8], kind: Kind) -> Result<Option<&'static str>>;
}

enum Relation<'a> {
    Inside(&'a [u8]),
    /// The name is a folder on the way to the mount point, and this is the next step.
    Above(&'a str),
    Apart,
}

impl Layer {
    pub(crate) fn new(source: Source, placement: Placement, package: Option<Package>) -> Layer {
        Layer { source, is_unplaced: placement == Placement::default(), placement, package, guard: None }
    }

    pub(crate) fn guarded(&self, guard: Arc<dyn Guard>) -> Layer {
        Layer { guard: Some(guard), ..Layer::new(self.source.clone(), self.placement.clone(), self.package.clone()) }
    }

    /// Whether it was mounted as untrusted.
    #[inline]
    pub fn is_mod(&self) -> bool {
        !self.placement.untrusted.is_empty()
    }

    /// The parts of the tree that it may provide, if it is a mod. An empty one is all of it.
    pub fn untrusted(&self) -> &[String] {
        &self.placement.untrusted
    }

    /// What shows of `node`.
    fn admitted(&self, name: &[u8], node: Node) -> Result<Option<Node>> {
        let Some(guard) = self.guard.as_ref().filter(|_| !name.is_empty()) else { return Ok(Some(node)) };
        Ok(guard.objection(name, node.kind)?.is_none().then_some(Node { executable: false, ..node }))
    }

    /// The archive or folder, as it was given.
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    /// `None` for a folder.
    #[inline]
    pub fn archive(&self) -> Option<&Archive> {
        self.source.archive()
    }

    /// The archive, if its names and kinds show as they are.
    #[inline]
    pub(super) fn unplaced_archive(&self) -> Option<&Archive> {
        self.archive().filter(|_| self.is_unplaced)
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        self.archive()?.stamp()
    }

    /// Whether it was mounted as a package.
    pub fn is_package(&self) -> bool {
        self.package.is_some()
    }

    /// Whether it is the folder that writes go to.
    pub fn is_home(&self) -> bool {
        matches!(self.source, Source::Home(_))
    }

    fn relation<'a>(&'a self, name: &'a [u8], case: Case) -> Relation<'a> {
        let at = &self.placement.at;
        if let Some(rest) = strip_folder(name, at.as_bytes(), case) {
            return Relation::Inside(rest);
        }
        let below = strip_folder(at.as_bytes(), name, case).and_then(|rest| at.get(at.len() - rest.len()..));
        below.and_then(|below| below.split('/').next()).map_or(Relation::Apart, Relation::Above)
    }

    /// Calls `use_key` with the source's own name for `rest`, without allocating if it is of ordinary length.
    fn with_inner_key<T>(&self, rest: &[u8], use_key: impl FnOnce(Key<'_>) -> T) -> T {
        let from = self.placement.from.as_bytes();
        if from.is_empty() || rest.is_empty() {
            return use_key(Key::new(if from.is_empty() { rest } else { from }));
        }
        let mut buffer = [b'/'; 512];
        let Some(joined) = buffer.get_mut(..from.len() + 1 + rest.len()) else {
            return use_key(Key::new(&[from, b"/", rest].concat()));
        };
        joined[..from.len()].copy_from_slice(from);
        joined[from.len() + 1..].copy_from_slice(rest);
        use_key(Key::new(joined))
    }

    fn marked(&self, node: Node) -> Node {
        let is_empty_entry = node.kind == Kind::File && node.size == 0 && matches!(node.location, Location::Packed(_));
        if self.placement.empty_deletes && is_empty_entry { Node { kind: Kind::Deleted, ..node } } else { node }
    }

    #[inline]
    pub(crate) fn find(&self, key: Key<'_>, case: Case) -> Result<Option<Node>> {
        match self.unplaced_archive() {
            Some(archive) => Ok(archive.find(key, case)?.map(Node::packed)),
            None => self.find_placed(key.name, case)?.map_or(Ok(None), |node| self.admitted(key.name, node)),
        }
    }

    fn find_placed(&self, name: &[u8], case: Case) -> Result<Option<Node>> {
        match self.relation(name, case) {
            Relation::Inside([]) | Relation::Above(_) => Ok(Some(Node::IMPLIED_FOLDER)),
            Relation::Inside(rest) => Ok(self.find_in_source(rest, case)?.map(|node| self.marked(node))),
            Relation::Apart => Ok(None),
        }
    }

    fn find_in_source(&self, rest: &[u8], case: Case) -> Result<Option<Node>> {
        self.past_faults_of_mod(self.with_inner_key(rest, |key| self.source.find(key, case)))
    }

    /// A mod that could make a lookup fail could hide any name, so what cannot be looked up in one is absent. Damage to
    /// its index has failed the mount, and being overwritten is not its own doing.
    fn past_faults_of_mod<T: Default>(&self, outcome: Result<T>) -> Result<T> {
        let is_own_fault = || self.guard.is_some() && !self.archive().is_some_and(Archive::is_overwritten);
        outcome.or_else(|cause| if is_own_fault() { Ok(T::default()) } else { Err(cause) })
    }

    pub(super) fn has_folder(&self, key: Key<'_>, case: Case) -> Result<bool> {
        Ok(self.find(key, case)?.is_some_and(|node| node.kind == Kind::Folder))
    }

    /// Where a folder source has this folder.
    pub(super) fn folder_on_disk(&self, folder: &[u8], case: Case) -> Result<Option<PathBuf>> {
        let Relation::Inside(rest) = self.relation(folder, case) else { return Ok(None) };
        Ok(match self.find_in_source(rest, case)? {
            Some(Node { kind: Kind::Folder, location: Location::Disk(path), .. }) => Some(path),
            _ => None,
        })
    }

    pub(crate) fn list(&self, folder: &[u8], case: Case, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        if !self.is_mod() {
            return self.list_placed(folder, case, each);
        }
        let mut children = Vec::new();
        let listed = self.list_placed(folder, case, &mut |name, node| children.push((name.to_owned(), node)));
        self.past_faults_of_mod(listed)?;
        // A few of these can make more paths than a walk would ever finish.
        let is_folder_link = |node: &Node| {
            node.kind == Kind::Folder && matches!(&node.location, Location::Disk(path) if path.is_symlink())
        };
        for (name, node) in children.into_iter().filter(|(_, node)| !is_folder_link(node)) {
            let full_name = lpak_format::name::join(&String::from_utf8_lossy(folder), &name);
            if let Some(node) = self.admitted(full_name.as_bytes(), node)? {
                each(&name, node);
            }
        }
        Ok(())
    }

    fn list_placed(&self, folder: &[u8], case: Case, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        match self.relation(folder, case) {
            Relation::Inside(rest) => {
                self.with_inner_key(rest, |key| {
                    self.source.list(key, case, &mut |name, node| each(name, self.marked(node)))
                })?;
            }
            Relation::Above(next) => each(next, Node::IMPLIED_FOLDER),
            Relation::Apart => {}
        }
        Ok(())
    }

    /// The file or deletion mark that this layer has in place of a folder above `name`. It hides `name` beneath.
    pub(crate) fn cover(&self, name: &[u8], case: Case) -> Result<Option<Node>> {
        for folder in ancestors(name) {
            match self.find(Key::new(folder), case)? {
                Some(node) if node.kind == Kind::Folder => {}
                other => return Ok(other),
            }
        }
        Ok(None)
    }

    /// How this layer spells `name`, if it has it in any case.
    pub(crate) fn other_case(&self, name: &str) -> Option<String> {
        let Relation::Inside(rest) = self.relation(name.as_bytes(), Case::Ascii) else { return None };
        let inner = self.with_inner_key(rest, |key| self.source.spelling(key))?;
        Some(lpak_format::name::join(&self.placement.at, inner.get(inner.len().checked_sub(rest.len())?..)?))
    }

    /// Calls `each` with every name that an archive shows, the root included, and whether it is a folder.
    pub(super) fn each_name(&self, case: Case, mut each: impl FnMut(&[u8], bool)) -> Option<()> {
        let archive = self.archive()?;
        let (from, at) = (self.placement.from.as_bytes(), self.placement.at.as_bytes());
        for folder in [&b""[..]].into_iter().chain(ancestors(at)).chain([at]) {
            each(folder, true);
        }
        let mut placed = if at.is_empty() { Vec::new() } else { [at, b"/"].concat() };
        let prefix_length = placed.len();
        let listed = archive.each_name(|name, item| {
            if let Some(rest) = strip_folder(name, from, case).filter(|rest| !rest.is_empty()) {
                placed.truncate(prefix_length);
                placed.extend_from_slice(rest);
                each(&placed, item.kind == Kind::Folder);
            }
        });
        listed.ok()
    }
}

/// What `name` is called inside `folder`: empty for the folder itself, `None` if it is elsewhere.
pub(crate) fn strip_folder<'a>(name: &'a [u8], folder: &[u8], case: Case) -> Option<&'a [u8]> {
    let (head, rest) = name.split_at_checked(folder.len())?;
    let matches = case.same(head, folder);
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }.filter(|_| matches)
}
