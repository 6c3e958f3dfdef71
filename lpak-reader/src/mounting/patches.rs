//! Finds, for each patch, the packs that it needs beneath it.

use std::collections::HashMap;
use std::sync::Arc;

use lpak_format::PackId;

use super::mount::MountId;
use super::stack::Stack;
use crate::error::error;
use crate::source::Source;
use crate::tree::Layer;
use crate::{ErrorKind, Result};

impl Stack {
    /// Fails if a patch, in the mount `only` or else anywhere, lacks its base beneath it.
    pub(crate) fn check_bases(&mut self, only: Option<MountId>) -> Result<()> {
        let is_patch =
            |layer: &Arc<Layer>| layer.archive().is_some_and(|archive| archive.needed_ids().next().is_some());
        if self.mounts.last().is_some_and(|top| only == Some(top.id) && !top.layers.iter().any(is_patch)) {
            return Ok(());
        }
        let packs = || {
            self.layers().filter_map(|(mounted, layer)| {
                Some((mounted.id, layer, layer.archive().filter(|pack| pack.id().is_some())?))
            })
        };
        for (height, (id, layer, pack)) in packs().enumerate() {
            let is_beneath = |base: &PackId| {
                packs().take(height).any(|(_, own, pack)| pack.id() == Some(*base) && (layer.is_mod() || !own.is_mod()))
            };
            if only.is_none_or(|only| only == id)
                && let Some(base) = pack.needed_ids().find(|base| !is_beneath(base))
            {
                let (path, base) = (layer.path().display(), lpak_format::id_text(base));
                let message = format_args!(
                    "cannot mount {path}: it is a patch for the pack with id {base}, which is not beneath it (mount that pack, and any earlier patch, first)"
                );
                return Err(error(ErrorKind::InvalidInput, message).about(layer.path()));
            }
        }
        self.link_deltas()
    }

    /// Gives each delta patch the packs that it refers to, if they are beneath it.
    pub(crate) fn link_deltas(&mut self) -> Result<()> {
        if self.layers().all(|(_, layer)| layer.archive().is_none_or(|archive| archive.depth() == Some(0))) {
            return Ok(());
        }
        let (mut with_mods, mut without_mods) = (HashMap::new(), HashMap::new());
        for layer in Vec::from_iter(self.layers().map(|(_, layer)| layer.clone())) {
            let Source::Archive(archive) = &layer.source else { continue };
            // A mod can forge an id, and must not get to supply the bytes of a patch.
            let (mut archive, beneath) = (archive.clone(), if layer.is_mod() { &with_mods } else { &without_mods });
            // A base that was repaired has its old id. Older trees still use the patch, so it cannot be changed.
            if archive.has_replaced_base(beneath) {
                archive = Arc::new(archive.unlinked(&self.options)?);
                self.replace_source(&layer, Source::Archive(archive.clone()));
            }
            archive.link(beneath)?;
            if let Some(id) = archive.id().filter(|_| archive.depth().is_some()) {
                if !layer.is_mod() {
                    without_mods.entry(id).or_insert(archive.clone());
                }
                with_mods.entry(id).or_insert(archive);
            }
        }
        Ok(())
    }

    pub(super) fn replace_source(&mut self, old: &Arc<Layer>, source: Source) {
        let new = Arc::new(Layer::new(source, old.placement.clone(), old.package.clone()));
        for mounted in &mut self.mounts {
            if let Some(position) = mounted.layers.iter().position(|layer| Arc::ptr_eq(layer, old)) {
                Arc::make_mut(mounted).layers[position] = new.clone();
            }
        }
    }
}
