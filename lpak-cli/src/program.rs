//! Finds a program, and says why the shim cannot serve it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lpak_launch::Obstacle;

/// The file on disk that `execvp` would start.
pub fn locate(typed: &OsStr) -> Option<PathBuf> {
    if typed.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(typed)).filter(|path| path.exists());
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let is_runnable = |path: &PathBuf| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    std::env::split_paths(&folders).map(|folder| Path::new(".").join(folder).join(typed)).find(is_runnable)
}

/// Says why the shim cannot serve `program`. `culprit` is that, or its interpreter.
pub fn explain(program: &Path, obstacle: Obstacle, culprit: &Path) -> String {
    let subject = if culprit == program { "it".into() } else { format!("its interpreter {}", culprit.display()) };
    format!("the shim cannot serve {}: {subject} {obstacle}", program.display())
}
