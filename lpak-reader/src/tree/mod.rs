//! The layered tree: which source decides a name. A `Tree` never changes; mounting makes a new one.

mod directory;
mod layer;
mod listing;
mod shortcut;

use std::sync::Arc;

use directory::{Directory, LazyDirectory};
pub use layer::Layer;
pub use listing::Child;
use lpak_format::name::ancestors;
use lpak_format::{Key, Kind};
use once_cell::race::OnceBox;
pub(crate) use shortcut::Shortcut;

use crate::error::error;
use crate::mounting::Stack;
use crate::source::{Folder, Node};
use crate::{Bytes, ErrorKind, File, Result};

pub struct Tree {
    pub(crate) stack: Stack,
    /// Top first, with home in its place.
    pub layers: Vec<Arc<Layer>>,
    /// The positions of the layers that are folders.
    live: Vec<usize>,
    directory: LazyDirectory,
    /// Stands as the source of the root, which every tree has.
    nothing: Layer,
    pub is_traced: bool,
    pub(crate) places: OnceBox<Vec<std::path::PathBuf>>,
}

/// What a layer has under a name.
pub struct Hit<'a> {
    pub layer: &'a Layer,
    pub node: Node,
}

impl Tree {
    pub(crate) fn new(stack: Stack) -> Tree {
        let mut layers: Vec<Arc<Layer>> = stack.layers().map(|(_, layer)| layer.clone()).collect();
        layers.reverse();
        if let Some(home) = &stack.home {
            layers.insert(if home.is_first { 0 } else { layers.len() }, home.layer.clone());
        }
        Tree {
            live: (0..layers.len()).filter(|depth| layers[*depth].archive().is_none()).collect(),
            directory: LazyDirectory::new(&layers),
            nothing: Layer::new(Arc::new(Folder::default()), Default::default(), None),
            is_traced: crate::trace::trace_path().is_some(),
            places: OnceBox::new(),
            layers,
            stack,
        }
    }

    #[inline]
    pub fn ignores_case(&self) -> bool {
        self.stack.options.ignore_case
    }

    /// The file, folder or deletion mark that the top source with this resolved name has.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        if name.is_empty() {
            let layer = self.layers.iter().find(|layer| !layer.is_home).map_or(&self.nothing, |layer| layer);
            return Ok(Some(Hit { layer, node: Node::IMPLIED_FOLDER }));
        }
        let (key, any_case) = (Key::new(name), self.ignores_case());
        let directory = self.directory.get(&self.layers, any_case);
        for depth in self.layers_from(directory.map_or(0, |directory| directory.top(key.hash))) {
            let layer = &*self.layers[depth];
            if let Some(node) = layer.find(key, any_case)? {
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
    fn is_covered(&self, name: &[u8], depth: usize, directory: Option<&Directory>) -> Result<bool> {
        let top = match directory {
            Some(directory) if !directory.has_covers && self.live.binary_search(&depth).is_err() => depth,
            Some(directory) => {
                ancestors(name).map(|folder| directory.top_leaf(Key::new(folder).hash)).min().unwrap_or(depth)
            }
            None => 0,
        };
        for above in self.layers_from(top).take_while(|above| *above < depth) {
            if self.layers[above].cover(name, self.ignores_case())?.is_some() {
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
        let (key, any_case) = (Key::new(name), self.ignores_case());
        let mut hits = Vec::new();
        for layer in &self.layers {
            let node = match layer.find(key, any_case)? {
                None => layer.cover(name, any_case)?.map(|cover| Node { kind: Kind::Deleted, ..cover }),
                own => own,
            };
            hits.extend(node.map(|node| Hit { layer, node }));
        }
        Ok(hits)
    }

    #[inline]
    fn size_cap(&self, hit: &Hit<'_>) -> Result<u64> {
        let (size, cap) = (hit.node.size, self.stack.options.max_file_size.unwrap_or(u64::MAX));
        match hit.node.kind {
            Kind::File if size <= cap => Ok(cap),
            Kind::File => Err(error(ErrorKind::TooLarge, format_args!("its {size} bytes are past the cap of {cap}"))),
            _ => Err(error(ErrorKind::IsADirectory, "it is a folder")),
        }
    }

    #[inline]
    pub fn read(&self, hit: &Hit<'_>) -> Result<Bytes> {
        hit.layer.source.read(&hit.node, self.size_cap(hit)?)
    }

    pub fn open(&self, hit: &Hit<'_>) -> Result<File> {
        self.size_cap(hit).and_then(|_| hit.layer.source.open(&hit.node))
    }

    /// The file's bytes where they lie in an archive, or `None` if getting them takes a copy.
    #[inline]
    pub fn stored(&self, hit: &Hit<'_>) -> Result<Option<Bytes>> {
        self.size_cap(hit)?;
        let Some(archive) = hit.layer.archive() else { return Ok(None) };
        Ok(archive.stored(&hit.node)?.map(|blob| archive.bytes().part(blob)))
    }

    /// The archives of gamedirs that were too damaged to mount.
    pub fn skipped(&self) -> impl Iterator<Item = &std::path::PathBuf> {
        self.stack.skipped()
    }

    /// The `root` lines of the index.
    pub fn roots(&self) -> &[std::path::PathBuf] {
        &self.stack.roots
    }
}
