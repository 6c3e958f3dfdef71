//! What the first process does, and its children inherit.

use std::env;
use std::path::{Path, PathBuf};

use lpak_files::KeptSets;
use lpak_reader::unstable::tree::snapshot;
use lpak_reader::unstable::view::canonical;
use lpak_reader::{ErrorKind, Result, Vfs};

use crate::launch::Launch;

impl Launch {
    /// Settles where the tree appears. If that moves the process to home, gives what `$PWD` is to be.
    pub fn begin(&mut self, vfs: &Vfs) -> Result<Option<PathBuf>> {
        // A game that ran through the last update has left its set, and the next fetch may be far off.
        if let Some(folder) = self.index.as_deref().and_then(Path::parent) {
            KeptSets(folder).sweep_unless_fetching();
        }
        let (mounted, mut moved_to) = (snapshot(vfs), None);
        self.roots.extend_from_slice(mounted.root_lines());
        if self.roots.is_empty() {
            if let Some(home) = mounted.home() {
                move_to(home)?;
                moved_to = Some(canonical(home));
                self.roots.push(home.to_owned());
            }
            let has_sources = self.index.is_some() || !self.packs.is_empty() || !self.gamedirs.is_empty();
            let anchor = if has_sources { self.index.clone() } else { env::current_exe().ok() };
            self.roots.extend(anchor.and_then(|file| Some(file.parent()?.to_owned())));
            self.roots.extend(env::current_dir());
        }
        // A shell spells the working directory as it was reached, and programs build paths from that.
        let logical = moved_to.clone().or_else(|| env::var_os("PWD").map(PathBuf::from));
        if let Some(logical) = logical.filter(|path| path.is_absolute() && !self.roots.contains(path)) {
            let real = canonical(&logical);
            if self.roots.iter().any(|root| canonical(root) == real) {
                self.roots.push(logical);
            }
        }
        self.roots.dedup();
        Ok(moved_to)
    }
}

fn move_to(home: &Path) -> Result<()> {
    let moved = lpak_files::make_folder_all(home, &mut Vec::new()).and_then(|()| env::set_current_dir(home));
    moved.map_err(|cause| {
        lpak_archive::error(ErrorKind::Io, format_args!("cannot move to home {}: {cause}", home.display()))
    })
}
