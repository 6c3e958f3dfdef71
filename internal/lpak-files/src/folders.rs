//! Making and reading folders.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::mode::grant_owner;
use crate::windows_names::windows_objection;

/// `folder/part`, if that is a child of `folder`. On Windows, `C:x` would start a new path, and `aux` be a device.
pub fn child_of(folder: &Path, part: impl AsRef<Path>) -> io::Result<PathBuf> {
    let part = part.as_ref();
    if cfg!(windows)
        && let Some(why) = windows_objection(&part.to_string_lossy())
    {
        let message = format!("Windows cannot hold the name {}: {why}", part.display());
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, message));
    }
    match part.components().next() {
        Some(Component::Normal(plain)) if plain == part => Ok(folder.join(part)),
        _ => {
            let message = format!("{} cannot be a file name here", part.display());
            Err(io::Error::new(io::ErrorKind::InvalidFilename, message))
        }
    }
}

/// Makes a folder that its owner can use, whatever the umask. Returns false if it was there already.
pub fn make_folder(path: &Path) -> io::Result<bool> {
    match fs::create_dir(path) {
        Ok(()) => grant_owner(path, 0o700).map(|()| true),
        Err(_) if path.is_dir() => Ok(false),
        Err(cause) => Err(cause),
    }
}

/// As [`make_folder`], with the folders above it. Each one that is new is added to `made`, outermost first.
pub fn make_folder_all(path: &Path, made: &mut Vec<PathBuf>) -> io::Result<()> {
    let missing: Vec<&Path> =
        path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        if make_folder(folder)? {
            made.push(folder.to_owned());
        }
    }
    Ok(())
}

/// Makes the folder `name`, whose parts are split by `/`, under `top`. No link inside `top` is followed.
pub fn make_folders_inside(top: &Path, name: &str) -> io::Result<PathBuf> {
    make_folder_all(top, &mut Vec::new())?;
    let mut path = top.to_owned();
    for part in name.split_terminator('/') {
        path = child_of(&path, part)?;
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_dir() => {}
            Ok(found) => {
                let what = if found.is_symlink() { "a symlink, which is not followed" } else { "a file" };
                return Err(io::Error::other(format!("{} is {what}", path.display())));
            }
            Err(_) => _ = make_folder(&path)?,
        }
    }
    Ok(path)
}

/// The names in a folder. glibc's `opendir` would call `malloc`.
#[cfg(target_os = "linux")]
pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    use std::os::unix::ffi::OsStringExt;

    use rustix::fs::{Dir, Mode, OFlags};
    let mut names = Vec::new();
    for entry in Dir::new(rustix::fs::open(folder, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?)? {
        let name = entry?.file_name().to_bytes().to_vec();
        if name != b"." && name != b".." {
            names.push(OsString::from_vec(name));
        }
    }
    Ok(names)
}

/// The names in a folder.
#[cfg(not(target_os = "linux"))]
pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|child| Ok(child?.file_name())).collect()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
