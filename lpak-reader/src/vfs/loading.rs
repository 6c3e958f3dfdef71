//! The methods of [`Vfs`] that get files into memory before they are needed.

use lpak_format::Kind;

use super::handle::Vfs;
use crate::error::cannot;
use crate::prefetch::Load;
use crate::source::Location;
use crate::trace::Operation;
use crate::tree::{Hit, Tree};
use crate::{Bytes, Prefetch, Result};

fn whole_archives(tree: &Tree) -> impl Iterator<Item = &Bytes> {
    tree.layers().iter().filter_map(|layer| layer.archive()?.bytes()).filter(|bytes| bytes.is_mapped())
}

/// Calls `each` with what there is to read of a file, or of everything in a folder.
fn each_load(tree: &Tree, name: &str, each: &mut dyn FnMut(Load)) -> Result<()> {
    let mut of_hit = |hit: Hit<'_>| {
        match (hit.layer.archive(), &hit.node.location) {
            _ if hit.node.kind != Kind::File => {}
            (Some(archive), _) => archive.mapped_blob(&hit.node).map(Load::Mapped).into_iter().for_each(&mut *each),
            (None, Location::Disk(path)) => each(Load::Loose(path.clone(), hit.node.size)),
            (None, _) => {}
        }
        Ok(())
    };
    let walked = tree.require(name, Operation::Stat).and_then(|hit| match hit.node.kind {
        Kind::File => of_hit(hit),
        _ => tree.walk(&tree.require_folder(name)?, &mut |child| of_hit(child.hit)),
    });
    walked.map_err(|cause| cannot("prefetch", name, cause))
}

impl Vfs {
    /// Asks the system to start reading a file, or everything in a folder, from disk.
    ///
    /// `""` is every archive, whole. That is the fastest way to load everything, and it may wait for the disk.
    pub fn prefetch(&self, name: &str) -> Result<()> {
        let now = self.now();
        if name.is_empty() {
            whole_archives(now.tree()).for_each(Bytes::prefetch_whole);
            return Ok(());
        }
        each_load(now.tree(), name, &mut |load| {
            if let Load::Mapped(bytes) = load {
                bytes.prefetch();
            }
        })
    }

    /// Reads these files and folders from disk, in this order, on a thread of its own. `""` is all of the tree.
    ///
    /// A name that is missing is an error now.
    pub fn begin_prefetch<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<Prefetch> {
        let (now, mut loads) = (self.now(), Vec::new());
        for name in names {
            each_load(now.tree(), name.as_ref(), &mut |load| loads.push(load))?;
        }
        Prefetch::begin(loads)
    }
}
