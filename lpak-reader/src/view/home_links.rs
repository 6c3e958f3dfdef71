//! Follows links in home, for a front end that does not walk paths itself. None may lead out of home.

use std::path::Path;

use super::place::Place;
use crate::error::error;
use crate::paths::{bytes_of, name_inside, path_of, tidy};
use crate::source::HomeEntry;
use crate::{ErrorKind, Result};

impl Place<'_> {
    /// Calls `work` with the place that this one leads to. `follow` says whether a link at the very end is followed;
    /// it is checked either way. No link may lead out of the folder `scope` of home, or be on the way to it.
    pub fn following_links<T>(
        &self,
        scope: &[u8],
        follow: bool,
        work: impl FnOnce(&Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let (Some(home), Some(name), true) = (self.view.home, self.name, self.crosses_link(true)) else {
            return work(self);
        };
        let fence = tidy(&home.real_path.join(path_of(scope)));
        let mut resolved = Vec::new();
        let mut parts = name.split(|byte| *byte == b'/').peekable();
        while let Some(part) = parts.next() {
            if !resolved.is_empty() {
                resolved.push(b'/');
            }
            resolved.extend_from_slice(part);
            let HomeEntry::Found(link, found) = self.view.home_entry(home, &resolved)? else { continue };
            if !found.is_symlink() {
                continue;
            }
            let target = link.canonicalize().map(|target| tidy(&target)).unwrap_or_default();
            // A link at or above the scope could move the whole scope.
            let stays_inside = resolved.len() > scope.len() && name_inside(&target, &fence).is_some();
            let target =
                name_inside(&target, &home.real_path).filter(|_| stays_inside && !bytes_of(&target).is_empty());
            let target = target.ok_or_else(|| {
                let message = format_args!("the link {} leads out of where it may write", link.display());
                error(ErrorKind::InvalidName, message).because(std::io::ErrorKind::PermissionDenied)
            })?;
            if follow || parts.peek().is_some() {
                resolved = target.to_vec();
            }
        }
        work(&self.view.named(&resolved, Path::new(""))?)
    }
}
