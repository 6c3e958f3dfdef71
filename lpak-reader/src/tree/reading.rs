//! Finding a name as the caller typed it, and reading its file.

use std::borrow::Cow;

use lpak_format::{Kind, name};

use super::lookup::{Hit, Tree};
use super::near_miss::explain_missing;
use crate::error::error;
use crate::trace::{self, Operation, Outcome};
use crate::{Bytes, ErrorKind, File, Result};

impl Tree {
    #[inline]
    pub(super) fn has_backslash_for_slash(&self, name: &[u8]) -> bool {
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
        self.visible(&name, operation)?.ok_or_else(|| explain_missing(self, &name))
    }

    /// The resolved name, if it is a folder's.
    pub(crate) fn require_folder(&self, name: &str) -> Result<String> {
        if self.require(name, Operation::List)?.node.kind != Kind::Folder {
            return Err(error(ErrorKind::NotADirectory, "it is a file"));
        }
        Ok(String::from_utf8_lossy(&self.resolve(name)?).into_owned())
    }

    /// The most bytes that one file may have.
    #[inline]
    pub(crate) fn max_file_size(&self) -> u64 {
        self.options.max_file_size.unwrap_or(u64::MAX)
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
        let room = buffer.len();
        let no_room = || error(ErrorKind::TooLarge, format_args!("it does not fit in a buffer of {room} bytes"));
        if let Some(bytes) = self.stored(hit)? {
            buffer.get_mut(..bytes.len()).ok_or_else(no_room)?.copy_from_slice(&bytes);
            return Ok(bytes.len());
        }
        let file = self.open(hit)?;
        let size = usize::try_from(file.len()).map_err(|_| no_room())?;
        Ok(file.read_at(buffer.get_mut(..size).ok_or_else(no_room)?, 0)?)
    }

    /// Opens a file that this tree found.
    pub fn open(&self, hit: &Hit<'_>) -> Result<File> {
        self.check_readable(hit)?;
        hit.layer.source.open(&hit.node)
    }

    /// The file's bytes where they lie in an archive, or `None` if getting them takes a copy.
    #[inline]
    pub fn stored(&self, hit: &Hit<'_>) -> Result<Option<Bytes>> {
        self.check_readable(hit)?;
        hit.layer.archive().map_or(Ok(None), |archive| archive.stored(&hit.node))
    }
}
