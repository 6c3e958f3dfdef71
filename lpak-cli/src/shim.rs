//! Where the shim is installed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lpak_launcher::SHIM_FILE;

/// Beside `lpak` after a cargo build or install, and in `../lib` in a release archive.
pub fn find_from(folder: &Path) -> Result<PathBuf> {
    let library_folder = folder.with_file_name("lib");
    let places = [folder.join("lpak-shim"), folder.join(SHIM_FILE), library_folder.join(SHIM_FILE)];
    places.into_iter().find(|path| path.is_file()).with_context(|| {
        format!(
            "cannot find the shim: keep lpak-shim in {}, or {SHIM_FILE} in {}",
            folder.display(),
            library_folder.display()
        )
    })
}

/// The one that goes with this command.
pub fn find() -> Result<PathBuf> {
    anyhow::ensure!(cfg!(has_shim), "the shim works only on x86-64 and arm64 Linux with glibc");
    let program = std::env::current_exe()?;
    find_from(program.parent().unwrap_or(&program))
}

/// A path to the shim that `LD_PRELOAD` can hold.
pub fn to_preload() -> Result<PathBuf> {
    let shim = find()?;
    #[cfg(has_shim)]
    let shim = lpak_launch::preload_spelling(&shim).with_context(|| format!("cannot preload {}", shim.display()))?;
    Ok(shim)
}
