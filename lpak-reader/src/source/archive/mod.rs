//! Any kind of archive, read through its index.

mod layout;
mod lender;
mod verify;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use lpak_format::{Entry, FormatError, Found, Header, Index, Key, Kind, PackId, STORED, v1};

use self::layout::{HeldIndex, Layout};
use self::lender::Lender;
use super::{Node, Place, Source, Stamp};
use crate::error::error;
use crate::{Bytes, Error, ErrorKind, File, Options, Result};

pub struct Archive {
    path: PathBuf,
    bytes: Bytes,
    lender: Lender,
    layout: Layout,
    index: HeldIndex,
    pub(crate) stamp: Option<Stamp>,
    pub warnings: Vec<String>,
    /// One bit for each entry whose checksum has been checked, if they are to be.
    checked: Option<Box<[AtomicU64]>>,
}

impl Archive {
    /// Errors do not name the path: the caller knows what it was doing with it.
    pub fn open(path: &Path, options: &Options) -> Result<Archive> {
        let file = std::fs::File::open(path)?;
        let found = file.metadata()?;
        let archive = Archive::from_bytes(path, Bytes::map(&file, found.len())?, options)?;
        Ok(Archive { stamp: Some(Stamp::of(&found)), ..archive })
    }

    pub(crate) fn from_bytes(path: &Path, mut bytes: Bytes, options: &Options) -> Result<Archive> {
        let mut warnings = Vec::new();
        let (layout, index) = layout::read(&mut bytes, &mut warnings)?;
        let warnings = warnings.into_iter().map(|warning| format!("{}: {warning}", path.display())).collect();
        let lender = Lender::default();
        let mut archive =
            Archive { path: path.to_owned(), bytes, lender, layout, index, stamp: None, warnings, checked: None };
        if let Some(header) = archive.header().filter(|_| options.check_indexes) {
            lpak_format::check_index(header, &archive.bytes)?;
        }
        if options.check_files {
            let words = archive.index().entries.len().div_ceil(64);
            archive.checked = Some(std::iter::repeat_with(AtomicU64::default).take(words).collect());
        }
        Ok(archive)
    }

