//! Turns one mount into layers, reusing archives that are open already and have not changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_archive::{Archive, Hint, Message, OpenOptions};
use lpak_files::Stamp;
use lpak_format::{Key, Kind};

use super::mount::Mount;
use super::stack::Stack;
use crate::error::error;
use crate::source::{Folder, Source};
use crate::tree::Layer;
use crate::{ErrorKind, Result};

pub(super) struct Opener<'a> {
    pub(super) stack: &'a Stack,
    pub(super) mount: &'a Mount,
    /// Lowest first.
    pub(super) layers: Vec<Arc<Layer>>,
    pub(super) warnings: Vec<Message>,
    pub(super) skipped: Vec<PathBuf>,
}

impl<'a> Opener<'a> {
    pub(super) fn new(stack: &'a Stack, mount: &'a Mount) -> Opener<'a> {
        Opener { stack, mount, layers: Vec::new(), warnings: Vec::new(), skipped: Vec::new() }
    }

    pub(super) fn push(&mut self, source: Source) {
        self.layers.push(Arc::new(Layer::new(source, self.mount.placement.clone(), None)));
    }

    pub(super) fn is_mod(&self) -> bool {
        !self.mount.placement.untrusted.is_empty()
    }

    pub(super) fn needs_signature(&self) -> bool {
        !self.stack.options.keys.is_empty() && !self.is_mod()
    }

    pub(super) fn confines_links(&self) -> bool {
        self.stack.options.confine_links || self.is_mod()
    }

    /// The tree's, as they apply to this mount.
    pub(super) fn open_options(&self) -> Result<OpenOptions> {
        let options = &self.stack.options;
        let keys = match self.is_mod() {
            true => Vec::new(),
            false if options.keys.is_empty() => self.mount.keys.clone(),
            false => options.keys.clone(),
        };
        Ok(OpenOptions { verify: options.verifies(), keys, encoding: self.mount.name_encoding()?, copies_index: false })
    }

    /// What cannot be looked up in a mod counts as absent, so damage to its index has to show now.
    pub(super) fn admit(&self, archive: Archive) -> Result<Source> {
        if self.is_mod() {
            archive.check_index()?;
        }
        Ok(Source::Archive(archive))
    }

    pub(super) fn source(&self, path: &Path, found: &std::fs::Metadata) -> Result<Source> {
        if found.is_dir() && self.needs_signature() {
            let unsigned = error(ErrorKind::NotTrusted, "it is unsigned, as any folder is, and a key is trusted");
            return Err(unsigned.with_hint(Hint::Untrusted));
        }
        if found.is_dir() {
            return Ok(Source::Folder(Arc::new(Folder::new(path, self.confines_links(), HashSet::new())?)));
        }
        if !found.is_file() {
            let special = error(ErrorKind::Unsupported, "it is not a regular file or a folder");
            return Err(special.because(std::io::ErrorKind::InvalidInput));
        }
        let options = self.open_options()?;
        let is_fit = |archive: &Archive| {
            archive.encoding() == options.encoding && archive.satisfies(&options) && !archive.is_overwritten()
        };
        let reads_alike = |layer: &Layer| layer.is_mod() == self.is_mod() && layer.archive().is_some_and(is_fit);
        match self.stack.find_layer(path, Some(Stamp::of(found)), reads_alike) {
            Some(layer) => Ok(layer.source.clone()),
            None => self.admit(Archive::open(path, &options)?),
        }
    }

    /// Of a gamedir's or a package's several sources, one with the folder is enough.
    pub(super) fn check_sub_tree(&self) -> Result<()> {
        let from = &self.mount.placement.from;
        if from.is_empty() || self.layers.is_empty() {
            return Ok(());
        }
        for layer in &self.layers {
            let found = layer.source.find(Key::new(from.as_bytes()), self.stack.options.case())?;
            if found.is_some_and(|node| node.kind == Kind::Folder) {
                return Ok(());
            }
        }
        Err(error(ErrorKind::NotFound, format_args!("it has no folder {from}")).with_hint(Hint::From))
    }
}
