//! Inode numbers, modes and times of what is not simply a file on disk.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::lookup::{Found, What};
use crate::Result;
use crate::paths::bytes_of;
use crate::tree::{History, Hit, Tree, name_hash};

/// For a source without a time of its own. Zip tools refuse anything before 1980.
const SOME_TIME: Duration = Duration::from_secs(946_684_800);

/// The status of a packed file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileStatus {
    /// The same in every process.
    pub inode: u64,
    /// In bytes.
    pub size: u64,
    /// Permission bits: those of an ordinary file on a read-only mount, so that a copy of it can be written to.
    pub mode: u32,
    /// Its archive's time, in whole seconds since 1970.
    pub modified: u64,
}

/// The status of a folder, which may be made of several.
pub struct FolderStatus {
    /// It stays the same when home gets a share in the folder.
    pub inode: u64,
    /// The device that goes with `inode`. `None` for a number that the view made up.
    pub device: Option<u64>,
    /// The folder on disk that gives it its mode and owner. With none, it is like a packed file's folder, 0755.
    pub on_disk: Option<(PathBuf, Metadata)>,
    /// It changes whenever the merged contents do.
    pub modified: SystemTime,
    /// Whether `on_disk` is all that there is to it, so that its count of links holds.
    pub is_plain: bool,
}

/// Device and inode, where the system has them.
pub(super) fn identity_of(found: &Metadata) -> (u64, u64) {
    lpak_files::Stamp::of(found).identity().unwrap_or_default()
}

/// A hash of the name. Bit 62 keeps it clear of the numbers that filesystems give out.
#[inline]
pub(super) fn inode_of(sources: &Tree, name: &[u8]) -> u64 {
    name_hash(name, sources.case()) >> 2 | 1 << 62
}

fn folder_at(path: &Path) -> Option<(PathBuf, Metadata)> {
    Some((path.to_owned(), path.metadata().ok().filter(Metadata::is_dir)?))
}

#[inline]
pub(super) fn of_file(sources: &Tree, name: Option<&[u8]>, hit: &Hit<'_>) -> FileStatus {
    let modified = hit.layer.archive().and_then(|archive| archive.modified());
    let since_1970 = modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    FileStatus {
        inode: inode_of(sources, name.unwrap_or_default()),
        size: hit.node.size,
        mode: if hit.node.executable { 0o755 } else { 0o644 },
        modified: since_1970.unwrap_or(SOME_TIME).as_secs(),
    }
}

pub(super) fn of_folder(place: &Found<'_>) -> Result<Option<FolderStatus>> {
    if !matches!(place.what, What::Folder(_)) {
        return Ok(None);
    }
    let real = place.real_path().and_then(folder_at);
    let in_home = place.folder_in_home()?.and_then(|path| folder_at(&path));
    let mut history = None;
    for name in place.names() {
        if place.finder.has_source_folder(name)? && !place.finder.sources.layers().is_empty() {
            history.get_or_insert_with(History::default).add(place.finder.sources.folder_history(name)?);
        }
    }
    let times = [&real, &in_home].map(|folder| folder.as_ref().and_then(|(_, found)| found.modified().ok()));
    let some_time = SystemTime::UNIX_EPOCH + SOME_TIME;
    let modified = match history {
        Some(mut history) => {
            times.into_iter().for_each(|time| history.add(History::of_time(time)));
            history.modified(some_time)
        }
        None => times[0].max(times[1]).unwrap_or(some_time),
    };
    let is_root = place.name.is_none_or(<[u8]>::is_empty);
    let is_home_itself = is_root && place.real_path().is_none();
    let numbered = real.as_ref().or(in_home.as_ref().filter(|_| is_home_itself || (history.is_none() && !is_root)));
    let (device, inode) = match numbered.map(|(_, found)| identity_of(found)) {
        Some((device, inode)) => (Some(device), inode),
        None => (None, inode_of(place.finder.sources, place.name.unwrap_or(bytes_of(place.path)))),
    };
    let is_plain = history.is_none() && real.is_some() != in_home.is_some();
    let on_disk = if is_root { real.or(in_home) } else { in_home.or(real) };
    Ok(Some(FolderStatus { inode, device, on_disk, modified, is_plain }))
}
