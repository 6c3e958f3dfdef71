//! An archive outside any tree, for a front end that has rules of its own for which source decides a name.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use lpak_format::{Key, Name};

use crate::byte_source::ByteSource;
use crate::case::Case;
use crate::source::{Archive, Node};
use crate::{Bytes, File, Options, Result};

/// Names given to it are exact, and the root is the empty one.
pub struct LoneArchive(Arc<Archive>);

impl LoneArchive {
    /// Maps a file.
    pub fn map(path: &Path, options: &Options) -> Result<LoneArchive> {
        Ok(LoneArchive(Arc::new(Archive::open(path, options, None)?)))
    }

    /// `label` names it in messages.
    pub fn over(label: &Path, bytes: ByteSource, options: &Options) -> Result<LoneArchive> {
        Ok(LoneArchive(Arc::new(Archive::over(label, bytes, options, None)?)))
    }

    /// Memory that `owner` keeps alive, for [`over`](LoneArchive::over).
    pub fn memory(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> ByteSource {
        ByteSource::Memory(Bytes::from_owner(owner))
    }

    /// What can be said of it as a whole.
    pub fn archive(&self) -> &Archive {
        &self.0
    }

    /// The file, folder or deletion mark with this name. One that is not UTF-8 is decoded as the archive's own were.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Result<Option<Node>> {
        if name.is_empty() {
            return Ok(Some(Node::IMPLIED_FOLDER));
        }
        match self.0.find(Key::new(name), Case::Exact)? {
            None if self.0.guess().is_some() => self.0.find(Key::new(&as_indexed(name)), Case::Exact),
            found => Ok(found),
        }
    }

    /// Calls `each` with the last part of the name of everything in `folder`.
    pub fn list(&self, folder: &[u8], each: impl FnMut(&[u8], Node)) -> Result<()> {
        self.0.list_bytes(Key::new(&as_indexed(folder)), each)
    }

    /// A file's own time, or else that of the file that was mapped.
    pub fn modified(&self, file: &Node) -> Option<SystemTime> {
        self.0.modified_of(file)
    }

    /// The names that are symlinks in a zip, sorted. [`find`](LoneArchive::find) gives what they lead to.
    pub fn links(&self) -> &[Name] {
        &self.0.links
    }

    /// Opens a file that [`find`](LoneArchive::find) gave.
    pub fn open(&self, file: &Node) -> Result<File> {
        self.0.open_file(file)
    }

    /// Whether a delta patch is linked to it.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Gives a delta patch the packs that it refers to. Does nothing unless they are all `beneath`, and linked already.
    pub fn link(&self, beneath: &[&LoneArchive]) -> Result<()> {
        let by_id = beneath.iter().filter_map(|pack| Some((pack.0.id()?, pack.0.clone())));
        self.0.link(&HashMap::from_iter(by_id))
    }
}

fn as_indexed(name: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    match str::from_utf8(name) {
        Ok(_) => name.into(),
        Err(_) => yore::code_pages::CP437.decode(name).into_owned().into_bytes().into(),
    }
}