    #[inline]
    pub fn index(&self) -> &Index<'_> {
        self.index.borrow_dependent()
    }

    pub fn header(&self) -> Option<&Header> {
        match &self.layout {
            Layout::Version2(header) => Some(header),
            _ => None,
        }
    }

    pub fn id(&self) -> Option<PackId> {
        self.header().map(|header| header.id)
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.stamp?.modified
    }

    pub fn format(&self) -> &'static str {
        match self.layout {
            Layout::Version2(_) => "lpak2",
            Layout::Version1 => "lpak1",
            Layout::Pak => "pak",
            #[cfg(feature = "zip")]
            Layout::Zip { .. } => "zip",
        }
    }

    /// What a package's file name may end in, for a zip.
    pub(crate) fn package_checksum(&self) -> Option<u32> {
        match self.layout {
            #[cfg(feature = "zip")]
            Layout::Zip { checksum, .. } => Some(checksum),
            _ => None,
        }
    }

    #[cold]
    fn blame(&self, cause: impl Into<Error>) -> Error {
        cause.into().within(self.path.display())
    }

    #[inline]
    fn entry(&self, file: &Node) -> Result<(u32, &Entry)> {
        let Place::Entry(position) = file.place else { return Err(error(ErrorKind::IsADirectory, "it is a folder")) };
        Ok((position, self.index().entry(position)?))
    }

    /// The bytes of an entry as they lie in the archive.
    #[inline]
    fn blob(&self, entry: &Entry) -> Result<&[u8]> {
        match self.layout {
            #[cfg(feature = "zip")]
            Layout::Zip { .. } => super::zip::blob(&self.bytes, entry),
            _ if entry.codec != STORED => Err(FormatError::Newer("codec", entry.codec.into()).into()),
            _ => Ok(entry.blob(&self.bytes)?),
        }
    }

    fn check_stored(&self, entry: &Entry, blob: &[u8]) -> Result<()> {
        let holds = match self.layout {
            Layout::Version1 => entry.crc == v1::fnv(v1::FNV_START, blob),
            Layout::Pak => true,
            _ => entry.crc == crc32fast::hash(blob),
        };
        if holds { Ok(()) } else { Err(FormatError::Damaged("its checksum is wrong").into()) }
    }

    /// The file's bytes if they are stored as they are, or `None` if they must be inflated.
    #[inline]
    pub fn stored(&self, file: &Node) -> Result<Option<&[u8]>> {
        let stored = || {
            let (position, entry) = self.entry(file)?;
            let blob = self.blob(entry)?;
            if entry.codec != STORED {
                return Ok(None);
            }
            let bit = 1 << (position % 64);
            if let Some(word) = self.checked.as_ref().and_then(|words| words.get(position as usize / 64))
                && word.load(Relaxed) & bit == 0
            {
                self.check_stored(entry, blob)?;
                word.fetch_or(bit, Relaxed);
            }
            Ok(Some(blob))
        };
        stored().map_err(|cause: Error| self.blame(cause))
    }

    /// A file's bytes, if they need no checking, inflating or locating first.
    #[inline]
    pub(crate) fn ready_blob(&self, entry: &Entry) -> Option<&[u8]> {
        let is_ready = matches!(self.layout, Layout::Version2(_)) && entry.codec == STORED && self.checked.is_none();
        if is_ready { entry.blob(&self.bytes).ok() } else { None }
    }

    #[inline]
    pub(crate) fn lend(&self, blob: &[u8]) -> Bytes {
        self.lender.lend(&self.bytes, blob)
    }

    pub(crate) fn prefetch(&self, file: &Node) {
        if let Ok(blob) = self.entry(file).and_then(|(_, entry)| self.blob(entry)) {
            self.bytes.part(blob).prefetch();
        }
    }

    #[inline]
    fn node(index: &Index<'_>, found: Found) -> Result<Node, FormatError> {
        if found.is_parent {
            return Ok(Node::IMPLIED_FOLDER);
        }
        let entry = index.entry(found.position)?;
        let (kind, size, place) = (entry.kind()?, entry.size.get(), Place::Entry(found.position));
        Ok(Node { kind, size, executable: entry.is_executable(), place })
    }

    #[inline]
    fn find_in_index(&self, key: Key<'_>, any_case: bool) -> Result<Option<Node>, FormatError> {
        let index = self.index();
        let mut found = index.find(key)?;
        // A patch that renames `Hero` to `hero` has a mark for one and a file for the other.
        let is_mark = |found: Found| Archive::node(index, found).is_ok_and(|node| node.kind == Kind::Deleted);
        if any_case && found.is_none_or(is_mark) {
            index.each_spelling(key, |_, other| {
                found = found.into_iter().chain([other]).min_by_key(|found| (is_mark(*found), found.position));
            })?;
        }
        found.map(|found| Archive::node(index, found)).transpose()
    }

    fn list_in_index(
        &self,
        folder: Key<'_>,
        any_case: bool,
        each: &mut dyn FnMut(&str, Node),
    ) -> Result<(), FormatError> {
        let index = self.index();
        let mut spellings = Vec::new();
        if folder.name.is_empty() {
            spellings.push((folder.name, Found { position: 0, is_parent: true }));
        } else if any_case {
            index.each_spelling(folder, |name, found| spellings.push((name, found)))?;
        } else {
            spellings.extend(index.find(folder)?.map(|found| (folder.name, found)));
        }
        for (folder, found) in spellings.into_iter().filter(|(_, found)| found.is_parent) {
            index.each_child(folder, found.position, |name, found| {
                let name =
                    lpak_format::name::check(name).map_err(|_| FormatError::Damaged("an entry has an illegal name"))?;
                each(name.rsplit('/').next().unwrap_or(name), Archive::node(index, found)?);
                Ok::<(), FormatError>(())
            })?;
        }
        Ok(())
    }
}

impl Source for Archive {
    fn path(&self) -> &Path {
        &self.path
    }

    #[inline]
    fn find(&self, key: Key<'_>, any_case: bool) -> Result<Option<Node>> {
        self.find_in_index(key, any_case).map_err(|cause| self.blame(cause))
    }

    fn spelling(&self, key: Key<'_>) -> Option<String> {
        let mut spelling = None;
        self.index().each_spelling(key, |name, _| spelling = Some(name)).ok()?;
        Some(String::from_utf8_lossy(spelling?).into_owned())
    }

    fn list(&self, folder: Key<'_>, any_case: bool, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        self.list_in_index(folder, any_case, each).map_err(|cause| self.blame(cause))
    }

    #[inline]
    fn read(&self, file: &Node, _: u64) -> Result<Bytes> {
        let stored = self.stored(file)?;
        #[cfg(feature = "zip")]
        if stored.is_none() {
            let (_, entry) = self.entry(file)?;
            return super::inflate::whole(self.blob(entry)?, entry)
                .map(Bytes::aligned)
                .map_err(|cause| self.blame(cause));
        }
        Ok(self.lend(stored.unwrap_or_default()))
    }

    fn open(&self, file: &Node) -> Result<File> {
        let stored = self.stored(file)?;
        #[cfg(feature = "zip")]
        if stored.is_none() {
            let (_, entry) = self.entry(file)?;
            let label = format!("{}: {}", self.path.display(), String::from_utf8_lossy(self.index().name(entry)?));
            let inflater = super::inflate::Inflater::new(self.bytes.part(self.blob(entry)?), entry, Some(label));
            return Ok(File::new(file.size, inflater));
        }
        Ok(File::over(self.bytes.part(stored.unwrap_or_default())))
    }

    fn as_archive(&self) -> Option<&Archive> {
        Some(self)
    }
}
