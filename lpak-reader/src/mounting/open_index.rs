//! Mounting an index while `lpak fetch` may be switching its folder.
//!
//! Fetch replaces the index before it replaces or removes any archive that the index lists. So if a path names the
//! same index after a mount as before it, the archives were of one set. The file stays open meanwhile, so that no
//! later index can be given its inode number. A release's files change under a journal, which is finished first.

use std::fs::File;
use std::path::{Path, PathBuf};

use lpak_archive::KeptOpen;
use lpak_files::{KeptSet, KeptSets, Stamp, Switch};

use super::index_file::IndexFile;
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// One update replaces the index twice.
const MAX_ATTEMPTS: usize = 64;

/// One version of an index file.
pub struct OpenIndex<'a> {
    path: &'a Path,
    /// Where it was opened.
    actual: PathBuf,
    file: File,
    found: std::fs::Metadata,
    id: u64,
    kept: Option<KeptSet>,
}

/// Calls `mount` with the index at `path`, and again whenever that was replaced meanwhile.
pub fn with_index<T>(path: &Path, mut mount: impl FnMut(&OpenIndex<'_>) -> Result<T>) -> Result<T> {
    for _ in 0..MAX_ATTEMPTS {
        let index = OpenIndex::open(path, path)?;
        let switch = Switch(path.parent().unwrap_or(Path::new("")));
        if switch.is_unfinished() {
            switch.finish().map_err(|cause| Error::io("finish the update of", switch.0, cause))?;
            continue;
        }
        let outcome = mount(&index);
        if !index.is_replaced() {
            return outcome;
        }
    }
    Err(error(ErrorKind::Io, "it changed each time that it was being mounted; try again").in_file(path))
}

impl<'a> OpenIndex<'a> {
    /// The index that is called `path`, and lies at `actual`: it may have been moved, or kept through an update.
    pub fn open(path: &'a Path, actual: &Path) -> Result<OpenIndex<'a>> {
        let cannot_read = |cause| Error::io("read", actual, cause);
        let file = lpak_files::settled(actual, |path| File::open(path)).map_err(cannot_read)?;
        let found = file.metadata().map_err(cannot_read)?;
        Ok(OpenIndex { path, actual: actual.into(), id: Stamp::of(&found).digest(), found, file, kept: None })
    }

    /// A pipe never is: it could not be read a second time.
    fn is_replaced(&self) -> bool {
        self.found.is_file() && self.path.metadata().is_ok_and(|now| Stamp::of(&now) != Stamp::of(&self.found))
    }

    /// Tells this version from the others, in any process.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// An earlier version, if fetch has kept it. It mounts the archives that it had then.
    pub fn earlier(&self, id: u64) -> Result<OpenIndex<'a>> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let kept = KeptSets(folder).get(id);
        // On overlayfs, the link that keeps it has another inode number.
        OpenIndex::open(self.path, &kept.index()).map(|index| OpenIndex { id, kept: Some(kept), ..index })
    }

    /// Makes `lpak fetch` keep its archives, until the result is dropped or the process ends or calls `exec`.
    /// `None` where files cannot be locked or mapped.
    pub fn hold(&self) -> Option<KeptOpen> {
        KeptOpen::new(&lpak_files::file_that_holds_set(&self.file, self.id())?).ok()
    }

    /// Reads and parses it. Call this once.
    pub fn read(&self) -> Result<IndexFile> {
        let mut index = IndexFile::read_open(self.path, &self.actual, &self.file)?;
        index.id = Some(self.id());
        index.kept = self.kept.clone();
        Ok(index)
    }
}
