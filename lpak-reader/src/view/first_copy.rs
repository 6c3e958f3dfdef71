//! The copy that home gets when a packed or real file is first changed.

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use lpak_files::{AtomicFile, mode_of};

use super::lookup::{Found, What, missing};
use super::status;
use crate::{Error, ErrorKind, Result};

const OWNER_WRITES: u32 = 0o200;

/// A file that is read-only in a folder that is too is part of a read-only install, which is what home is for. One that
/// is read-only by itself was meant to be.
pub(super) fn mode_for_copy(path: &Path, found: &fs::Metadata) -> u32 {
    let folder = path.parent().and_then(|folder| folder.metadata().ok());
    let is_folder_read_only = folder.is_some_and(|folder| mode_of(&folder) & OWNER_WRITES == 0);
    mode_of(found) & 0o777 | if is_folder_read_only { OWNER_WRITES } else { 0 }
}

/// Whether a failure to copy is the fault of the original.
fn is_unreadable(cause: &Error) -> bool {
    cause.kind() != ErrorKind::Io || cause.is(io::ErrorKind::PermissionDenied)
}

/// A whole copy of the file at `place`, with its mode and time, that no one else can see until it is committed.
pub(super) fn first_copy(place: &Found<'_>, target: &Path, keeps_contents: bool) -> Result<AtomicFile> {
    let (mode, modified) = match &place.what {
        What::Packed(hit) => {
            let status = status::of_file(place.finder.sources, place.name, hit);
            (status.mode, SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(status.modified)))
        }
        // A mod must not get to make a save read-only, or a file executable.
        _ if place.what.is_from_mod() => (0o644, None),
        _ => {
            let path = loose_original(place)?;
            let found = path.metadata()?;
            (mode_for_copy(path, &found), found.modified().ok())
        }
    };
    let copy = AtomicFile::create(target, 0o600).map_err(|cause| Error::io("write", target, cause))?;
    if keeps_contents {
        match copy_contents(place, copy.file()) {
            // Nor to block a save with a file that cannot be read.
            Err(cause) if place.what.is_from_mod() && is_unreadable(&cause) => copy.file().set_len(0)?,
            copied => copied?,
        }
        if let Some(modified) = modified {
            let _not_every_filesystem_allows_it = copy.file().set_modified(modified);
        }
    }
    lpak_files::set_mode(copy.file(), mode);
    Ok(copy)
}

fn loose_original<'a>(place: &'a Found<'_>) -> Result<&'a Path> {
    match &place.what {
        What::Loose { path, .. } => Ok(path),
        _ => place.real_path().ok_or_else(missing),
    }
}

fn copy_contents(place: &Found<'_>, mut out: &fs::File) -> Result<()> {
    if let What::Packed(hit) = &place.what {
        crate::file::copy(&mut place.finder.sources.open(hit)?, &mut out)?;
    } else {
        if place.what.is_from_mod() {
            place.finder.check_loose_size(&place.what)?;
        }
        // Between two files, this shares their blocks where the filesystem can.
        io::copy(&mut fs::File::open(loose_original(place)?)?, &mut out)?;
    }
    Ok(())
}
