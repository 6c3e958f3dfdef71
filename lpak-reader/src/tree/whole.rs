//! The tree as a whole: its layers, and the rules for names and sizes.

use std::borrow::Cow;
use std::sync::Arc;

use lpak_archive::{Archive, ArchiveFile, Case, FileId};
use lpak_format::{Kind, name};

use super::history::History;
use super::layer::Layer;
use super::listing::{self, Child};
use super::lookup::{Hit, Layers};
use super::near_miss;
use super::shortcut::{self, Shortcut};
use crate::error::error;
use crate::trace::{self, Operation, Outcome};
use crate::{Bytes, Error, ErrorKind, File, Options, Result};

/// A stack of layers, read as one. Names given to it are resolved: they have no empty, `.` or `..` part.
pub struct Tree {
    layers: Layers,
    takes_backslashes: bool,
    max_file_size: u64,
    is_traced: bool,
    has_mods: bool,
}

impl Tree {
    /// `layers` is top first.
    pub(crate) fn new(layers: Vec<Arc<Layer>>, options: &Options, is_traced: bool) -> Tree {
        Tree {
            has_mods: layers.iter().any(|layer| layer.is_mod()),
            layers: Layers::new(layers, options.case()),
            takes_backslashes: options.windows_names,
            max_file_size: options.max_file_size.unwrap_or(u64::MAX),
            is_traced,
        }
    }

    /// Top first.
    pub fn layers(&self) -> &[Arc<Layer>] {
        &self.layers.all
    }

    /// Whether lookups are written to `$LPAK_TRACE`.
    #[inline]
    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    /// Whether a lookup may use the filesystem: a layer is a folder or a mod, or there is a trace to write.
    #[inline]
    pub fn touches_disk(&self) -> bool {
        !self.layers.live.is_empty() || self.has_mods || self.is_traced
    }

    /// How letter case counts in its lookups.
    #[inline]
    pub fn case(&self) -> Case {
        self.layers.case
    }

    /// Whether `\` in a name that is looked up stands for `/`.
    #[inline]
    pub fn takes_backslashes(&self) -> bool {
        self.takes_backslashes
    }

    // Finding

