//! A folder on disk. It is live, and its files are read, never mapped: another program may rewrite them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lpak_format::{Key, name};

use super::{Node, Place, Source};
use crate::error::error;
use crate::{Bytes, Error, ErrorKind, File, Result, host};

#[derive(Default)]
pub(crate) struct Folder {
    shown_as: PathBuf,
    /// Absolute, so that a change of working directory does not move it.
    pub(crate) root: PathBuf,
    confine_links: bool,
    /// Top-level names that are sources of their own, in a gamedir.
    hidden: HashSet<OsString>,
}

impl Folder {
    pub(crate) fn new(path: &Path, confine_links: bool, hidden: HashSet<OsString>) -> io::Result<Folder> {
        Ok(Folder { shown_as: path.to_owned(), root: std::path::absolute(path)?, confine_links, hidden })
    }

    fn is_hidden(&self, path: &Path) -> bool {
        let top = || path.strip_prefix(&self.root).ok()?.iter().next();
        !self.hidden.is_empty() && top().is_some_and(|top| self.hidden.contains(top))
    }

    fn node(&self, path: PathBuf) -> Result<Option<Node>> {
        let stays_inside = |root: PathBuf| fs::canonicalize(&path).is_ok_and(|real| real.starts_with(root));
        match fs::metadata(&path) {
            _ if self.is_hidden(&path) => Ok(None),
            Ok(_) if self.confine_links && !fs::canonicalize(&self.root).is_ok_and(stays_inside) => Ok(None),
            Ok(found) => Ok(Node::on_disk(path, &found)),
            Err(cause) if is_absence(&cause) || path.is_symlink() => Ok(None),
            Err(cause) => Err(Error::io("read", &path, cause)),
        }
    }

    /// The paths that equal `name` if ASCII case is ignored, in byte order.
    pub(crate) fn spellings(&self, name: &str) -> Vec<PathBuf> {
        let mut paths = vec![self.root.clone()];
        for part in name.split_terminator('/') {
            let children = paths.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
            paths = children
                .filter(|child| child.file_name().eq_ignore_ascii_case(part))
                .map(|child| child.path())
                .collect();
        }
        paths.sort();
        paths
    }

    /// Whether `link` leads to a folder that holds it, so that a walk would never end.
    fn is_loop(&self, link: &Path) -> bool {
        let above = link.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let Ok(target) = fs::canonicalize(link) else { return false };
        above.filter_map(|folder| fs::canonicalize(folder).ok()).any(|folder| folder.starts_with(&target))
    }
}

fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename)
}

/// A name that could not be packed is not looked for: on Windows, `\` or `C:` would lead out of the folder.
fn legal(key: Key<'_>) -> Option<&str> {
    if key.name.is_empty() { Some("") } else { name::check(key.name).ok() }
}

impl Source for Folder {
    fn path(&self) -> &Path {
        &self.shown_as
    }

    fn find(&self, key: Key<'_>, any_case: bool) -> Result<Option<Node>> {
        let Some(name) = legal(key) else { return Ok(None) };
        let _bypass = host::bypass();
        match self.node(self.root.join(name))? {
            None if any_case => {
                self.spellings(name).into_iter().find_map(|path| self.node(path).transpose()).transpose()
            }
            exact => Ok(exact),
        }
    }

    fn spelling(&self, key: Key<'_>) -> Option<String> {
        let _bypass = host::bypass();
        let path = self.spellings(legal(key)?).into_iter().next()?;
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace('\\', "/"))
    }

    fn list(&self, folder: Key<'_>, any_case: bool, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        let Some(name) = legal(folder) else { return Ok(()) };
        let _bypass = host::bypass();
        let paths = if any_case { self.spellings(name) } else { vec![self.root.join(name)] };
        paths.iter().try_for_each(|path| self.list_on_disk(path, each))
    }

    fn list_on_disk(&self, path: &Path, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        let _bypass = host::bypass();
        let inside = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        let folder = &inside.trim_end_matches('/').replace(std::path::MAIN_SEPARATOR, "/");
        let children = match fs::read_dir(path) {
            Err(cause) if is_absence(&cause) => return Ok(()),
            children => children.map_err(|cause| Error::io("list", path, cause))?,
        };
        for child in children {
            let child = child.map_err(|cause| Error::io("list", path, cause))?;
            let (own, path) = (child.file_name(), child.path());
            let is_loop = child.file_type().is_ok_and(|kind| kind.is_symlink()) && self.is_loop(&path);
            let own = own.to_str().filter(|own| !is_loop && name::check(name::join(folder, own).as_bytes()).is_ok());
            if let (Some(own), Some(node)) = (own, self.node(path)?) {
                each(own, node);
            }
        }
        Ok(())
    }

    fn read(&self, file: &Node, max_size: u64) -> Result<Bytes> {
        let expected = usize::try_from(file.size).unwrap_or(usize::MAX);
        let bytes = Bytes::collect(self.open(file)?.take(max_size.saturating_add(1)), expected)?;
        if bytes.len() as u64 > max_size {
            return Err(error(ErrorKind::TooLarge, format_args!("it has grown past the cap of {max_size} bytes")));
        }
        Ok(bytes)
    }

    fn open(&self, file: &Node) -> Result<File> {
        let Place::Disk(path) = &file.place else { return Err(error(ErrorKind::IsADirectory, "it is a folder")) };
        let _bypass = host::bypass();
        File::on_disk(path).map_err(|cause| Error::from(cause).within(path.display()))
    }
}
