//! Where an update must go, if the program that fetches it sees the view.

use std::path::PathBuf;

use super::lookup::{Found, What};
use crate::Result;
use crate::paths::{name_inside, path_of};

pub(super) fn behind_link(place: &Found<'_>) -> Result<Option<PathBuf>> {
    let is_the_link = place.path.file_name().is_some_and(|name| name == lpak_files::REAL_FOLDER_LINK);
    let (Some(home), true) = (place.finder.home, is_the_link) else { return Ok(None) };
    let folder = place.parent()?;
    if folder.is_folder() != Some(true) {
        return Ok(None);
    }
    // With no `root` line a game starts in home, and takes that for the folder that it is installed in.
    let install = place.finder.roots.all().find(|root| *root != home.real_path);
    let real = match (name_inside(folder.path, &home.real_path), install) {
        (Some(inside), Some(install)) if folder.name == Some(inside) => install.join(path_of(inside)),
        _ => folder.path.to_owned(),
    };
    let is_only_in_home = matches!(folder.what, What::Folder(_)) && !real.is_dir();
    Ok(Some(folder.folder_in_home()?.filter(|_| is_only_in_home).unwrap_or(real)))
}
