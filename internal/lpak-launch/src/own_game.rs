use std::path::PathBuf;

use lpak_archive::OneFile;
use lpak_reader::{Mount, Result, Vfs};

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
        let Some(program) = OneFile::open(&file)?.and_then(|parts| parts.program) else { return Ok(None) };
        let pack = Vfs::new();
        pack.mount(Mount::over(&file, program))?;
        // It is about to be run, so it must be intact.
        pack.verify()?;
        Ok(pack.files("")?.pop().map(|name| OwnGame { program: file.with_file_name(name), file }))
    }
}
