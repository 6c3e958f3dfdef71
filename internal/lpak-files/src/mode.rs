//! Permission bits, on systems with and without them.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

/// The permission bits. Where the system has none, those of an ordinary file or folder.
pub fn mode_of(found: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(found) & 0o7777;
    #[cfg(not(unix))]
    match (found.is_dir(), found.permissions().readonly()) {
        (true, _) => 0o755,
        (false, true) => 0o444,
        (false, false) => 0o644,
    }
}

/// Sets exactly these bits, whatever the umask. A filesystem that keeps none, such as FAT, is left as it is.
pub fn set_mode(file: &fs::File, mode: u32) {
    #[cfg(unix)]
    let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = (file, mode);
}

/// Gives the owner back the bits that the umask took from something that lpak made for its own use.
pub fn grant_owner(path: &Path, wanted: u32) -> io::Result<()> {
    let mode = mode_of(&fs::metadata(path)?);
    #[cfg(unix)]
    if mode & wanted != wanted {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode | wanted))?;
    }
    #[cfg(not(unix))]
    let _ = (mode, wanted);
    Ok(())
}

/// Options that create a new file with these bits, less the umask.
pub(crate) fn creating(mode: u32) -> fs::OpenOptions {
    let mut options = fs::File::options();
    options.read(true).write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    #[cfg(not(unix))]
    let _ = mode;
    options
}
