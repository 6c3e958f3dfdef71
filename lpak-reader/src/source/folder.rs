//! A folder on disk. It is live, and its files are read, never mapped: another program may rewrite them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lpak_archive::Case;
use lpak_format::name;

use super::node::{Location, Node};
use super::spellings::Spellings;
use crate::error::error;
use crate::{Bytes, Error, ErrorKind, File, Result};

#[derive(Default)]
pub(crate) struct Folder {
    shown_as: PathBuf,
    /// Absolute, so that a change of working directory does not move it.
    pub(crate) root: PathBuf,
    confine_links: bool,
    /// Top-level names that are sources of their own, in a gamedir.
    hidden: HashSet<OsString>,
    pub(crate) spellings: Spellings,
}

impl Folder {
    pub(crate) fn new(path: &Path, confine_links: bool, hidden: HashSet<OsString>) -> io::Result<Folder> {
        let root = std::path::absolute(path)?;
        Ok(Folder { shown_as: path.to_owned(), root, confine_links, hidden, spellings: Spellings::default() })
    }

    /// The same folder, reached by another path.
    pub(crate) fn at(&self, root: PathBuf) -> Folder {
        let (shown_as, hidden) = (self.shown_as.clone(), self.hidden.clone());
        Folder { shown_as, root, confine_links: self.confine_links, hidden, spellings: Spellings::default() }
    }

    pub(crate) fn shown_as(&self) -> &Path {
        &self.shown_as
    }

    pub(crate) fn find(&self, name: &[u8], case: Case) -> Result<Option<Node>> {
        let Some(text) = legal(name) else { return Ok(None) };
        let exact = self.node(self.root.join(text))?;
        if exact.is_some() || !case.is_ignored() {
            return Ok(exact);
        }
        for path in self.paths_of(name, case)? {
            if let Some(node) = self.node(path)? {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    pub(crate) fn spelling(&self, name: &[u8]) -> Option<String> {
        let path = self.paths_of(name, Case::Ascii).ok()?.into_iter().find(|path| path.exists())?;
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace('\\', "/"))
    }

    /// Where `name` may be. That is each of its spellings, in byte order.
    pub(crate) fn paths_of(&self, name: &[u8], case: Case) -> Result<Vec<PathBuf>> {
        let Some(name) = legal(name) else { return Ok(Vec::new()) };
        if !case.is_ignored() {
            return Ok(vec![self.root.join(name)]);
        }
        let mut paths = vec![self.root.clone()];
        for part in name.split_terminator('/') {
            for folder in std::mem::take(&mut paths) {
                paths.extend(self.spellings.of(&folder, part.as_ref(), case)?);
            }
        }
        Ok(paths)
    }

    pub(crate) fn list(&self, path: &Path, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        let inside = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        let folder = &inside.trim_end_matches('/').replace(std::path::MAIN_SEPARATOR, "/");
        drop(lpak_files::settle(path));
        let children = match fs::read_dir(path) {
            Err(cause) if is_absence(&cause) => return Ok(()),
            children => children.map_err(|cause| Error::io("list", path, cause))?,
        };
        for child in children {
            let child = child.map_err(|cause| Error::io("list", path, cause))?;
            let (own, path) = (child.file_name(), child.path());
            let is_loop = child.file_type().is_ok_and(|kind| kind.is_symlink()) && self.is_loop(&path);
            if is_loop || lpak_files::is_temporary(&own) {
                continue;
            }
            let own = own.to_str().filter(|own| name::check(name::join(folder, own).as_bytes()).is_ok());
            if let (Some(own), Some(node)) = (own, self.node(path)?) {
                each(own, node);
            }
        }
        Ok(())
    }

    fn is_hidden(&self, path: &Path) -> bool {
        let top = || path.strip_prefix(&self.root).ok()?.iter().next();
        !self.hidden.is_empty() && top().is_some_and(|top| self.hidden.contains(top))
    }

    fn node(&self, path: PathBuf) -> Result<Option<Node>> {
        match lpak_files::settled(&path, Path::metadata) {
            _ if self.is_hidden(&path) => Ok(None),
            Ok(_) if self.confine_links && self.leads_out(&path) => Ok(None),
            Ok(found) => Ok(Node::on_disk(path, &found)),
            Err(cause) if is_absence(&cause) || path.is_symlink() => Ok(None),
            Err(cause) => Err(Error::io("read", &path, cause)),
        }
    }

    /// Only a path with a link in it is resolved, which some of Windows' filesystems cannot do.
    fn leads_out(&self, path: &Path) -> bool {
        let stays_inside = |root: PathBuf| fs::canonicalize(path).is_ok_and(|real| real.starts_with(root));
        let has_link = path.ancestors().take_while(|step| *step != self.root).any(Path::is_symlink);
        has_link && !fs::canonicalize(&self.root).is_ok_and(stays_inside)
    }

    /// Whether `link` leads to a folder that holds it, so that a walk would never end.
    fn is_loop(&self, link: &Path) -> bool {
        let above = link.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let Ok(target) = fs::canonicalize(link) else { return false };
        above.filter_map(|folder| fs::canonicalize(folder).ok()).any(|folder| folder.starts_with(&target))
    }
}

pub(super) fn read(file: &Node, max_size: u64) -> Result<Bytes> {
    let expected = usize::try_from(file.size).unwrap_or(usize::MAX);
    let bytes = Bytes::collect(open(file)?.take(max_size.saturating_add(1)), expected)?;
    if bytes.len() as u64 > max_size {
        return Err(error(ErrorKind::TooLarge, format_args!("it has grown past the cap of {max_size} bytes")));
    }
    Ok(bytes)
}

pub(super) fn open(file: &Node) -> Result<File> {
    let Location::Disk(path) = &file.location else { return Err(error(ErrorKind::IsADirectory, "it is a folder")) };
    File::on_disk(path).map_err(|cause| Error::from(cause).in_file(path))
}

pub(crate) fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename)
}

/// Any other name is not looked for: on Windows, `\` or `C:` would lead out of the folder, and `con` to a device.
pub(super) fn legal(name: &[u8]) -> Option<&str> {
    if name.is_empty() { Some("") } else { name::check(name).ok().filter(|name| lpak_files::can_hold(name)) }
}
