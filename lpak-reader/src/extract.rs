//! Writes files of the tree into a folder, and nowhere else.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use lpak_format::Kind;

use crate::trace::Operation;
use crate::tree::{Hit, Tree};
use crate::vfs::{cannot, resolve};
use crate::{Error, Result, Vfs, host};

impl Vfs {
    /// Writes each of these files under `folder`, by its full name, replacing what is there.
    /// Nothing is written outside `folder`: a link in the way is an error, or is itself replaced.
    pub fn extract<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>, folder: impl AsRef<Path>) -> Result<()> {
        let tree = self.shared.tree.load();
        names.into_iter().try_for_each(|name| {
            let name = name.as_ref();
            let hit = tree.require(name, Operation::Open).map_err(|cause| cannot("extract", name, cause))?;
            extract(&tree, &String::from_utf8_lossy(&resolve(name)?), &hit, folder.as_ref())
        })
    }
}

/// Writes one file, or makes one folder.
pub fn extract(tree: &Tree, name: &str, hit: &Hit<'_>, folder: &Path) -> Result<()> {
    let _bypass = host::bypass();
    let write = || {
        if hit.node.kind == Kind::Folder {
            return Ok(make_folders(folder, name).map(drop)?);
        }
        let (parent, own) = name.rsplit_once('/').unwrap_or(("", name));
        let path = child_of(&make_folders(folder, parent)?, own)?;
        replace(&path, hit.node.executable, false, |out| crate::file::copy(&mut tree.open(hit)?, out))
            .map_err(Error::from)
    };
    write().map_err(|cause| cannot("extract", name, cause))
}

/// On Windows, a part such as `C:x` would start a new path.
pub(crate) fn child_of(folder: &Path, part: &str) -> io::Result<PathBuf> {
    match Path::new(part).components().next() {
        Some(Component::Normal(plain)) if plain == part => Ok(folder.join(part)),
        _ => Err(io::Error::new(io::ErrorKind::InvalidFilename, format!("{part} cannot be a file name here"))),
    }
}

/// Makes the folder `name` under `top`, following no link.
pub fn make_folders(top: &Path, name: &str) -> io::Result<PathBuf> {
    if !top.is_dir() {
        fs::create_dir_all(top)?;
    }
    name.split_terminator('/').try_fold(top.to_owned(), |path, part| {
        let path = child_of(&path, part)?;
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_dir() => Ok(path),
            Ok(found) => {
                let what = if found.is_symlink() { "a symlink, which is not followed" } else { "a file" };
                Err(io::Error::other(format!("{} is {what}", path.display())))
            }
            Err(_) => fs::create_dir(&path).map(|()| path),
        }
    })
}

/// Writes a temporary file and renames it over `path`. `is_durable` flushes it to disk first.
pub(crate) fn replace(
    path: &Path,
    executable: bool,
    is_durable: bool,
    write: impl FnOnce(&mut fs::File) -> io::Result<()>,
) -> io::Result<()> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if executable { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = executable;
    let folder = path.parent().unwrap_or(path);
    let mut temporary =
        tempfile::Builder::new().prefix(".lpak-").suffix(".tmp").make_in(folder, |path| options.open(path))?;
    write(temporary.as_file_mut())?;
    if is_durable {
        temporary.as_file().sync_all()?;
    }
    Ok(temporary.into_temp_path().persist(path)?)
}
