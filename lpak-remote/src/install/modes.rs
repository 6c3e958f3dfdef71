//! Links and executable bits, on systems with and without them.

use std::fs::File;
use std::io;
use std::path::Path;

#[cfg(unix)]
pub(super) fn make_link(target: &str, link: &Path) -> io::Result<()> {
    let _absent_unless_killed = std::fs::remove_file(link);
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
pub(super) fn make_link(_: &str, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// FAT has none.
pub(super) fn has_links(scratch: &Path) -> bool {
    let refuses =
        |cause: io::Error| matches!(cause.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported);
    !make_link("probe", &scratch.join("probe")).is_err_and(refuses)
}

/// Whoever may read it may then run it.
pub(super) fn set_executable(path: &Path, is_executable: bool) -> io::Result<()> {
    let mode = lpak_files::mode_of(&path.metadata()?);
    if cfg!(unix) && is_executable != (mode & 0o100 != 0) {
        lpak_files::set_mode(
            &File::open(path)?,
            if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 },
        );
    }
    Ok(())
}
