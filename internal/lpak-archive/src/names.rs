//! Finding and listing names in an archive's index, and checking the index before it is used.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_format::blocks::BLOCK;
use lpak_format::{Entry, FormatError, Found, Header, Index, Key, Kind, OwnedIndex, Probed, check_index_crc};
use once_cell::race::OnceBox;

use crate::blocks::Blocks;
use crate::case::Case;
use crate::{Bytes, Result};

/// A larger index is checked a block at a time as it is used, so that mounting costs the same for any pack.
const CHECKED_AT_ONCE: u64 = 2 * BLOCK;

/// Names one file, empty folder or deletion mark of one archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub(crate) u32);

/// What an archive has under a name.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// A file, a folder or a deletion mark.
    pub kind: Kind,
    /// A file's size, after any decoding.
    pub size: u64,
    /// Whether it is a file with the executable bit.
    pub executable: bool,
    /// `None` for a folder that exists only because something is inside it.
    pub id: Option<FileId>,
}

impl Item {
    /// A folder that exists only because something is inside it, as the root does.
    pub const IMPLIED_FOLDER: Item = Item { kind: Kind::Folder, size: 0, executable: false, id: None };

    #[inline]
    fn of(index: &Index<'_>, found: Found) -> Result<Item, FormatError> {
        if found.is_parent {
            return Ok(Item::IMPLIED_FOLDER);
        }
        let entry = index.entry(found.position)?;
        let (kind, size, id) = (entry.kind()?, entry.size.get(), Some(FileId(found.position)));
        Ok(Item { kind, size, executable: entry.is_executable(), id })
    }
}

/// The answer of the usual lookup: an exact name that is a file, or is not there.
pub enum QuickFind {
    /// With its size.
    File(FileId, u64),
    /// Nothing has exactly this name.
    Absent,
    /// It takes a full lookup, which also gives any error.
    Unsure,
}

/// The part of an index that is about to be read.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    ForLookup(Key<'a>),
    Entry(FileId),
    All,
}

enum Owner {
    /// A pack's bytes up to its blobs.
    Pack(Header, Bytes),
    Built(OwnedIndex),
}

self_cell::self_cell! {
    /// Its sections are located once, not on every lookup.
    struct Held {
        owner: Owner,
        #[covariant]
        dependent: Index,
    }
}

pub(crate) struct Names {
    held: Held,
    /// Whether no part is left to check.
    is_checked: AtomicBool,
    blocks: Option<Arc<Blocks>>,
    /// The names that are not ASCII, by their folded form. It is built by the first lookup that needs it.
    wide_names: OnceBox<HashMap<Vec<u8>, Vec<Found>>>,
}

fn legal(name: &[u8]) -> Result<&str, FormatError> {
    lpak_format::name::check(name).map_err(|_| FormatError::Damaged("an entry has an illegal name"))
}

impl Names {
    fn new(owner: Owner) -> Result<Names> {
        let held = Held::try_new(owner, |owner| match owner {
            Owner::Pack(header, head) => header.index(head),
            Owner::Built(index) => Ok(index.view()),
        });
        Ok(Names { held: held?, is_checked: AtomicBool::new(true), blocks: None, wide_names: OnceBox::new() })
    }

    pub(crate) fn built(index: OwnedIndex) -> Result<Names> {
        Names::new(Owner::Built(index))
    }

    /// For a pack whose `head` has been checked already, or is not to be.
    pub(crate) fn as_they_are(header: Header, head: Bytes) -> Result<Names> {
        Names::new(Owner::Pack(header, head))
    }

    /// `blocks` are those of the memory that `head` is in.
    pub(crate) fn checked(header: Header, head: Bytes, blocks: Option<Arc<Blocks>>) -> Result<Names> {
        let blocks = blocks.filter(|_| head.len() as u64 > CHECKED_AT_ONCE);
        let names = Names { is_checked: AtomicBool::new(false), blocks, ..Names::as_they_are(header, head)? };
        if names.blocks.is_none() {
            names.with(Part::All, |_| Ok(()))?;
        }
        Ok(names)
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.held.borrow_dependent().entries.len()
    }

