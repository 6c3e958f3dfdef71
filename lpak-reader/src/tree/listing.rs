//! Merged listings, and walks made of them.

use lpak_format::{Key, Kind, name};

use super::history::History;
use super::layer::Layer;
use super::lookup::{Hit, Tree};
use crate::case::Case;
use crate::source::{Location, Node};
use crate::{Error, Result};

/// A name in a merged listing.
pub struct Child<'a> {
    /// The name within its folder. A walk gives the full name.
    pub name: String,
    /// What wins the name.
    pub hit: Hit<'a>,
    /// What else has this name, top first.
    pub shadowed: Vec<Hit<'a>>,
}

/// Children as their layers report them, each with its layer's rank.
type Reported<'a> = Vec<(usize, Child<'a>)>;

fn reporter<'a, 'b>(all: &'b mut Reported<'a>, rank: usize, layer: &'a Layer) -> impl FnMut(&str, Node) + use<'a, 'b> {
    move |name, node| all.push((rank, Child { name: name.to_owned(), hit: Hit { layer, node }, shadowed: Vec::new() }))
}

impl Tree {
    /// The children of a folder that [`find`](Tree::find) found, in byte order, deletion marks included.
    pub fn list(&self, folder: &[u8]) -> Result<Vec<Child<'_>>> {
        let (key, case) = (Key::new(folder), self.case());
        let mut all = Vec::new();
        for rank in self.depths_to_ask(folder) {
            let layer = &*self.layers[rank];
            let own = if folder.is_empty() { Some(Kind::Folder) } else { layer.find(key, case)?.map(|node| node.kind) };
            match own {
                Some(Kind::Folder) => layer.list(folder, case, &mut reporter(&mut all, rank, layer))?,
                None if layer.cover(folder, case)?.is_none() => {}
                _ => break,
            }
        }
        Ok(self.merge(all))
    }

    /// The layers that may have `folder` or hide it, top first. Asking them all would make a walk quadratic.
    fn depths_to_ask(&self, folder: &[u8]) -> impl Iterator<Item = usize> + use<> {
        let Some(directory) = self.directory_for(folder) else {
            return Vec::new().into_iter().chain(0..self.layers.len());
        };
        let covers = name::ancestors(folder).chain([folder]).map(|name| directory.top_leaf(Key::new(name).hash));
        let top_cover = covers.min().unwrap_or(0);
        let sharers = directory.sharers(folder, self.case()).into_iter().flat_map(|sharers| &sharers.depths);
        let mut depths: Vec<usize> = sharers.map(|depth| usize::from(*depth)).chain(self.live.clone()).collect();
        depths.retain(|depth| *depth < top_cover);
        depths.sort();
        depths.into_iter().chain(top_cover..self.layers.len())
    }

    /// Of every source that has `folder`.
    pub(crate) fn folder_history(&self, folder: &[u8]) -> Result<History> {
        let (key, case) = (Key::new(folder), self.case());
        let mut history = History::default();
        if let Some(directory) = self.directory_for(folder) {
            history = directory.sharers(folder, case).map_or(history, |sharers| sharers.history);
        } else {
            for layer in self.layers.iter().filter(|layer| layer.archive().is_some()) {
                if folder.is_empty() || layer.has_folder(key, case)? {
                    history.add(History::of_archive(layer));
                }
            }
        }
        for layer in self.live.iter().map(|depth| &self.layers[*depth]) {
            if let Some(path) = layer.folder_on_disk(folder, case)? {
                history.add(History::of_time(path.metadata().and_then(|found| found.modified()).ok()));
            }
        }
        Ok(history)
    }

    /// As [`list`](Tree::list), but asks only the layers that have the folder.
    fn list_inside<'a>(&'a self, folder: &Child<'a>) -> Result<Vec<Child<'a>>> {
        let (name, case) = (folder.name.as_bytes(), self.case());
        let hits = Vec::from_iter([&folder.hit].into_iter().chain(&folder.shadowed));
        let mut all = Vec::new();
        for (rank, spellings) in hits.chunk_by(|a, b| std::ptr::eq(a.layer, b.layer)).enumerate() {
            let layer = spellings[0].layer;
            let mut report = reporter(&mut all, rank, layer);
            match spellings {
                // Finding it again in any case would read its parent again.
                [Hit { node: Node { kind: Kind::Folder, location: Location::Disk(path), .. }, .. }]
                    if !layer.is_mod() =>
                {
                    layer.source.list_on_disk(path, &mut report)?
                }
                _ if layer.has_folder(Key::new(name), case)? => layer.list(name, case, &mut report)?,
                _ => break,
            }
        }
        Ok(self.merge(all))
    }

    fn merge<'a>(&self, mut all: Reported<'a>) -> Vec<Child<'a>> {
        let case = self.case();
        let compare = |a: &str, b: &str| match case {
            Case::Exact => a.cmp(b),
            Case::Unicode if !a.is_ascii() || !b.is_ascii() => case.fold(a.as_bytes()).cmp(&case.fold(b.as_bytes())),
            _ => lowered(a).cmp(lowered(b)),
        };
        let is_mark = |child: &Child<'_>| child.hit.node.kind == Kind::Deleted;
        all.sort_by(|(a_rank, a), (b_rank, b)| {
            compare(&a.name, &b.name).then_with(|| (a_rank, is_mark(a), &a.name).cmp(&(b_rank, is_mark(b), &b.name)))
        });
        let mut merged: Vec<Child<'a>> = Vec::with_capacity(all.len());
        for (_, child) in all {
            match merged.last_mut().filter(|last| compare(&last.name, &child.name).is_eq()) {
                Some(winner) => winner.shadowed.push(child.hit),
                None => merged.push(child),
            }
        }
        if case.is_ignored() {
            merged.sort_by(|a, b| a.name.cmp(&b.name));
        }
        merged
    }

    /// Calls `each` with every file, deletion mark and empty folder in `folder`, at any depth. Files come in byte order.
    pub fn walk<'a, E: From<Error>>(
        &'a self,
        folder: &str,
        each: &mut dyn FnMut(Child<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.walk_through(folder, self.list(folder.as_bytes())?, each)
    }

    fn walk_through<'a, E: From<Error>>(
        &'a self,
        folder: &str,
        mut children: Vec<Child<'a>>,
        each: &mut dyn FnMut(Child<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        for child in &mut children {
            child.name = name::join(folder, &child.name);
            self.agree_with_lookup(child)?;
        }
        children.sort_by(|a, b| as_prefix(a).cmp(as_prefix(b)));
        for child in children {
            let inside = if child.hit.node.kind == Kind::Folder { self.list_inside(&child)? } else { Vec::new() };
            let is_leaf = inside.iter().all(|inner| inner.hit.node.kind == Kind::Deleted);
            self.walk_through(&child.name, inside, each)?;
            if is_leaf {
                each(child)?;
            }
        }
        Ok(())
    }

    /// Of one layer's `A/x` and `a/x`, the winner must be the one that reading the walk's name gives.
    fn agree_with_lookup(&self, child: &mut Child<'_>) -> Result<()> {
        let layer = child.hit.layer;
        let mut rivals = child.shadowed.iter_mut().take_while(|hit| std::ptr::eq(hit.layer, layer)).peekable();
        if rivals.peek().is_some()
            && let Some(found) = layer.find(Key::new(child.name.as_bytes()), self.case())?
            && let Some(winner) = rivals.find(|hit| hit.node.location == found.location)
        {
            std::mem::swap(&mut child.hit, winner);
        }
        Ok(())
    }
}

fn lowered(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

/// Sorts a folder where the names inside it go: `a.txt` comes before `a/x`.
fn as_prefix(child: &Child<'_>) -> impl Iterator<Item = u8> {
    child.name.bytes().chain((child.hit.node.kind == Kind::Folder).then_some(b'/'))
}
