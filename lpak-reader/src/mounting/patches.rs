//! Finds, for each patch, the packs that it needs beneath it.

use std::collections::HashMap;
use std::sync::Arc;

use lpak_archive::Archive;
use lpak_format::PackId;

use super::mount::MountId;
use super::stack::Stack;
use crate::error::error;
use crate::source::Source;
use crate::tree::Layer;
use crate::{ErrorKind, Result};

/// The lowest pack of each id, among those that have been passed on the way up.
#[derive(Default)]
struct Beneath {
    with_mods: HashMap<PackId, Archive>,
    without_mods: HashMap<PackId, Archive>,
}

impl Beneath {
    /// A mod can forge an id, and must not get to supply the bytes of a patch.
    fn seen_from(&self, layer: &Layer) -> &HashMap<PackId, Archive> {
        if layer.is_mod() { &self.with_mods } else { &self.without_mods }
    }

    fn add(&mut self, layer: &Layer, archive: &Archive) {
        let Some(id) = archive.id() else { return };
        if !layer.is_mod() {
            self.without_mods.entry(id).or_insert_with(|| archive.clone());
        }
        self.with_mods.entry(id).or_insert_with(|| archive.clone());
    }
}

/// Fails if a patch, in the mount `only` or else anywhere, lacks its base beneath it.
pub(crate) fn check_bases(stack: &mut Stack, only: Option<MountId>) -> Result<()> {
    let is_patch = |layer: &Arc<Layer>| layer.archive().is_some_and(|archive| archive.needed_ids().next().is_some());
    if stack.mounts.last().is_some_and(|top| only == Some(top.id) && !top.layers.iter().any(is_patch)) {
        return Ok(());
    }
    let mut beneath = Beneath::default();
    for (mounted, layer) in stack.layers() {
        let Some(archive) = layer.archive() else { continue };
        if only.is_none_or(|only| only == mounted.id)
            && let Some(base) = archive.needed_ids().find(|base| !beneath.seen_from(layer).contains_key(base))
        {
            let (path, base) = (layer.path().display(), lpak_format::id_text(base));
            let message = format_args!(
                "cannot mount {path}: it is a patch for the pack with id {base}, which is not beneath it (mount that pack, and any earlier patch, first)"
            );
            return Err(error(ErrorKind::InvalidInput, message).about(layer.path()));
        }
        beneath.add(layer, archive);
    }
    link_deltas(stack)
}

/// Gives each delta patch the packs that it refers to, if they are beneath it.
pub(crate) fn link_deltas(stack: &mut Stack) -> Result<()> {
    if stack.layers().all(|(_, layer)| layer.archive().is_none_or(|archive| archive.depth() == Some(0))) {
        return Ok(());
    }
    let mut beneath = Beneath::default();
    for layer in Vec::from_iter(stack.layers().map(|(_, layer)| layer.clone())) {
        let Some(mut archive) = layer.archive().cloned() else { continue };
        let by_id = |id: &PackId| beneath.seen_from(&layer).get(id);
        // A base that was repaired has its old id. Older trees still use the patch, so it cannot be changed.
        if archive.has_replaced_base(by_id) {
            archive = archive.reopened()?;
            stack.replace_source(&layer, Source::Archive(archive.clone()));
        }
        archive.link(by_id)?;
        if archive.depth().is_some() {
            beneath.add(&layer, &archive);
        }
    }
    Ok(())
}
