//! An archive that lpak reads.

use std::ffi::c_int;
use std::path::Path;
use std::time::UNIX_EPOCH;

use lpak_format::{Kind, PackId, STORED};
use lpak_reader::Options;
use lpak_reader::unstable::archive::LoneArchive;
use lpak_reader::unstable::tree::{Location, Node};

use crate::abi::{DIRECTORY, REGULAR, SYMLINK, Stat, UNKNOWN};
use crate::error::{Code, Result, complain, fail};
use crate::input::Input;
use crate::names::{Listing, steps, strip_folder};
use crate::os;
use crate::stream::{PackedFile, Stream};

pub struct Archive {
    pub contents: LoneArchive,
    /// Whether its bytes are ours, and so outlive the mount if a patch needs them.
    pub is_on_disk: bool,
}

impl Archive {
    /// Only a pack is mapped. Games overwrite the zips that they have mounted, and a mapping would crash on that.
    pub fn new(input: &Input, label: &Path, is_pack: bool, options: &Options) -> lpak_reader::Result<Archive> {
        let contents = match input.path().filter(|_| is_pack) {
            Some(path) => LoneArchive::map(path, options)?,
            None => LoneArchive::over(label, input.byte_source(), options)?,
        };
        Ok(Archive { contents, is_on_disk: input.path().is_some() })
    }

    /// `None` unless it is a pack.
    pub fn id(&self) -> Option<PackId> {
        self.contents.archive().id()
    }

    /// Whether it is a patch for that pack.
    pub fn needs(&self, base: &Archive) -> bool {
        self.contents.archive().needed_ids().any(|id| base.id() == Some(id))
    }

    fn is_zip(&self) -> bool {
        self.contents.archive().format() == "zip"
    }

    pub fn has_links(&self) -> bool {
        !self.contents.links().is_empty()
    }

    fn is_link(&self, name: &[u8]) -> bool {
        self.contents.links().binary_search_by(|link| link.as_bytes().cmp(name)).is_ok()
    }

    fn find(&self, name: &[u8]) -> Result<Node> {
        self.contents.find(name)?.filter(|node| node.kind != Kind::Deleted).ok_or_else(|| Code::NotFound.record())
    }

    /// Whether it is a pack with a deletion mark for `name` or a folder above it, or a patch with a file there.
    pub fn hides(&self, name: &[u8]) -> bool {
        let Some(header) = self.contents.archive().header() else { return false };
        for step in steps(name) {
            match self.contents.find(step).ok().flatten().map(|node| node.kind) {
                Some(Kind::Deleted) => return true,
                Some(Kind::File) => return header.base().is_some(),
                Some(Kind::Folder) => {}
                None => return false,
            }
        }
        false
    }

    /// Whether it is a patch with a folder of this name, which replaces any file beneath.
    pub fn is_patch_with_folder(&self, name: &[u8]) -> bool {
        let is_patch = self.contents.archive().header().is_some_and(|header| header.base().is_some());
        is_patch && self.contents.find(name).is_ok_and(|node| node.is_some_and(|node| node.kind == Kind::Folder))
    }

    pub fn kind(&self, name: &[u8]) -> Result<c_int> {
        if self.is_link(name) {
            return Ok(SYMLINK);
        }
        Ok(if self.find(name)?.kind == Kind::File { REGULAR } else { DIRECTORY })
    }

    fn modified(&self, node: &Node) -> Option<i64> {
        match self.contents.archive().dos_time(node) {
            Some((date, time)) => Some(os::local_time(date, time)),
            None => Some(self.contents.modified(node)?.duration_since(UNIX_EPOCH).ok()?.as_secs() as i64),
        }
    }

    pub fn stat(&self, name: &[u8]) -> Result<Stat> {
        let (kind, node) = (self.kind(name)?, self.contents.find(name)?);
        let size = node.as_ref().filter(|_| kind == REGULAR).map_or(0, |node| node.size as i64);
        let unknown = if kind == DIRECTORY { 0 } else { UNKNOWN };
        let modified = node.and_then(|node| self.modified(&node)).unwrap_or(unknown);
        Ok(Stat { size, modified, created: modified, accessed: UNKNOWN, kind, is_read_only: 1 })
    }

    pub fn list(&self, folder: &[u8], with_links: bool) -> Result<Listing> {
        let in_folder = self.contents.links().iter().filter_map(|link| strip_folder(link.as_bytes(), folder));
        let links = Vec::from_iter(in_folder.filter(|name| !name.is_empty() && !name.contains(&b'/')));
        let mut listing = Listing::with_room();
        self.contents.list(folder, |name, node| {
            if node.kind != Kind::Deleted && links.binary_search(&name).is_err() {
                listing.push(name);
            }
        })?;
        if with_links {
            links.iter().for_each(|link| listing.push(link));
        }
        Ok(listing)
    }

    pub fn open(&self, name: &[u8]) -> Result<Box<dyn Stream>> {
        let node = self.find(name)?;
        let (Kind::File, Location::Entry(position)) = (node.kind, &node.location) else { return fail(Code::NotAFile) };
        let file = self.contents.open(&node).inspect_err(|cause| {
            if self.id().is_some() {
                complain(format_args!("cannot open {}: {cause}", String::from_utf8_lossy(name)));
            }
        })?;
        let is_encoded = self.contents.archive().index().entry(*position).is_ok_and(|entry| entry.codec != STORED);
        Ok(Box::new(PackedFile::new(file, is_encoded && self.is_zip())))
    }
}