    /// The file, folder or deletion mark that the top source with this resolved name has.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        self.layers.find(name)
    }

    /// For a name that was not found: the file or deletion mark that stands where it would need a folder.
    pub fn obstacle(&self, name: &[u8]) -> Result<Option<Hit<'_>>> {
        self.layers.obstacle(name)
    }

    /// Every source that has the name or hides it, top first. A hidden name counts as deleted.
    pub fn providers(&self, name: &[u8]) -> Result<Vec<Hit<'_>>> {
        self.layers.providers(name)
    }

    /// Says why a name is missing, and what was probably meant.
    pub(crate) fn explain_missing(&self, name: &[u8]) -> Error {
        near_miss::explain_missing(&self.layers, name)
    }

    /// For a name as it was typed.
    #[inline(always)]
    pub(crate) fn shortcut(&self, name: &[u8]) -> Shortcut<'_> {
        if self.is_traced || name.is_empty() || !name::is_resolved(name) || self.has_backslash_for_slash(name) {
            return Shortcut::Unsure;
        }
        shortcut::find(&self.layers, name)
    }

    /// The file of this name, if the shortcut finds one, and it is not too large to read.
    #[inline(always)]
    pub(crate) fn readable_by_shortcut(&self, name: &str) -> Option<(&Archive, FileId)> {
        match self.shortcut(name.as_bytes()) {
            Shortcut::File(archive, id, size) if size <= self.max_file_size => Some((archive, id)),
            _ => None,
        }
    }

    #[inline]
    fn has_backslash_for_slash(&self, name: &[u8]) -> bool {
        self.takes_backslashes() && name.contains(&b'\\')
    }

    /// A name as it was typed, in the form that the other methods take.
    #[inline]
    pub fn resolve<'a>(&self, typed: &'a str) -> Result<Cow<'a, [u8]>> {
        self.try_resolve(typed).map_err(|cause| {
            error(ErrorKind::InvalidName, format_args!("{cause} (names are relative, and stay inside the tree)"))
        })
    }

    #[inline]
    pub(crate) fn try_resolve<'a>(&self, typed: &'a str) -> Result<Cow<'a, [u8]>, name::NameError> {
        if self.has_backslash_for_slash(typed.as_bytes()) {
            return name::resolve(typed.replace('\\', "/").as_bytes()).map(|name| name.into_owned().into());
        }
        name::resolve(typed.as_bytes())
    }

    /// The file or folder of this resolved name. The lookup is traced.
    #[inline(never)]
    pub(crate) fn visible(&self, name: &[u8], operation: Operation) -> Result<Option<Hit<'_>>> {
        let hit = self.find(name)?.filter(|hit| hit.node.kind != Kind::Deleted);
        if self.is_traced {
            trace::record(hit.as_ref().map_or(Outcome::Missing, |hit| Outcome::Hit(hit.layer.path())), operation, name);
        }
        Ok(hit)
    }

    #[inline]
    pub(crate) fn require(&self, name: &str, operation: Operation) -> Result<Hit<'_>> {
        let name = self.resolve(name)?;
        self.visible(&name, operation)?.ok_or_else(|| self.explain_missing(&name))
    }

    /// The resolved name, if it is a folder's.
    pub(crate) fn require_folder(&self, name: &str) -> Result<String> {
        if self.require(name, Operation::List)?.node.kind != Kind::Folder {
            return Err(error(ErrorKind::NotADirectory, "it is a file"));
        }
        Ok(String::from_utf8_lossy(&self.resolve(name)?).into_owned())
    }

    // Listing

    /// The children of a folder that [`find`](Tree::find) found, in byte order, deletion marks included.
    pub fn list(&self, folder: &[u8]) -> Result<Vec<Child<'_>>> {
        listing::list(&self.layers, folder)
    }

    /// Calls `each` with every file, deletion mark and empty folder in `folder`, at any depth. Files come in byte order.
    pub fn walk<'a, E: From<Error>>(
        &'a self,
        folder: &str,
        each: &mut dyn FnMut(Child<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        listing::walk(&self.layers, folder, each)
    }

    /// The full names of the files in `folder`, at any depth, that pass `test`.
    pub(crate) fn files(&self, folder: &str, test: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.walk::<Error>(folder, &mut |Child { name, hit, .. }| {
            if hit.node.kind == Kind::File && test(&name) {
                names.push(name);
            }
            Ok(())
        })?;
        Ok(names)
    }

    /// Of every source that has `folder`.
    pub(crate) fn folder_history(&self, folder: &[u8]) -> Result<History> {
        listing::folder_history(&self.layers, folder)
    }

    // Reading

    /// The most bytes that one file may have.
    #[inline]
    pub(crate) fn max_file_size(&self) -> u64 {
        self.max_file_size
    }

    #[inline]
    pub(crate) fn check_size(&self, size: u64) -> Result<()> {
        match self.max_file_size() {
            cap if size <= cap => Ok(()),
            cap => Err(error(ErrorKind::TooLarge, format_args!("its {size} bytes are past the cap of {cap}"))),
        }
    }

    #[inline]
    fn check_readable(&self, hit: &Hit<'_>) -> Result<()> {
        match hit.node.kind {
            Kind::File => self.check_size(hit.node.size),
            _ => Err(error(ErrorKind::IsADirectory, "it is a folder")),
        }
    }

    /// The contents of a file that this tree found.
    #[inline]
    pub fn read(&self, hit: &Hit<'_>) -> Result<Bytes> {
        self.check_readable(hit)?;
        hit.layer.source.read(&hit.node, self.max_file_size())
    }

    pub(crate) fn read_into(&self, hit: &Hit<'_>, buffer: &mut [u8]) -> Result<usize> {
        self.check_readable(hit)?;
        if let Some((archive, id)) = hit.packed() {
            return archive.read_into(id, buffer);
        }
        let room = buffer.len();
        let no_room = || error(ErrorKind::TooLarge, format_args!("it does not fit in a buffer of {room} bytes"));
        let file = self.open(hit)?;
        let size = usize::try_from(file.len()).map_err(|_| no_room())?;
        Ok(file.read_at(buffer.get_mut(..size).ok_or_else(no_room)?, 0)?)
    }

    /// Opens a file that this tree found.
    pub fn open(&self, hit: &Hit<'_>) -> Result<File> {
        self.check_readable(hit)?;
        hit.layer.source.open(&hit.node)
    }

    /// As [`open`](Tree::open), for a file in an archive. `None` for one on disk.
    #[inline]
    pub fn open_packed(&self, hit: &Hit<'_>) -> Result<Option<ArchiveFile>> {
        self.check_readable(hit)?;
        hit.packed().map(|(archive, id)| archive.file(id)).transpose()
    }
}
