//! The loader takes a library only from a real file. So a game in one file unpacks its own, once, into the user's cache.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use lpak_files::AtomicFile;
use lpak_reader::Vfs;
use lpak_reader::unstable::tree::snapshot;

use crate::failure::{Failure, Result};
use crate::settings::LIBRARY_FOLDER_IN_PACK;

/// Another version's are removed after this. If it is still played, it unpacks them again.
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

/// The folder that has them.
pub(crate) fn unpack_libraries(program: &str, pack: &Vfs) -> Result<PathBuf> {
    let cache = dirs::cache_dir().ok_or_else(|| Failure::new("there is no cache folder for the game's libraries"))?;
    let id = snapshot(pack).tree().layers().first().and_then(|layer| layer.archive()?.id());
    let versions = cache.join("lpak").join(program);
    let folder = versions.join(lpak_format::id_text(id.unwrap_or_default()));
    if !folder.exists() {
        remove_old(&versions);
    }
    for packed in pack.files(LIBRARY_FOLDER_IN_PACK)? {
        let (name, size) = (&packed[LIBRARY_FOLDER_IN_PACK.len() + 1..], pack.metadata(&packed)?.len());
        if !folder.join(name).metadata().is_ok_and(|found| found.len() == size) {
            unpack(&mut pack.open(&packed)?, &folder, name).map_err(|cause| {
                Failure::new(format_args!("cannot unpack {name} into {}: {cause}", folder.display()))
            })?;
        }
    }
    Ok(folder)
}

fn unpack(contents: &mut impl io::Read, folder: &Path, name: &str) -> io::Result<()> {
    let (parent, own) = name.rsplit_once('/').unwrap_or(("", name));
    let mut new = AtomicFile::create(&lpak_files::make_folders_inside(folder, parent)?.join(own), 0o777)?;
    io::copy(contents, &mut new)?;
    new.commit()
}

fn remove_old(versions: &Path) {
    for version in fs::read_dir(versions).into_iter().flatten().flatten() {
        let age = version.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(KEPT_FOR) {
            let _costs_only_space = fs::remove_dir_all(version.path());
        }
    }
}
