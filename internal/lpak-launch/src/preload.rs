use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A path to `library` that `LD_PRELOAD` can hold. The loader splits that at spaces and colons, and expands `$`,
/// so such a path gets a link in a folder that only this user can write to.
pub fn preload_spelling(library: &Path) -> io::Result<PathBuf> {
    if is_plain(library) {
        return Ok(library.to_owned());
    }
    let link_at = |place: PathBuf| {
        let link = place.with_extension("so");
        ensure_link(library, &link).then_some(link)
    };
    private_places(library).find_map(link_at).ok_or_else(|| {
        io::Error::other(
            "its path has a space, colon or dollar sign, and there is no temporary folder for a link to it",
        )
    })
}

fn is_plain(path: &Path) -> bool {
    path.is_absolute() && !path.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte))
}

/// Plain paths that are named after `library`, in folders that only this user can write to.
pub(crate) fn private_places(library: &Path) -> impl Iterator<Item = PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let place_in = move |top: PathBuf| {
        let folder = top.join(format!("lpak-{user}"));
        ensure_folder(&folder);
        folder
            .symlink_metadata()
            .ok()
            .filter(|found| found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0)?;
        let bytes = library.as_os_str().as_bytes();
        Some(folder.join(format!("{:016x}{:08x}", lpak_format::Key::new(bytes).hash, crc32fast::hash(bytes))))
    };
    let tops = ["/tmp", "/dev/shm"]
        .map(PathBuf::from)
        .into_iter()
        .chain(std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
    tops.filter(|top| is_plain(top)).filter_map(place_in)
}

/// It may exist already, so any failure shows only in what is done with it next.
pub(crate) fn ensure_folder(folder: &Path) {
    if fs::DirBuilder::new().mode(0o755).create(folder).is_ok() {
        let _ = lpak_files::grant_owner(folder, 0o700);
    }
}

/// Whether `link` leads to `target` now.
pub(crate) fn ensure_link(target: &Path, link: &Path) -> bool {
    let _ = std::os::unix::fs::symlink(target, link);
    fs::read_link(link).is_ok_and(|found| found == target)
}