    /// The one way to the index. `read` may look at `part` of it.
    #[inline]
    pub(crate) fn with<'a, T>(&'a self, part: Part<'_>, read: impl FnOnce(&'a Index<'a>) -> Result<T>) -> Result<T> {
        let index = self.held.borrow_dependent();
        let Owner::Pack(header, head) = self.held.borrow_owner() else { return read(index) };
        head.guarded(0..head.len(), |head| {
            if !self.is_checked.load(Relaxed) {
                self.check(part, header, head)?;
            }
            read(index)
        })
    }

    #[inline(never)]
    fn check(&self, part: Part<'_>, header: &Header, head: &[u8]) -> Result<()> {
        // The last block holds files too, so its failing does not prove that the index is damaged.
        if !self.passes_by_blocks(part, head).unwrap_or(false) {
            check_index_crc(header, self.held.borrow_dependent())?;
            self.is_checked.store(true, Relaxed);
        }
        Ok(())
    }

    fn passes_by_blocks(&self, part: Part<'_>, head: &[u8]) -> Result<bool> {
        let (Some(blocks), index) = (&self.blocks, self.held.borrow_dependent()) else { return Ok(false) };
        let check = |bytes: &[u8]| -> Result<()> {
            let start = (bytes.as_ptr().addr() - head.as_ptr().addr()) as u64;
            let range = start..start + bytes.len() as u64;
            if !blocks.has_passed(&range) {
                blocks.check(&range)?;
                self.is_checked.fetch_or(blocks.has_passed(&(0..head.len() as u64)), Relaxed);
            }
            Ok(())
        };
        match part {
            Part::ForLookup(key) => index.check_lookup(key, check),
            Part::Entry(id) => index.check_entry(id.0, check).map(|()| true),
            Part::All => Ok(false),
        }
    }

    #[inline]
    pub(crate) fn entry(&self, id: FileId) -> Result<Entry> {
        self.with(Part::Entry(id), |index| Ok(*index.entry(id.0)?))
    }

    pub(crate) fn name_of(&self, id: FileId) -> Result<String> {
        self.with(Part::Entry(id), |index| Ok(String::from_utf8_lossy(index.name(index.entry(id.0)?)?).into_owned()))
    }

    #[inline(always)]
    pub(crate) fn find_quickly(&self, key: Key<'_>) -> QuickFind {
        let found = self.with(Part::ForLookup(key), |index| {
            Ok(match index.find_by_hash(key) {
                Probed::Absent => QuickFind::Absent,
                Probed::At(Found { position, is_parent: false }) => match index.entries.get(position as usize) {
                    Some(entry) if entry.kind == Kind::File as u8 => {
                        QuickFind::File(FileId(position), entry.size.get())
                    }
                    _ => QuickFind::Unsure,
                },
                _ => QuickFind::Unsure,
            })
        });
        found.unwrap_or(QuickFind::Unsure)
    }

    #[inline]
    pub(crate) fn find(&self, key: Key<'_>, case: Case) -> Result<Option<Item>> {
        let part = if case.goes_beyond_ascii(key.name) { Part::All } else { Part::ForLookup(key) };
        self.with(part, |index| {
            let mut found = index.find(key)?;
            // A patch that renames `Hero` to `hero` has a mark for one and a file for the other.
            let is_mark = |found: Found| Item::of(index, found).is_ok_and(|item| item.kind == Kind::Deleted);
            if case.is_ignored() && found.is_none_or(is_mark) {
                self.each_spelling(index, key, case, |_, other| {
                    found = found.into_iter().chain([other]).min_by_key(|found| (is_mark(*found), found.position));
                })?;
            }
            Ok(found.map(|found| Item::of(index, found)).transpose()?)
        })
    }

    pub(crate) fn spelling(&self, key: Key<'_>) -> Result<Option<String>> {
        self.with(Part::ForLookup(key), |index| {
            let mut spelling = None;
            index.each_spelling(key, |name, _| spelling = Some(name))?;
            Ok(spelling.map(|name| String::from_utf8_lossy(name).into_owned()))
        })
    }

    fn each_spelling<'a>(
        &self,
        index: &Index<'a>,
        key: Key<'_>,
        case: Case,
        mut each: impl FnMut(&'a [u8], Found),
    ) -> Result<(), FormatError> {
        if !case.goes_beyond_ascii(key.name) {
            return index.each_spelling(key, each);
        }
        let spellings = self.wide_names.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::new();
            for (name, found) in index.findable().filter(|(name, _)| !name.is_ascii()) {
                all.entry(case.fold(name).into_owned()).or_default().push(found);
            }
            Box::new(all)
        });
        for found in spellings.get(&*case.fold(key.name)).into_iter().flatten() {
            let name = index.name(index.entry(found.position)?)?;
            each(name.get(..key.name.len()).unwrap_or(name), *found);
        }
        Ok(())
    }

    pub(crate) fn list(&self, folder: Key<'_>, case: Case, mut each: impl FnMut(&str, Item)) -> Result<()> {
        self.with(Part::All, |index| {
            let mut spellings = Vec::new();
            if folder.name.is_empty() {
                spellings.push((folder.name, Found { position: 0, is_parent: true }));
            } else if case.is_ignored() {
                self.each_spelling(index, folder, case, |name, found| spellings.push((name, found)))?;
            } else {
                spellings.extend(index.find(folder)?.map(|found| (folder.name, found)));
            }
            for (folder, found) in spellings.into_iter().filter(|(_, found)| found.is_parent) {
                let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
                index.each_child(folder, found.position, |name, found| {
                    each(legal(name)?.get(start..).unwrap_or_default(), Item::of(index, found)?);
                    Ok::<(), FormatError>(())
                })?;
            }
            Ok(())
        })
    }

    pub(crate) fn each_name(&self, mut each: impl FnMut(&[u8], Item)) -> Result<()> {
        self.with(Part::All, |index| {
            for (name, found) in index.findable() {
                each(name, Item::of(index, found)?);
            }
            Ok(())
        })
    }
}
