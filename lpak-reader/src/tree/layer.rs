//! A source as it is mounted: a sub-tree of it, under a mount point.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use lpak_format::name::ancestors;
use lpak_format::{Key, Kind};

use crate::Result;
use crate::mounting::{Package, Placement};
use crate::source::{Archive, Node, Place, Source, Stamp};

pub struct Layer {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) placement: Placement,
    pub(crate) package: Option<Package>,
    pub is_home: bool,
    /// The source, if it is an archive whose names and kinds show as they are. Asking it takes no virtual call.
    pub(super) plain: Option<Arc<Archive>>,
}

enum Relation<'a> {
    Inside(&'a [u8]),
    /// The name is a folder on the way to the mount point, and this is the next step.
    Above(&'a str),
    Apart,
}

impl Layer {
    pub(crate) fn new(source: Arc<dyn Source>, placement: Placement, package: Option<Package>) -> Layer {
        let plain = (source.clone() as Arc<dyn Any + Send + Sync>).downcast().ok();
        Layer { source, plain: plain.filter(|_| placement == Placement::default()), placement, package, is_home: false }
    }

    pub fn path(&self) -> &Path {
        self.source.path()
    }

    #[inline]
    pub fn archive(&self) -> Option<&Archive> {
        self.source.as_archive()
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        self.archive()?.stamp
    }

    pub fn is_package(&self) -> bool {
        self.package.is_some()
    }

    fn relation<'a>(&'a self, name: &'a [u8], any_case: bool) -> Relation<'a> {
        let at = &self.placement.at;
        if let Some(rest) = strip_folder(name, at.as_bytes(), any_case) {
            return Relation::Inside(rest);
        }
        let below = strip_folder(at.as_bytes(), name, any_case).and_then(|rest| at.get(at.len() - rest.len()..));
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
        let is_empty_entry = node.kind == Kind::File && node.size == 0 && matches!(node.place, Place::Entry(_));
        if self.placement.empty_deletes && is_empty_entry { Node { kind: Kind::Deleted, ..node } } else { node }
    }

    #[inline]
    pub(crate) fn find(&self, key: Key<'_>, any_case: bool) -> Result<Option<Node>> {
        match &self.plain {
            Some(archive) => archive.find(key, any_case),
            None => self.find_placed(key.name, any_case),
        }
    }

    fn find_placed(&self, name: &[u8], any_case: bool) -> Result<Option<Node>> {
        match self.relation(name, any_case) {
            Relation::Inside([]) | Relation::Above(_) => Ok(Some(Node::IMPLIED_FOLDER)),
            Relation::Inside(rest) => {
                Ok(self.with_inner_key(rest, |key| self.source.find(key, any_case))?.map(|node| self.marked(node)))
            }
            Relation::Apart => Ok(None),
        }
    }

    pub(crate) fn list(&self, folder: &[u8], any_case: bool, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        match self.relation(folder, any_case) {
            Relation::Inside(rest) => {
                self.with_inner_key(rest, |key| {
                    self.source.list(key, any_case, &mut |name, node| each(name, self.marked(node)))
                })?;
            }
            Relation::Above(next) => each(next, Node::IMPLIED_FOLDER),
            Relation::Apart => {}
        }
        Ok(())
    }

    /// The file or deletion mark that this layer has in place of a folder above `name`. It hides `name` beneath.
    pub(crate) fn cover(&self, name: &[u8], any_case: bool) -> Result<Option<Node>> {
        for folder in ancestors(name) {
            match self.find(Key::new(folder), any_case)? {
                Some(node) if node.kind == Kind::Folder => {}
                other => return Ok(other),
            }
        }
        Ok(None)
    }

    /// How this layer spells `name`, if it has it in any case.
    pub(crate) fn other_case(&self, name: &str) -> Option<String> {
        let Relation::Inside(rest) = self.relation(name.as_bytes(), true) else { return None };
        let inner = self.with_inner_key(rest, |key| self.source.spelling(key))?;
        Some(lpak_format::name::join(&self.placement.at, inner.get(inner.len().checked_sub(rest.len())?..)?))
    }

    /// Calls `each` with the hash of every name that an archive shows, and whether it is a folder.
    pub(crate) fn each_hash(&self, any_case: bool, mut each: impl FnMut(u64, bool)) -> Option<()> {
        let index = self.archive()?.index();
        let (from, at) = (self.placement.from.as_bytes(), self.placement.at.as_bytes());
        ancestors(at).chain([at]).for_each(|folder| each(Key::new(folder).hash, true));
        let mut placed = if at.is_empty() { Vec::new() } else { [at, b"/"].concat() };
        let prefix_length = placed.len();
        for (name, found) in index.findable() {
            let Some(rest) = strip_folder(name, from, any_case).filter(|rest| !rest.is_empty()) else { continue };
            placed.truncate(prefix_length);
            placed.extend_from_slice(rest);
            let is_folder = found.is_parent || index.entry(found.position).ok()?.kind() == Ok(Kind::Folder);
            each(Key::new(&placed).hash, is_folder);
        }
        Some(())
    }
}

/// What `name` is called inside `folder`: empty for the folder itself, `None` if it is elsewhere.
fn strip_folder<'a>(name: &'a [u8], folder: &[u8], any_case: bool) -> Option<&'a [u8]> {
    let (head, rest) = name.split_at_checked(folder.len())?;
    let matches = if any_case { head.eq_ignore_ascii_case(folder) } else { head == folder };
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }.filter(|_| matches)
}
