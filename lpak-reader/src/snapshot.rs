//! What is mounted at one moment.

use std::path::{Path, PathBuf};

use once_cell::race::OnceBox;

use crate::mounting::Stack;
use crate::tree::Tree;
use crate::view::{Roots, View};

/// What a [`Vfs`](crate::Vfs) had mounted at one moment. It never changes; mounting makes a new one.
pub struct Snapshot {
    pub(crate) stack: Stack,
    tree: Tree,
    /// The tree without home, if there is one.
    sources: Option<Tree>,
    roots: OnceBox<Roots>,
}

impl Snapshot {
    pub(crate) fn new(mut stack: Stack) -> Snapshot {
        // Mounting has reported any failure, unless it was unchecked. Reading the patch reports it then.
        _ = stack.link_deltas();
        let tree_of = |layers| Tree::new(layers, stack.options.clone(), crate::trace::trace_path().is_some());
        let mut layers: Vec<_> = stack.layers().map(|(_, layer)| layer.clone()).collect();
        layers.reverse();
        let mut sources = None;
        if let Some(home) = &stack.home {
            sources = Some(tree_of(layers.clone()));
            layers.insert(if home.is_first { 0 } else { layers.len() }, home.layer.clone());
        }
        Snapshot { tree: tree_of(layers), sources, roots: OnceBox::new(), stack }
    }

    /// The sources and home, by name.
    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The sources and home, as they appear at `roots`.
    #[inline]
    pub fn view<'a>(&'a self, roots: &'a Roots) -> View<'a> {
        View { sources: self.sources.as_ref().unwrap_or(&self.tree), home: self.stack.home.as_deref(), roots }
    }

    /// Where home is on disk.
    pub fn home(&self) -> Option<&Path> {
        self.stack.home.as_ref().map(|home| home.path())
    }

    /// The `root` lines of the index.
    pub fn root_lines(&self) -> &[PathBuf] {
        &self.stack.roots
    }

    /// Where the tree appears to a program that links lpak.
    pub(crate) fn roots(&self) -> &Roots {
        self.roots.get_or_init(|| {
            let mut all = self.stack.roots.clone();
            if all.is_empty() {
                all.extend(self.stack.default_roots.iter().cloned().chain(self.home().map(Path::to_owned)));
            }
            Box::new(Roots::new(&all))
        })
    }

    /// The archives of gamedirs that were too damaged to mount.
    pub fn skipped(&self) -> impl Iterator<Item = &PathBuf> {
        self.stack.skipped()
    }
}
