//! For a server whose own mount covers the folders that it reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stack::Stack;
use crate::Result;
use crate::paths::canonical;
use crate::source::Source;

impl Stack {
    pub(crate) fn redirect_folders(&mut self, redirect: &dyn Fn(&Path, bool) -> Result<PathBuf>) -> Result<()> {
        for layer in Vec::from_iter(self.layers().map(|(_, layer)| layer.clone())) {
            if let Source::Folder(folder) = &layer.source {
                let path = redirect(&canonical(&folder.root), layer.is_mod() || self.options.confine_links)?;
                self.replace_source(&layer, Source::Folder(Arc::new(folder.at(path))));
            }
        }
        if let Some(home) = &mut self.home {
            *home = Arc::new(home.at(redirect(&home.real_path, false)?));
        }
        Ok(())
    }
}
