//! Like `std::fs`, but the [process-wide tree](crate::global) comes before the disk.
//!
//! The tree appears at the index's `root` lines. With none, it appears in the index's folder, in home, and in the
//! directory that the process was in when it was mounted. While the working directory is under none of these, a
//! relative path is a name in the tree as it stands. A name that a patch deletes is not looked for on disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use lpak_format::{Kind, Name};

use crate::global::with_global;
use crate::home::Keep;
use crate::source::Node;
use crate::trace::{self, Operation, Outcome};
use crate::tree::{Hit, Tree};
use crate::{Bytes, DirEntry, Error, File, Metadata, Result, near_miss};

/// A file's contents. A stored file is not copied.
pub fn read(path: impl AsRef<Path>) -> io::Result<Bytes> {
    let path = path.as_ref();
    route(path, Operation::Open, |tree, _, hit| tree.read(hit), || std::fs::read(path).map(Bytes::aligned))
}

/// A file's contents as UTF-8 text.
pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(open(path)?)
}

/// Opens a file as a stream.
pub fn open(path: impl AsRef<Path>) -> io::Result<File> {
    let path = path.as_ref();
    route(path, Operation::Open, |tree, _, hit| tree.open(hit), || File::on_disk(path))
}

/// What a path is.
pub fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    let path = path.as_ref();
    route(path, Operation::Stat, |_, _, hit| Ok(Metadata::of(&hit.node)), || disk_metadata(path))
}

/// Whether there is a file or folder at this path.
pub fn exists(path: impl AsRef<Path>) -> io::Result<bool> {
    match metadata(path) {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(false),
        found => found.map(|_| true),
    }
}

/// A folder's files and folders, from the tree and the disk together, in byte order.
pub fn read_dir(path: impl AsRef<Path>) -> io::Result<Vec<DirEntry>> {
    let path = path.as_ref();
    let merged = |tree: &Tree, name: &[u8], hit: &Hit<'_>| {
        if hit.node.kind != Kind::Folder {
            return Err(io::Error::from(io::ErrorKind::NotADirectory).into());
        }
        let mut all = disk_listing(path).unwrap_or_default();
        for child in tree.list(name)? {
            match child.hit.node.kind {
                Kind::Deleted => all.remove(&child.name),
                _ => all.insert(child.name, Metadata::of(&child.hit.node)),
            };
        }
        Ok(all)
    };
    let all = route(path, Operation::List, merged, || disk_listing(path))?;
    Ok(all.into_iter().map(|(name, metadata)| DirEntry { name, metadata }).collect())
}

/// Opens a file if the tree has it. Otherwise `on_disk` is tried, in place of `std::fs`.
#[doc(hidden)]
pub fn open_packed<T>(
    path: &Path,
    packed: impl FnOnce(File) -> io::Result<T>,
    on_disk: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    route(path, Operation::Open, |tree, _, hit| Ok(packed(tree.open(hit)?)?), on_disk)
}

/// Where a write to `path` goes, if that is home. Fails if the path is packed and cannot be overridden.
#[doc(hidden)]
pub fn path_to_write(path: &Path, keep: Keep) -> Result<Option<PathBuf>> {
    let tree = with_global(|vfs| vfs.shared.tree.load_full())?;
    let Some(name) = tree.names_of(path).find_map(|name| Name::new(str::from_utf8(&name).ok()?).ok()) else {
        return Ok(None);
    };
    let is_in_tree = tree.find(name.as_bytes())?.is_some();
    if !is_in_tree && tree.home().is_none() {
        return Ok(None);
    }
    let prepare = || {
        let in_home = tree.path_to_write(&name, keep, None)?;
        // A loose file is changed in a copy, as the shim does it.
        let _bypass = crate::host::bypass();
        if let Some(loose) =
            disk_metadata(path).ok().filter(|loose| !is_in_tree && keep == Keep::Contents && loose.is_file())
        {
            let copy = |out: &mut std::fs::File| io::copy(&mut std::fs::File::open(path)?, out).map(drop);
            crate::extract::replace(&in_home, loose.is_executable(), false, copy)?;
        }
        Ok(Some(in_home))
    };
    prepare().map_err(|cause: Error| cause.within(format_args!("cannot write {}", path.display())))
}

fn disk_metadata(path: &Path) -> io::Result<Metadata> {
    let special = Node { kind: Kind::File, ..Node::IMPLIED_FOLDER };
    Ok(Metadata::of(&Node::on_disk(Default::default(), &std::fs::metadata(path)?).unwrap_or(special)))
}

fn disk_listing(path: &Path) -> io::Result<BTreeMap<String, Metadata>> {
    let mut all = BTreeMap::new();
    for child in std::fs::read_dir(path)? {
        let child = child?;
        all.extend(child.file_name().into_string().ok().zip(disk_metadata(&child.path()).ok()));
    }
    Ok(all)
}

fn route<T>(
    path: &Path,
    operation: Operation,
    from_tree: impl FnOnce(&Tree, &[u8], &Hit<'_>) -> Result<T>,
    from_disk: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let routed = with_global(|vfs| {
        let tree = vfs.shared.tree.load();
        let mut missed = None;
        for name in tree.names_of(path).take_while(|_| !tree.layers.is_empty()) {
            match tree.find(&name)? {
                Some(hit) if hit.node.kind != Kind::Deleted => {
                    trace::record(Outcome::Hit(hit.layer.path()), operation, &name);
                    return from_tree(&tree, &name, &hit);
                }
                None if tree.obstacle(&name)?.is_none() => missed = missed.or(Some(name)),
                _ => {
                    trace::record(Outcome::Missing, operation, &name);
                    return Err(near_miss::explain(&tree, &name));
                }
            }
        }
        let outcome = from_disk();
        let Some(name) = missed else { return Ok(outcome?) };
        let is_missing = outcome.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound);
        trace::record(if is_missing { Outcome::Missing } else { Outcome::Disk }, operation, &name);
        if is_missing { Err(near_miss::explain(&tree, &name)) } else { Ok(outcome?) }
    });
    // A source that will not mount must not pass for an asset that is not there.
    let routed = routed.map_err(|cause| crate::error::error(crate::ErrorKind::InvalidInput, cause))?;
    Ok(routed.map_err(|cause: Error| cause.within(format_args!("cannot read {}", path.display())))?)
}
