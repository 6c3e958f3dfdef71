//! Writes files of the tree into a folder, and nowhere else.

use std::collections::HashMap;
use std::path::Path;

use lpak_files::{AtomicFile, Identity, child_of, make_folders_inside};
use lpak_format::Kind;

use crate::error::{cannot, error};
use crate::tree::{Hit, Tree};
use crate::{ErrorKind, Result};

/// One run of writing into a folder.
pub struct Extraction<'a> {
    folder: &'a Path,
    /// Only the filesystem knows which names it takes for one: by case, by Unicode form, or as a short name.
    written: HashMap<Identity, String>,
}

impl<'a> Extraction<'a> {
    /// Nothing is made yet.
    pub fn new(folder: &'a Path) -> Extraction<'a> {
        Extraction { folder, written: HashMap::new() }
    }

    /// Writes one file, or makes one folder.
    pub fn write(&mut self, tree: &Tree, name: &str, hit: &Hit<'_>) -> Result<()> {
        let written = match hit.node.kind {
            Kind::Folder => make_folders_inside(self.folder, name).map(drop).map_err(Into::into),
            _ => self.write_file(tree, name, hit),
        };
        written.map_err(|cause| cannot("extract", name, cause))
    }

    fn write_file(&mut self, tree: &Tree, name: &str, hit: &Hit<'_>) -> Result<()> {
        let (parent, own) = name.rsplit_once('/').unwrap_or(("", name));
        let path = child_of(&make_folders_inside(self.folder, parent)?, own)?;
        if let Some(twin) = Identity::at(&path).ok().and_then(|there| self.written.get(&there))
            && twin != name
        {
            let message = format_args!("it would overwrite {twin}, which this filesystem takes for the same name");
            return Err(error(ErrorKind::InvalidName, message));
        }
        let out = AtomicFile::create(&path, if hit.node.executable { 0o777 } else { 0o666 })?.without_flushing();
        crate::file::copy(&mut tree.open(hit)?, &mut out.file())?;
        out.commit()?;
        self.written.insert(Identity::at(&path)?, name.into());
        Ok(())
    }
}
