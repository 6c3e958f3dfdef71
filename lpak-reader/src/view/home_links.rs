//! Follows links in home, for a front end that does not walk paths itself. None may lead out of home.

use super::lookup::Finder;
use crate::error::error;
use crate::home::Home;
use crate::paths::{bytes_of, name_inside, path_of, tidy};
use crate::source::HomeEntry;
use crate::{ErrorKind, Result};

/// The name that `name` leads to. `scope` and `follow` are as in `Place::following_links`.
pub(super) fn resolve(finder: Finder<'_>, home: &Home, name: &[u8], scope: &[u8], follow: bool) -> Result<Vec<u8>> {
    let scope_path = tidy(&home.real_path.join(path_of(scope)));
    let mut resolved = Vec::new();
    let mut parts = name.split(|byte| *byte == b'/').peekable();
    while let Some(part) = parts.next() {
        if !resolved.is_empty() {
            resolved.push(b'/');
        }
        resolved.extend_from_slice(part);
        let HomeEntry::Found(link, found) = finder.home_entry(home, &resolved)? else { continue };
        if !found.is_symlink() {
            continue;
        }
        let target = link.canonicalize().map(|target| tidy(&target)).unwrap_or_default();
        // A link at or above the scope could move the whole scope.
        let stays_inside = resolved.len() > scope.len() && name_inside(&target, &scope_path).is_some();
        let target = name_inside(&target, &home.real_path).filter(|_| stays_inside && !bytes_of(&target).is_empty());
        let target = target.ok_or_else(|| {
            let message = format_args!("the link {} leads out of where it may write", link.display());
            error(ErrorKind::InvalidName, message).because(std::io::ErrorKind::PermissionDenied)
        })?;
        if follow || parts.peek().is_some() {
            resolved = target.to_vec();
        }
    }
    Ok(resolved)
}
