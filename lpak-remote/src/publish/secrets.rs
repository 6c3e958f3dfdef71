//! Keeps secret keys off a site. All of its folder is uploaded, not only what the manifest lists.

use std::path::Path;

use lpak_archive::{Archive, Kind};
use lpak_format::secret;

use crate::Result;
use crate::error::{cannot, invalid};

/// Links to folders are not followed.
pub(super) fn refuse_in_folder(folder: &Path) -> Result<()> {
    let mut unread = vec![folder.to_owned()];
    while let Some(folder) = unread.pop() {
        for child in folder.read_dir().into_iter().flatten().flatten() {
            let path = child.path();
            if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                unread.push(path);
            } else if path.metadata().is_ok_and(|found| found.is_file() && secret::FILE_SIZES.contains(&found.len()))
                && secret::holds_key(&std::fs::read(&path).map_err(cannot("read", &path))?)
            {
                let why = "and would be uploaded with the rest; move it out of the folder";
                return Err(invalid(format_args!("cannot publish: {} holds a secret key, {why}", path.display())));
            }
        }
    }
    Ok(())
}

pub(super) fn refuse_in_archive(archive: &Archive) -> Result<()> {
    let mut small = Vec::new();
    archive.each_name(|_, item| {
        small.extend(item.id.filter(|_| item.kind == Kind::File && secret::FILE_SIZES.contains(&item.size)));
    })?;
    // A delta cannot be read without its base, and its maker has left any key out.
    match small.into_iter().find(|file| archive.read(*file).is_ok_and(|bytes| secret::holds_key(&bytes))) {
        Some(file) => Err(invalid(format_args!("{} in it holds a secret key; pack it again", archive.name_of(file)?))),
        None => Ok(()),
    }
}
