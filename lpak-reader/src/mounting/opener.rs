//! Turns one mount into layers, reusing archives that are open already and have not changed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_format::{Key, Kind};

use super::mount::Mount;
use super::stack::Stack;
use crate::error::error;
use crate::source::{Archive, Folder, Source, Stamp};
use crate::tree::Layer;
use crate::{ErrorKind, Options, Result, advice};

pub(super) struct Opener<'a> {
    pub(super) stack: &'a Stack,
    pub(super) mount: &'a Mount,
    /// Lowest first.
    pub(super) layers: Vec<Arc<Layer>>,
    pub(super) warnings: Vec<String>,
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

    /// The tree's, as they apply to this mount.
    pub(super) fn options(&self) -> Cow<'a, Options> {
        let options = &self.stack.options;
        match self.is_mod() {
            true => Cow::Owned(Options { keys: Vec::new(), confine_links: true, ..options.clone() }),
            false if options.keys.is_empty() && !self.mount.keys.is_empty() => {
                Cow::Owned(Options { keys: self.mount.keys.clone(), ..options.clone() })
            }
            false => Cow::Borrowed(options),
        }
    }

    pub(super) fn source(&self, path: &Path, found: &std::fs::Metadata) -> Result<Source> {
        let options = self.options();
        if found.is_dir() && self.needs_signature() {
            let message =
                format_args!("it is unsigned, as any folder is, and a key is trusted{}", advice::UNTRUSTED.rust);
            return Err(error(ErrorKind::NotTrusted, message));
        }
        if found.is_dir() {
            return Ok(Source::Folder(Arc::new(Folder::new(path, options.confine_links, HashSet::new())?)));
        }
        if !found.is_file() {
            return Err(error(ErrorKind::Unsupported, "it is not a regular file or a folder"));
        }
        let encoding = self.mount.name_encoding()?;
        let is_fit = |archive: &Archive| archive.encoding == encoding && archive.satisfies(&options.keys);
        let reads_alike = |layer: &Layer| layer.is_mod() == self.is_mod() && layer.archive().is_some_and(is_fit);
        match self.stack.find_layer(path, Some(Stamp::of(found)), reads_alike) {
            Some(layer) => Ok(layer.source.clone()),
            None => Ok(Source::Archive(Arc::new(Archive::open(path, &options, encoding)?))),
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
        Err(error(ErrorKind::NotFound, format_args!("it has no folder {from}{}", advice::FROM.rust)))
    }
}
