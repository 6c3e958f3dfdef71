//! What on disk each mount was made from.

use std::ffi::OsStr;
use std::path::Path;

use super::kept::FETCH_FOLDER;
use super::mount::{MountId, Origin};
use super::package_file::is_package_extension;
use super::stack::Stack;

/// Whether a gamedir or a folder of packages may take something with this extension for a source.
pub(crate) fn is_source_extension(extension: &OsStr) -> bool {
    let is_package = |text: &str| is_package_extension(text, false) || is_package_extension(text, true);
    extension.eq_ignore_ascii_case("pak") || extension.to_str().is_some_and(is_package)
}

impl Stack {
    pub(crate) fn ids(&self) -> impl Iterator<Item = MountId> {
        self.mounts.iter().map(|mounted| mounted.id)
    }

    /// Each absolute path that a mount depends on, that mount, and whether the path is a folder of archives.
    pub(crate) fn origins(&self) -> Vec<(&Path, MountId, bool)> {
        let mut origins = Vec::new();
        for mounted in &self.mounts {
            let is_gamedir = matches!(mounted.mount.origin, Origin::Gamedir(_));
            origins.extend(mounted.path.as_deref().map(|path| (path, mounted.id, is_gamedir)));
            if matches!(mounted.mount.origin, Origin::Package(..)) {
                origins.extend(self.package_folders.iter().map(|folder| (&**folder, mounted.id, true)));
            }
        }
        if let Some(listing) =
            self.listing.as_ref().filter(|listing| listing.path.with_file_name(FETCH_FOLDER).exists())
        {
            origins.extend(listing.ids.values().map(|id| (&*listing.path, *id, false)));
        }
        origins
    }
}
