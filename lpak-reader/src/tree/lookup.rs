//! Which layer decides a name.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use lpak_archive::{Archive, Case, FileId};
use lpak_format::name::ancestors;
use lpak_format::{Key, Kind};

use super::directory::{Directory, LazyDirectory};
use super::layer::Layer;
use crate::Result;
use crate::source::{Location, Node, Source};

/// What a layer has under a name.
#[derive(Clone)]
pub struct Hit<'a> {
    /// The layer.
    pub layer: &'a Layer,
    /// What it has.
    pub node: Node,
}

impl<'a> Hit<'a> {
    /// Where it is, if it is a file in an archive.
    #[inline]
    pub fn packed(&self) -> Option<(&'a Archive, FileId)> {
        match self.node.location {
            Location::Packed(id) if self.node.kind == Kind::File => Some((self.layer.archive()?, id)),
            _ => None,
        }
    }

    /// Where it is, if it is in a folder source or in home.
    pub fn path_on_disk(&self) -> Option<&Path> {
        match &self.node.location {
            Location::Disk(path) => Some(path),
            _ => None,
        }
    }

    /// As [`Metadata::modified`](crate::Metadata::modified).
    pub fn modified(&self) -> Option<SystemTime> {
        self.packed().map_or(self.node.modified_on_disk, |(archive, id)| archive.modified_of(id))
    }
}

/// Layers that are searched from the top.
pub(super) struct Layers {
    /// Top first.
    pub(super) all: Vec<Arc<Layer>>,
    /// The positions of those that are folders.
    pub(super) live: Vec<usize>,
    pub(super) case: Case,
    directory: LazyDirectory,
    /// Stands as the source of the root, which every tree has.
    nothing: Layer,
}

impl Layers {
    pub(super) fn new(all: Vec<Arc<Layer>>, case: Case) -> Layers {
        Layers {
            live: (0..all.len()).filter(|depth| all[*depth].archive().is_none()).collect(),
            directory: LazyDirectory::new(&all),
            nothing: Layer::new(Source::Folder(Arc::default()), Default::default(), None),
            all,
            case,
        }
    }

    /// The directory, if it knows of every spelling of `name`.
    #[inline]
    pub(super) fn directory_for(&self, name: &[u8]) -> Option<&Directory> {
        self.directory.get(&self.all, self.case).filter(|_| !self.case.goes_beyond_ascii(name))
    }

    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        if name.is_empty() {
            let layer = self.all.iter().find(|layer| !layer.is_home()).map_or(&self.nothing, |layer| layer);
            return Ok(Some(Hit { layer, node: Node::IMPLIED_FOLDER }));
        }
        let (key, case) = (Key::new(name), self.case);
        let directory = self.directory_for(name);
        for depth in self.layers_from(directory.map_or(0, |directory| directory.top(key.hash))) {
            let layer = &*self.all[depth];
            if let Some(node) = layer.find(key, case)? {
                let is_covered = depth > 0 && self.is_covered(name, depth, directory)?;
                return Ok((!is_covered).then_some(Hit { layer, node }));
            }
        }
        Ok(None)
    }

    /// Every layer from `top` down, after the live ones above it, of which the directory knows nothing.
    #[inline]
    fn layers_from(&self, top: usize) -> impl Iterator<Item = usize> {
        self.live.iter().copied().take_while(move |depth| *depth < top).chain(top..self.all.len())
    }

    /// Whether a layer above `depth` has a file or deletion mark in place of a folder that holds `name`.
    pub(super) fn is_covered(&self, name: &[u8], depth: usize, directory: Option<&Directory>) -> Result<bool> {
        let top = match directory {
            Some(directory) if !directory.has_covers && self.live.binary_search(&depth).is_err() => depth,
            Some(directory) => {
                ancestors(name).map(|folder| directory.top_leaf(Key::new(folder).hash)).min().unwrap_or(depth)
            }
            None => 0,
        };
        for above in self.layers_from(top).take_while(|above| *above < depth) {
            if self.all[above].cover(name, self.case)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn obstacle(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        for folder in ancestors(name) {
            match self.find(folder)? {
                Some(hit) if hit.node.kind == Kind::Folder => {}
                other => return Ok(other),
            }
        }
        Ok(None)
    }

    pub(super) fn providers(&self, name: &[u8]) -> Result<Vec<Hit<'_>>> {
        let (key, case) = (Key::new(name), self.case);
        let mut hits = Vec::new();
        for layer in &self.all {
            let node = match layer.find(key, case)? {
                None => layer.cover(name, case)?.map(|cover| Node { kind: Kind::Deleted, ..cover }),
                own => own,
            };
            hits.extend(node.map(|node| Hit { layer, node }));
        }
        Ok(hits)
    }
}
