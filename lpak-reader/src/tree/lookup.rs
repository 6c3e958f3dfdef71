//! Which layer decides a name.

use std::sync::Arc;
use std::time::SystemTime;

use lpak_format::name::ancestors;
use lpak_format::{Key, Kind};

use super::directory::{Directory, LazyDirectory};
use super::layer::Layer;
use crate::case::Case;
use crate::source::{Node, Source};
use crate::{Options, Result};

/// A stack of layers, read as one. Names given to it are resolved: they have no empty, `.` or `..` part.
pub struct Tree {
    pub(super) layers: Vec<Arc<Layer>>,
    /// The positions of the layers that are folders.
    pub(super) live: Vec<usize>,
    pub(super) directory: LazyDirectory,
    /// Stands as the source of the root, which every tree has.
    nothing: Layer,
    pub(super) options: Options,
    pub(super) is_traced: bool,
    has_mods: bool,
}

/// What a layer has under a name.
#[derive(Clone)]
pub struct Hit<'a> {
    /// The layer.
    pub layer: &'a Layer,
    /// What it has.
    pub node: Node,
}

impl Hit<'_> {
    /// As [`Metadata::modified`](crate::Metadata::modified).
    pub fn modified(&self) -> Option<SystemTime> {
        match self.layer.archive() {
            Some(archive) if self.node.kind == Kind::File => archive.modified_of(&self.node),
            _ => self.node.modified_on_disk,
        }
    }
}

impl Tree {
    /// `layers` is top first.
    pub(crate) fn new(layers: Vec<Arc<Layer>>, options: Options, is_traced: bool) -> Tree {
        Tree {
            live: (0..layers.len()).filter(|depth| layers[*depth].archive().is_none()).collect(),
            directory: LazyDirectory::new(&layers),
            nothing: Layer::new(Source::Folder(Arc::default()), Default::default(), None),
            has_mods: layers.iter().any(|layer| layer.is_mod()),
            layers,
            options,
            is_traced,
        }
    }

    /// Top first.
    pub fn layers(&self) -> &[Arc<Layer>] {
        &self.layers
    }

    /// Whether lookups are written to `$LPAK_TRACE`.
    #[inline]
    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    /// Whether a lookup may use the filesystem: a layer is a folder or a mod, or there is a trace to write.
    #[inline]
    pub fn touches_disk(&self) -> bool {
        !self.live.is_empty() || self.has_mods || self.is_traced
    }

    /// How letter case counts in its lookups.
    #[inline]
    pub fn case(&self) -> Case {
        self.options.case()
    }

    /// Whether `\` in a name that is looked up stands for `/`.
    #[inline]
    pub fn takes_backslashes(&self) -> bool {
        self.options.windows_names
    }

    /// The directory, if it knows of every spelling of `name`.
    #[inline]
    pub(super) fn directory_for(&self, name: &[u8]) -> Option<&Directory> {
        self.directory.get(&self.layers, self.case()).filter(|_| !self.case().goes_beyond_ascii(name))
    }

    /// The file, folder or deletion mark that the top source with this resolved name has.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        if name.is_empty() {
            let layer = self.layers.iter().find(|layer| !layer.is_home()).map_or(&self.nothing, |layer| layer);
            return Ok(Some(Hit { layer, node: Node::IMPLIED_FOLDER }));
        }
        let (key, case) = (Key::new(name), self.case());
        let directory = self.directory_for(name);
        for depth in self.layers_from(directory.map_or(0, |directory| directory.top(key.hash))) {
            let layer = &*self.layers[depth];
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
        self.live.iter().copied().take_while(move |depth| *depth < top).chain(top..self.layers.len())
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
            if self.layers[above].cover(name, self.case())?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For a name that was not found: the file or deletion mark that stands where it would need a folder.
    pub fn obstacle(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        for folder in ancestors(name) {
            match self.find(folder)? {
                Some(hit) if hit.node.kind == Kind::Folder => {}
                other => return Ok(other),
            }
        }
        Ok(None)
    }

    /// Every source that has the name or hides it, top first. A hidden name counts as deleted.
    pub fn providers(&self, name: &[u8]) -> Result<Vec<Hit<'_>>> {
        let (key, case) = (Key::new(name), self.case());
        let mut hits = Vec::new();
        for layer in &self.layers {
            let node = match layer.find(key, case)? {
                None => layer.cover(name, case)?.map(|cover| Node { kind: Kind::Deleted, ..cover }),
                own => own,
            };
            hits.extend(node.map(|node| Hit { layer, node }));
        }
        Ok(hits)
    }
}
