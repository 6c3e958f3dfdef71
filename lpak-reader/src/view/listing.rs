//! A folder's names, from the sources, home and the disk together.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_format::Kind;

use super::lookup::{Finder, Found, What};
use super::status::{self, identity_of, inode_of};
use crate::paths::{bytes_of, tidy};
use crate::source::{HomeEntry, Location, is_absence, marked_name};
use crate::{Error, Metadata, Result};

/// One name in a folder.
pub struct Row {
    /// The name within the folder.
    pub name: OsString,
    /// As its status gives it.
    pub inode: u64,
    /// What it is.
    pub what: Listed,
}

/// What a [`Row`] is.
pub enum Listed {
    /// A file in an archive.
    Packed(Metadata),
    /// A folder of the sources, or one on the way to a root.
    Folder,
    /// Something that is on disk, at this path.
    OnDisk(PathBuf, fs::FileType),
}

impl Listed {
    fn is_folder(&self) -> bool {
        matches!(self, Listed::Folder) || matches!(self, Listed::OnDisk(_, kind) if kind.is_dir())
    }
}

/// By name, in lower case if case is ignored. `None` for a name that is hidden.
type Rows = BTreeMap<Vec<u8>, Option<Row>>;

pub(crate) fn rows_on_disk(folder: &Path) -> io::Result<Vec<Row>> {
    let mut rows = Vec::new();
    drop(lpak_files::settle(folder));
    for child in fs::read_dir(folder)? {
        let child = child?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::DirEntryExt::ino(&child);
        #[cfg(not(unix))]
        let inode = 0;
        match child.file_type() {
            Ok(kind) => rows.push(Row { name: child.file_name(), inode, what: Listed::OnDisk(child.path(), kind) }),
            Err(cause) if is_absence(&cause) => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(rows)
}

/// Empty if there is no such folder. Any other failure is one: a name must never be left out in silence.
fn rows_if_present(folder: &Path) -> Result<Vec<Row>> {
    match rows_on_disk(folder) {
        Err(cause) if is_absence(&cause) => Ok(Vec::new()),
        rows => rows.map_err(|cause| Error::io("list", folder, cause)),
    }
}

pub(super) fn list(place: &Found<'_>) -> Result<Vec<Row>> {
    let finder = place.finder;
    let real = place.real_path().map_or(Ok(Vec::new()), rows_if_present)?;
    let mut rows: BTreeMap<OsString, Row> = real.into_iter().map(|row| (row.name.clone(), row)).collect();
    for name in place.names().into_iter().rev() {
        let finder = if finder.is_alias_in_home(name, place.path) { finder.ignoring_mods() } else { finder };
        let mut of_tree = rows_of_tree(finder, name)?;
        // A mod's file gives way to a real folder, and its folder to a real file.
        let gives_way = |row: &Row| {
            rows.get(&row.name).is_some_and(|real| real.what.is_folder() != row.what.is_folder())
                && finder.at(&place.path.join(&row.name)).is_ok_and(|place| matches!(place.what, What::Real))
        };
        of_tree.retain(|_, row| !row.as_ref().is_some_and(gives_way));
        let also_real: HashSet<OsString> =
            of_tree.values().flatten().map(|row| row.name.clone()).filter(|own| rows.contains_key(own)).collect();
        rows.retain(|own, _| !of_tree.contains_key(&key_of(finder, own)));
        for mut row in of_tree.into_values().flatten() {
            if row.what.is_folder()
                && also_real.contains(&row.name)
                && let Some(real) = place.path.join(&row.name).metadata().ok().filter(fs::Metadata::is_dir)
            {
                row.inode = identity_of(&real).1;
            }
            rows.insert(row.name.clone(), row);
        }
    }
    for step in finder.roots.steps_to_missing(place.path) {
        let path = tidy(&place.path.join(step));
        let inode = status::of_folder(&finder.at(&path)?)?.map_or(1, |status| status.inode);
        rows.insert(step.into(), Row { name: step.into(), inode, what: Listed::Folder });
    }
    Ok(rows.into_values().collect())
}

fn key_of(finder: Finder<'_>, name: &OsStr) -> Vec<u8> {
    finder.sources.case().fold(name.as_encoded_bytes()).into_owned()
}

fn rows_of_tree(finder: Finder<'_>, folder: &[u8]) -> Result<Rows> {
    let mut rows = rows_of_sources(finder, folder)?;
    let is_home_first = finder.home.is_some_and(|home| home.is_first);
    for (key, own) in rows_of_home(finder, folder)? {
        let is_folder = |row: &Option<Row>| row.as_ref().is_some_and(|row| row.what.is_folder());
        // A folder that both have keeps the source's inode.
        if rows.get(&key).is_none_or(|packed| is_home_first && !(is_folder(packed) && is_folder(&own))) {
            rows.insert(key, own);
        }
    }
    Ok(rows)
}

fn rows_of_sources(finder: Finder<'_>, folder: &[u8]) -> Result<Rows> {
    let mut rows = Rows::new();
    if !finder.has_source_folder(folder)? {
        return Ok(rows);
    }
    for child in finder.sources.list(folder)? {
        let (name, node) = (OsString::from(child.name), &child.hit.node);
        let slash: &[u8] = if folder.is_empty() { b"" } else { b"/" };
        let inode = inode_of(finder.sources, &[folder, slash, bytes_of(name.as_ref())].concat());
        let row = match (node.kind, &node.location) {
            (Kind::Deleted, _) => None,
            (Kind::Folder, _) => Some((inode, Listed::Folder)),
            (Kind::File, Location::Disk(path)) => match path.symlink_metadata() {
                Ok(found) => Some((identity_of(&found).1, Listed::OnDisk(path.clone(), found.file_type()))),
                Err(cause) if is_absence(&cause) => continue,
                Err(cause) => return Err(Error::io("read", path, cause)),
            },
            (Kind::File, _) => Some((inode, Listed::Packed(Metadata::of(&child.hit)))),
        };
        rows.insert(key_of(finder, &name), row.map(|(inode, what)| Row { name, inode, what }));
    }
    Ok(rows)
}

fn rows_of_home(finder: Finder<'_>, folder: &[u8]) -> Result<Rows> {
    let (Some(home), mut rows) = (finder.home, Rows::new()) else { return Ok(Rows::new()) };
    let HomeEntry::Found(path, _) = finder.home_entry(home, folder)? else { return Ok(rows) };
    let mut all = rows_if_present(&path)?;
    if finder.sources.case().is_ignored() {
        for other in
            home.contents.folder.paths_of(folder, finder.sources.case())?.iter().filter(|other| **other != path)
        {
            all.extend(rows_if_present(other)?);
        }
    }
    // Of two spellings, the bytewise first is put in last.
    all.sort_by(|a, b| b.name.cmp(&a.name));
    for row in all.into_iter().filter(|row| !lpak_files::is_temporary(&row.name)) {
        match marked_name(&row.name) {
            Some(hidden) => _ = rows.entry(key_of(finder, hidden)).or_insert(None),
            None => _ = rows.insert(key_of(finder, &row.name), Some(row)),
        }
    }
    Ok(rows)
}
