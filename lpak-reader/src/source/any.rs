//! A source of any kind.

use std::path::Path;
use std::sync::Arc;

use lpak_archive::{Archive, Case};
use lpak_format::Key;

use super::folder::{self, Folder};
use super::home_folder::HomeFolder;
use super::node::{Location, Node};
use crate::{Bytes, File, Result};

#[derive(Clone)]
pub(crate) enum Source {
    Archive(Archive),
    /// Live: its names can change while it is mounted. So can home's.
    Folder(Arc<Folder>),
    Home(Arc<HomeFolder>),
}

impl Source {
    /// The path as it was given, for messages.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Source::Archive(archive) => archive.path(),
            Source::Folder(folder) => folder.shown_as(),
            Source::Home(home) => home.folder.shown_as(),
        }
    }

    /// The absolute path of a folder.
    #[cfg(feature = "watch")]
    pub(crate) fn root(&self) -> Option<&Path> {
        match self {
            Source::Archive(_) => None,
            Source::Folder(folder) => Some(&folder.root),
            Source::Home(home) => Some(&home.folder.root),
        }
    }

    #[inline]
    pub(crate) fn archive(&self) -> Option<&Archive> {
        match self {
            Source::Archive(archive) => Some(archive),
            Source::Folder(_) | Source::Home(_) => None,
        }
    }

    /// If case is ignored, the exact name wins, then the bytewise first, and anything wins over a deletion mark.
    #[inline]
    pub(crate) fn find(&self, key: Key<'_>, case: Case) -> Result<Option<Node>> {
        match self {
            Source::Archive(archive) => Ok(archive.find(key, case)?.map(Node::packed)),
            Source::Folder(folder) => folder.find(key.name, case),
            Source::Home(home) => home.find(key.name, case),
        }
    }

    /// One of the names that equal this one if ASCII case is ignored.
    pub(crate) fn spelling(&self, key: Key<'_>) -> Option<String> {
        match self {
            Source::Archive(archive) => archive.spelling(key),
            Source::Folder(folder) => folder.spelling(key.name),
            Source::Home(home) => home.folder.spelling(key.name),
        }
    }

    /// Reports each child of `folder` by its own name. If case is ignored, those of every spelling of `folder`.
    pub(crate) fn list(&self, folder: Key<'_>, case: Case, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        let paths = match self {
            Source::Archive(archive) => return archive.list(folder, case, |name, item| each(name, Node::packed(item))),
            Source::Folder(source) => source.paths_of(folder.name, case)?,
            Source::Home(home) => home.folder.paths_of(folder.name, case)?,
        };
        paths.iter().try_for_each(|path| self.list_on_disk(path, each))
    }

    /// As [`list`](Source::list), for a folder that this source found on disk.
    pub(crate) fn list_on_disk(&self, path: &Path, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        match self {
            Source::Archive(_) => Ok(()),
            Source::Folder(folder) => folder.list(path, each),
            Source::Home(home) => home.list(path, each),
        }
    }

    /// Reads a file that this source found. One that has grown past `max_size` is refused.
    #[inline]
    pub(crate) fn read(&self, file: &Node, max_size: u64) -> Result<Bytes> {
        match (self, &file.location) {
            (Source::Archive(archive), Location::Packed(id)) => archive.read(*id),
            _ => folder::read(file, max_size),
        }
    }

    pub(crate) fn open(&self, file: &Node) -> Result<File> {
        match (self, &file.location) {
            (Source::Archive(archive), Location::Packed(id)) => archive.file(*id).map(File::packed),
            _ => folder::open(file),
        }
    }
}
