//! The new bytes of a file that the game is writing over. They take its name only when they are whole.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_files::{AtomicFile, Identity};
use parking_lot::Mutex;

use crate::os;

/// Enough of a failed write to know it again when the game retries it.
const REMEMBERED_BYTES: usize = 64;

pub struct Replacement {
    new: AtomicFile,
    /// Open to be written.
    old: Arc<File>,
    path: PathBuf,
    /// Where a write first failed, and what it should have put there.
    gap: Option<(u64, Vec<u8>)>,
    process: u32,
}

/// Clears what a killed game left. Once for each folder, so that many saves stay linear.
fn sweep_beside(path: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if SWEPT.lock().insert(path.with_file_name("")) {
        lpak_files::sweep_beside(path);
    }
}

impl Replacement {
    /// `old` was opened by `path`.
    pub fn begin(old: Arc<File>, path: &Path) -> io::Result<Replacement> {
        let path = os::path_of_open(&old).map_or_else(|| path.canonicalize(), Ok)?;
        sweep_beside(&path);
        let new = AtomicFile::create(&path, 0o600)?;
        os::copy_owner(&old.metadata()?, new.file());
        lpak_files::set_mode(new.file(), lpak_files::mode_of(&old.metadata()?));
        Ok(Replacement { new, old, path, gap: None, process: std::process::id() })
    }

    pub fn file(&self) -> &File {
        self.new.file()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// To be read too, if it may be.
    pub fn old(&self) -> Arc<File> {
        File::options().read(true).write(true).open(&self.path).map_or_else(|_| self.old.clone(), Arc::new)
    }

    /// A forked child has a copy of it.
    pub fn is_of_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    pub fn is_whole(&self) -> bool {
        self.gap.is_none()
    }

    pub fn start_again(&mut self) -> io::Result<()> {
        self.file().set_len(0).map(|()| self.gap = None)
    }

    pub fn note_failed_write(&mut self, position: u64, bytes: &[u8]) {
        self.gap.get_or_insert_with(|| (position, bytes[..bytes.len().min(REMEMBERED_BYTES)].to_vec()));
    }

    /// A game that takes no notice of a failure goes on with other bytes, which mend nothing.
    pub fn note_write(&mut self, position: u64, bytes: &[u8]) {
        self.gap.take_if(|(at, missing)| {
            let there = at.checked_sub(position).and_then(|skipped| bytes.get(skipped as usize..)).unwrap_or_default();
            !there.is_empty() && (there.starts_with(missing) || missing.starts_with(there))
        });
    }

    /// Gives the file that then has the name. After a failure it may be tried again.
    pub fn commit(&mut self) -> io::Result<Arc<File>> {
        // The game may have renamed the file meanwhile.
        let is_old = |path: &PathBuf| {
            Identity::at(path).is_ok_and(|there| Identity::of(&self.old).is_ok_and(|old| old == there))
        };
        let path = os::path_of_open(&self.old).filter(is_old).unwrap_or_else(|| self.path.clone());
        match self.new.commit_as(&path) {
            // A file that is mounted by itself, as in a container, cannot be renamed over.
            Err(cause) if cause.kind() == io::ErrorKind::ResourceBusy => self.copy_over_old().map(|()| self.old()),
            committed => committed.and_then(|()| self.file().try_clone()).map(Arc::new),
        }
    }

    fn copy_over_old(&self) -> io::Result<()> {
        let (mut new, mut old) = (self.file(), &*self.old);
        new.rewind().and_then(|()| old.rewind())?;
        old.set_len(io::copy(&mut new, &mut old)?)
    }
}
