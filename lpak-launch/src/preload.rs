use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A path to `library` that `LD_PRELOAD` can hold. The loader splits that at spaces and colons, and expands `$`,
/// so such a path gets a link in a folder that only this user can write to.
pub fn preload_spelling(library: &Path) -> io::Result<PathBuf> {
    let is_plain =
        |path: &Path| path.is_absolute() && !path.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte));
    if is_plain(library) {
        return Ok(library.to_owned());
    }
    let user = rustix::process::geteuid().as_raw();
    let link_in = |top: PathBuf| {
        let folder = top.join(format!("lpak-{user}"));
        // It may exist already; what matters is checked next.
        if fs::DirBuilder::new().mode(0o755).create(&folder).is_ok() {
            lpak_files::grant_owner(&folder, 0o700).ok()?;
        }
        folder
            .symlink_metadata()
            .ok()
            .filter(|found| found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0)?;
        let bytes = library.as_os_str().as_bytes();
        let link = folder.join(format!("{:016x}{:08x}.so", lpak_format::Key::new(bytes).hash, crc32fast::hash(bytes)));
        let _ = std::os::unix::fs::symlink(library, &link);
        (fs::read_link(&link).ok()? == library).then_some(link)
    };
    let tops = ["/tmp", "/dev/shm"]
        .map(PathBuf::from)
        .into_iter()
        .chain(std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
    tops.filter(|top| is_plain(top)).find_map(link_in).ok_or_else(|| {
        io::Error::other(
            "its path has a space, colon or dollar sign, and there is no temporary folder for a link to it",
        )
    })
}
