use std::path::PathBuf;

use lpak_reader::unstable::archive::OneFile;
use lpak_reader::{Pack, Result};

/// The unmodified game that the running program has appended to it.
pub struct OwnGame {
    /// The running program, which stands for an index.
    pub file: PathBuf,
    /// Where the game's own program appears, once that is mounted.
    pub program: PathBuf,
}

impl OwnGame {
    /// `None` if nothing is appended.
    pub fn find() -> Result<Option<OwnGame>> {
        let file = std::env::current_exe().unwrap_or_default();
        let Some(parts) = OneFile::open(&file)? else { return Ok(None) };
        let pack = Pack::from_bytes(parts.program)?;
        // It is about to be run, so it must be intact.
        pack.verify()?;
        Ok(pack.files()?.pop().map(|name| OwnGame { program: file.with_file_name(name), file }))
    }
}
