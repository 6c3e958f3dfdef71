//! Turns one mount into layers, reusing archives that are open already and have not changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_format::{Key, Kind};

use super::mount::Origin;
use super::{Mount, Stack, gamedir, packages};
use crate::error::error;
use crate::source::{Archive, Folder, Source, Stamp};
use crate::tree::Layer;
use crate::{ErrorKind, Result};

pub(super) struct Opener<'a> {
    pub(super) stack: &'a Stack,
    pub(super) mount: &'a Mount,
    /// Lowest first.
    pub(super) layers: Vec<Arc<Layer>>,
    pub(super) warnings: Vec<String>,
    pub(super) skipped: Vec<PathBuf>,
}

impl<'a> Opener<'a> {
    /// `found` is what the mount's path leads to, if it has one.
    pub(super) fn open(
        stack: &'a Stack,
        mount: &'a Mount,
        found: Option<(&Path, &std::fs::Metadata)>,
    ) -> Result<Opener<'a>> {
        let mut opener = Opener { stack, mount, layers: Vec::new(), warnings: Vec::new(), skipped: Vec::new() };
        match (&mount.origin, found) {
            (Origin::Bytes(label, bytes), _) => {
                opener.push(Arc::new(Archive::from_bytes(label, bytes.clone(), &stack.options)?))
            }
            (Origin::Package(name, version), _) => packages::mount(&mut opener, name, version.as_deref())?,
            (Origin::Path(_), Some((path, found))) => opener.push(opener.source(path, found)?),
            (Origin::Gamedir(_), Some((path, _))) => gamedir::mount(&mut opener, path)?,
            (_, None) if mount.optional => {}
            (_, None) => return Err(error(ErrorKind::NotFound, "no such file (add \"optional\" if it may be absent)")),
        }
        opener.check_sub_tree()?;
        Ok(opener)
    }

    pub(super) fn push(&mut self, source: Arc<dyn Source>) {
        self.layers.push(Arc::new(Layer::new(source, self.mount.placement.clone(), None)));
    }

    pub(super) fn source(&self, path: &Path, found: &std::fs::Metadata) -> Result<Arc<dyn Source>> {
        if found.is_dir() {
            return Ok(Arc::new(Folder::new(path, self.stack.options.confine_links, HashSet::new())?));
        }
        if !found.is_file() {
            return Err(error(ErrorKind::Unsupported, "it is not a regular file or a folder"));
        }
        match self.stack.find_layer(path, Some(Stamp::of(found)), |_| true) {
            Some(layer) => Ok(layer.source.clone()),
            None => Ok(Arc::new(Archive::open(path, &self.stack.options)?)),
        }
    }

    /// Of a gamedir's or a package's several sources, one with the folder is enough.
    fn check_sub_tree(&self) -> Result<()> {
        let from = &self.mount.placement.from;
        if from.is_empty() || self.layers.is_empty() {
            return Ok(());
        }
        for layer in &self.layers {
            let found = layer.source.find(Key::new(from.as_bytes()), self.stack.options.ignore_case)?;
            if found.is_some_and(|node| node.kind == Kind::Folder) {
                return Ok(());
            }
        }
        Err(error(ErrorKind::NotFound, format_args!("it has no folder {from} (see \"from\")")))
    }
}
