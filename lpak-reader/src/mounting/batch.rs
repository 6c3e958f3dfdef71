//! What is remembered while many sources mount as one change, so that each does not search all the earlier ones.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use lpak_files::{KeptSet, Stamp};

use super::limits::Tally;
use super::mount::Mount;
use super::package_file::Catalogue;
use crate::tree::Layer;

#[derive(Clone, Default)]
pub(super) struct Batch {
    /// What is in the package folders. Outside a batch, each mount looks afresh.
    pub(super) catalogue: Option<Arc<Catalogue>>,
    /// The earlier set that is being mounted, if it is one.
    pub(super) kept: Option<KeptSet>,
    pub(super) tally: Tally,
    origins: HashSet<Result<Stamp, String>>,
    layers: HashMap<(OsString, Option<Stamp>), Vec<Arc<Layer>>>,
}

fn key(path: &Path, stamp: Option<Stamp>) -> (OsString, Option<Stamp>) {
    (path.file_name().unwrap_or_default().into(), stamp)
}

impl Batch {
    pub(super) fn new(catalogue: Option<Arc<Catalogue>>, kept: Option<KeptSet>) -> Batch {
        Batch { catalogue, kept, ..Batch::default() }
    }

    /// Notes the mount. If it is the first of its file or name, it cannot repeat another.
    pub(super) fn is_first(&mut self, mount: &Mount, stamp: Option<Stamp>) -> bool {
        self.origins.insert(stamp.ok_or_else(|| mount.label()))
    }

    /// Notes and counts one mount's layers.
    pub(super) fn add(&mut self, layers: &[Arc<Layer>]) {
        self.tally.uses += layers.len().max(1);
        for layer in layers {
            let alike = self.layers.entry(key(layer.path(), layer.stamp())).or_default();
            if !layer.is_package() || !alike.iter().any(|old| Arc::ptr_eq(old, layer)) {
                alike.push(layer.clone());
                self.tally.sources += 1;
            }
        }
    }

    pub(super) fn layers_like(&self, path: &Path, stamp: Option<Stamp>) -> &[Arc<Layer>] {
        self.layers.get(&key(path, stamp)).map_or(&[], Vec::as_slice)
    }
}
