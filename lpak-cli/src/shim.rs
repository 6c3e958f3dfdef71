//! Where the shim is installed.

use std::path::PathBuf;

use anyhow::{Context, Result};

pub const LIBRARY_NAME: &str = "liblpak_preload.so";

/// Beside `lpak` after a cargo build or install, and in `../lib` in a release archive.
pub fn find() -> Result<PathBuf> {
    anyhow::ensure!(cfg!(has_shim), "the shim works only on x86-64 and arm64 Linux with glibc");
    let program = std::env::current_exe()?;
    let folder = program.parent().unwrap_or(&program);
    let library_folder = folder.with_file_name("lib");
    let places = [folder.join("lpak-shim"), folder.join(LIBRARY_NAME), library_folder.join(LIBRARY_NAME)];
    places.into_iter().find(|path| path.is_file()).with_context(|| {
        format!(
            "cannot find the shim: keep lpak-shim in {}, or {LIBRARY_NAME} in {}",
            folder.display(),
            library_folder.display()
        )
    })
}

/// A path to the shim that `LD_PRELOAD` can hold.
pub fn to_preload() -> Result<PathBuf> {
    let shim = find()?;
    #[cfg(has_shim)]
    let shim = lpak_launch::preload_spelling(&shim).with_context(|| format!("cannot preload {}", shim.display()))?;
    Ok(shim)
}
