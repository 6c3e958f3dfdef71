//! The method of [`Vfs`] for hot reload.

use std::sync::PoisonError;

use super::handle::{Vfs, snapshot};
use crate::{Error, Result};

impl Vfs {
    /// The files that have come, changed or gone since the last call, in byte order. Call it once a frame.
    ///
    /// The first call starts the watching, and gives nothing. Clones of the tree share it. A pack that has been replaced
    /// on disk is refreshed here. If it will not mount, that is an error, once, and the old one stays.
    ///
    /// A file is reported when it has been left alone for a tenth of a second. A change that a higher source shadows is
    /// not reported, nor is a file that a new pack has with the same bytes.
    pub fn watch(&self) -> Result<Vec<String>> {
        let mut watcher = self.shared.watcher.lock().unwrap_or_else(PoisonError::into_inner);
        let ids = watcher.mounts_to_refresh()?;
        if !ids.is_empty() {
            let refreshed = self.edit(|stack| {
                let mounted = Vec::from_iter(stack.ids().filter(|id| ids.contains(id)));
                let failures = Vec::from_iter(mounted.into_iter().filter_map(|id| stack.refresh_in_one_step(id).err()));
                stack.check_bases(None).map(|()| failures)
            });
            if let Err(cause) = refreshed.and_then(Error::all) {
                watcher.try_again_later(ids);
                return Err(cause);
            }
        }
        watcher.changes(&snapshot(self))
    }
}
