//! What is in home.
//!
//! It is a folder source that a program writes to, so it can hold anything: links, pipes, names that no pack may have.
//! It also holds *marks*. When a file that is packed, or real, is renamed or removed, its name has to go, but the file
//! itself cannot. So an empty `.lpak-moved.NAME` is left in its place in home. It hides what is beneath home, and is removed
//! when the name is used again. A file in home always wins over its mark.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_archive::Case;
use lpak_format::Kind;

use super::folder::{Folder, legal};
use super::node::{Location, Node};
use crate::paths::path_of;
use crate::{Error, Result};

const MARK_PREFIX: &str = ".lpak-moved.";

pub(crate) struct HomeFolder {
    pub(crate) folder: Folder,
}

/// What home has under a name. No link is followed.
pub(crate) enum HomeEntry {
    Found(PathBuf, fs::Metadata),
    /// It would be at `path`, which is empty if this system cannot hold the name.
    Absent {
        path: PathBuf,
    },
    MovedAway {
        path: PathBuf,
        mark: PathBuf,
    },
    /// A folder above it has a mark.
    BehindMark {
        path: PathBuf,
    },
    /// A link stands in place of a folder above it.
    BehindLink,
    /// A file stands in place of a folder above it.
    BehindFile,
}

pub(crate) fn mark_for(path: &Path) -> PathBuf {
    path.with_file_name(OsString::from_iter([MARK_PREFIX.as_ref(), path.file_name().unwrap_or_default()]))
}

/// The name that a mark hides, if this is a mark's file name.
pub(crate) fn marked_name(file_name: &OsStr) -> Option<&OsStr> {
    Some(path_of(file_name.as_encoded_bytes().strip_prefix(MARK_PREFIX.as_bytes())?).as_os_str())
}

fn status_if_present(path: &Path) -> Result<Option<fs::Metadata>> {
    match lpak_files::settled(path, Path::symlink_metadata) {
        Ok(found) => Ok(Some(found)),
        Err(cause) if super::folder::is_absence(&cause) => Ok(None),
        Err(cause) => Err(Error::io("read", path, cause)),
    }
}

fn deleted(mark: PathBuf) -> Node {
    Node { kind: Kind::Deleted, size: 0, executable: false, modified_on_disk: None, location: Location::Disk(mark) }
}

impl HomeFolder {
    pub(crate) fn new(path: &Path) -> io::Result<HomeFolder> {
        Ok(HomeFolder { folder: Folder::new(path, true, HashSet::new())? })
    }

    pub(crate) fn entry(&self, name: &[u8], case: Case) -> Result<HomeEntry> {
        let root = &self.folder.root;
        if cfg!(windows) && !lpak_files::can_hold(&String::from_utf8_lossy(name)) {
            return Ok(HomeEntry::Absent { path: PathBuf::new() });
        }
        if !name.is_empty() {
            return self.entry_in(root, name, case);
        }
        Ok(match root.metadata() {
            Ok(found) => HomeEntry::Found(root.clone(), found),
            Err(_) => HomeEntry::Absent { path: root.clone() },
        })
    }

    fn entry_in(&self, folder: &Path, name: &[u8], case: Case) -> Result<HomeEntry> {
        let Some(slash) = name.iter().position(|byte| *byte == b'/') else {
            return self.child(lpak_files::child_of(folder, path_of(name))?, case);
        };
        let (exact, rest) = (lpak_files::child_of(folder, path_of(&name[..slash]))?, &name[slash + 1..]);
        let through = |path: &Path| match status_if_present(path)? {
            Some(found) if found.is_dir() => self.entry_in(path, rest, case).map(Some),
            Some(found) if found.is_symlink() => Ok(Some(HomeEntry::BehindLink)),
            Some(_) => Ok(Some(HomeEntry::BehindFile)),
            None => Ok(None),
        };
        let is_settled = |entry: &HomeEntry| !matches!(entry, HomeEntry::Absent { .. } | HomeEntry::BehindFile);
        let mut best = through(&exact)?;
        if case.is_ignored() && !best.as_ref().is_some_and(is_settled) {
            for other in self.other_spellings(&exact, case)? {
                match through(&other)? {
                    Some(entry) if is_settled(&entry) => return Ok(entry),
                    entry => best = best.or(entry),
                }
            }
        }
        if let Some(entry) = best {
            return Ok(entry);
        }
        let (path, mark) = (exact.join(path_of(rest)), mark_for(&exact));
        Ok(if self.spelled(&mark, case)?.is_some() {
            HomeEntry::BehindMark { path }
        } else {
            HomeEntry::Absent { path }
        })
    }

    fn child(&self, path: PathBuf, case: Case) -> Result<HomeEntry> {
        if let Some((path, found)) = self.spelled(&path, case)? {
            return Ok(HomeEntry::Found(path, found));
        }
        if let Some((mark, _)) = self.spelled(&mark_for(&path), case)? {
            return Ok(HomeEntry::MovedAway { path, mark });
        }
        // Between the two looks, the file may have come and its mark gone.
        Ok(match status_if_present(&path)? {
            Some(found) => HomeEntry::Found(path, found),
            None => HomeEntry::Absent { path },
        })
    }

    fn spelled(&self, exact: &Path, case: Case) -> Result<Option<(PathBuf, fs::Metadata)>> {
        if let Some(found) = status_if_present(exact)? {
            return Ok(Some((exact.to_owned(), found)));
        }
        for other in if case.is_ignored() { self.other_spellings(exact, case)? } else { Vec::new() } {
            if let Some(found) = status_if_present(&other)? {
                return Ok(Some((other, found)));
            }
        }
        Ok(None)
    }

    fn other_spellings(&self, exact: &Path, case: Case) -> Result<Vec<PathBuf>> {
        let (Some(folder), Some(name)) = (exact.parent(), exact.file_name()) else { return Ok(Vec::new()) };
        let mut paths = self.folder.spellings.of(folder, name, case)?;
        paths.retain(|path| path != exact);
        Ok(paths)
    }

    /// As a source: only files and folders, through links that stay inside.
    pub(crate) fn find(&self, name: &[u8], case: Case) -> Result<Option<Node>> {
        if legal(name).is_none() {
            return Ok(None);
        }
        match self.entry(name, case)? {
            HomeEntry::Found(path, found) if !found.is_symlink() => Ok(Node::on_disk(path, &found)),
            HomeEntry::Found(..) | HomeEntry::BehindLink => self.folder.find(name, case),
            HomeEntry::MovedAway { mark, .. } => Ok(Some(deleted(mark))),
            HomeEntry::Absent { .. } | HomeEntry::BehindMark { .. } | HomeEntry::BehindFile => Ok(None),
        }
    }

    pub(crate) fn list(&self, path: &Path, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        self.folder.list(path, &mut |name, node| match name.strip_prefix(MARK_PREFIX) {
            Some("") => {}
            Some(hidden) => each(hidden, deleted(path.join(name))),
            None => each(name, node),
        })
    }
}
