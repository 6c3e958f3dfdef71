//! Writes files of the tree into a folder, and nowhere else.

use std::path::Path;

use lpak_files::{AtomicFile, child_of, make_folders_inside};
use lpak_format::Kind;

use super::handle::Vfs;
use crate::Result;
use crate::error::cannot;
use crate::trace::Operation;
use crate::tree::{Hit, Tree};

impl Vfs {
    /// Writes each of these files under `folder`, by its full name, replacing what is there.
    /// Nothing is written outside `folder`: a link in the way is an error, or is itself replaced.
    pub fn extract<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>, folder: impl AsRef<Path>) -> Result<()> {
        let now = self.now();
        let tree = now.tree();
        names.into_iter().try_for_each(|name| {
            let name = name.as_ref();
            let hit = tree.require(name, Operation::Open).map_err(|cause| cannot("extract", name, cause))?;
            extract(tree, &String::from_utf8_lossy(&tree.resolve(name)?), &hit, folder.as_ref())
        })
    }
}

/// Writes one file, or makes one folder.
pub fn extract(tree: &Tree, name: &str, hit: &Hit<'_>, folder: &Path) -> Result<()> {
    let write = || {
        if hit.node.kind == Kind::Folder {
            return Ok(make_folders_inside(folder, name).map(drop)?);
        }
        let (parent, own) = name.rsplit_once('/').unwrap_or(("", name));
        let path = child_of(&make_folders_inside(folder, parent)?, own)?;
        let out = AtomicFile::create(&path, if hit.node.executable { 0o777 } else { 0o666 })?.without_flushing();
        crate::file::copy(&mut tree.open(hit)?, &mut out.file())?;
        Ok(out.commit()?)
    };
    write().map_err(|cause| cannot("extract", name, cause))
}
