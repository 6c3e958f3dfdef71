use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use zerocopy::IntoBytes;

use crate::error::span;
use crate::hash_index::{Found, Slot, probe};
use crate::name::{ancestors, is_inside, shared_start};
use crate::{Entry, FormatError, Key, PackId};

/// A borrowed table, name heap and hash index. Nothing in them is trusted.
#[derive(Clone, Copy)]
pub struct Index<'a> {
    pub entries: &'a [Entry],
    pub(crate) names: &'a [u8],
    pub(crate) slots: &'a [Slot],
}

/// What the slots say about a name. Unlike a `Result`, it fits in registers.
pub enum Probed {
    Absent,
    At(Found),
    /// The slot's entry, or its name, is out of bounds.
    Damaged(Found),
    RunIsFull,
}

impl<'a> Index<'a> {
    #[inline]
    pub fn entry(&self, position: u32) -> Result<&'a Entry, FormatError> {
        self.entries.get(position as usize).ok_or(FormatError::Damaged("a hash slot points outside the table"))
    }

    #[inline]
    pub fn name(&self, entry: &Entry) -> Result<&'a [u8], FormatError> {
        span(self.names, entry.name_offset.get().into(), entry.name_size.get().into())
            .ok_or(FormatError::Damaged("a name lies outside the name heap"))
    }

    /// How `found` is spelled, if it can be a name of `length` bytes.
    #[inline]
    pub fn spelling(&self, found: Found, length: usize) -> Result<Option<&'a [u8]>, FormatError> {
        let name = self.name(self.entry(found.position)?)?;
        let fits = if found.is_parent { name.get(length) == Some(&b'/') } else { name.len() == length };
        Ok(fits.then(|| &name[..length]))
    }

    /// The quick part of [`find`](Index::find).
    #[inline(always)]
    pub fn find_by_hash(&self, key: Key<'_>) -> Probed {
        for at in probe(key.hash, self.slots.len()) {
            let Some(slot) = self.slots.get(at).filter(|slot| !slot.is_free()) else { return Probed::Absent };
            let Some(found) = slot.candidate(key.hash) else { continue };
            match self.spelling(found, key.name.len()) {
                Ok(Some(name)) if name == key.name => return Probed::At(found),
                Ok(_) => {}
                Err(_) => return Probed::Damaged(found),
            }
        }
        Probed::RunIsFull
    }

    /// Finds exactly this name.
    #[inline]
    pub fn find(&self, key: Key<'_>) -> Result<Option<Found>, FormatError> {
        match self.find_by_hash(key) {
            Probed::Absent => Ok(None),
            Probed::At(found) => Ok(Some(found)),
            Probed::Damaged(found) => self.spelling(found, 0).map(|_| None),
            Probed::RunIsFull => Ok(self.search_table(key.name, false)?.first().copied()),
        }
    }

    /// Calls `check` with each part of the index that a lookup of `key` reads, in any ASCII case, before that part is
    /// used. Returns false if the lookup would search the table, and so may read any part.
    pub fn check_lookup<E: From<FormatError>>(
        &self,
        key: Key<'_>,
        mut check: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<bool, E> {
        for slot in probe(key.hash, self.slots.len()).filter_map(|at| self.slots.get(at)) {
            check(slot.as_bytes())?;
            if slot.is_free() {
                return Ok(true);
            }
            if let Some(found) = slot.candidate(key.hash) {
                self.check_entry(found.position, &mut check)?;
            }
        }
        Ok(false)
    }

    /// As [`check_lookup`](Index::check_lookup), for one entry and its name.
    pub fn check_entry<E: From<FormatError>>(
        &self,
        position: u32,
        mut check: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let entry = self.entry(position)?;
        check(entry.as_bytes())?;
        check(self.name(entry)?)
    }

    /// Calls `each` with every name that equals this one if ASCII case is ignored.
    pub fn each_spelling(&self, key: Key<'_>, mut each: impl FnMut(&'a [u8], Found)) -> Result<(), FormatError> {
        let mut report = |found: Found| {
            if let Some(name) = self.spelling(found, key.name.len())?.filter(|name| name.eq_ignore_ascii_case(key.name))
            {
                each(name, found);
            }
            Ok(())
        };
        let mut run =
            probe(key.hash, self.slots.len()).map_while(|at| self.slots.get(at).filter(|slot| !slot.is_free()));
        let length = run.by_ref().count();
        if length == crate::PROBE_LIMIT {
            return self.search_table(key.name, true)?.into_iter().try_for_each(report);
        }
        let run = probe(key.hash, self.slots.len()).take(length);
        run.filter_map(|at| self.slots[at].candidate(key.hash)).try_for_each(&mut report)
    }

    /// Narrows the sorted table one byte at a time, following both cases of a letter if asked.
    #[cold]
    fn search_table(&self, name: &[u8], any_case: bool) -> Result<Vec<Found>, FormatError> {
        let mut ranges = vec![0..self.entries.len(); 1];
        for (depth, byte) in name.iter().enumerate() {
            let both = [byte.to_ascii_uppercase(), byte.to_ascii_lowercase()];
            let choices = if any_case && byte.is_ascii_alphabetic() { &both[..] } else { core::slice::from_ref(byte) };
            let mut narrowed = Vec::new();
            for mut range in ranges {
                for choice in choices {
                    let part = self.narrow(range.clone(), depth, Some(*choice));
                    range.start = part.end;
                    narrowed.extend((!part.is_empty()).then_some(part));
                }
            }
            ranges = narrowed;
        }
        let mut all = Vec::new();
        for range in ranges {
            for next in [None, Some(b'/')] {
                let part = self.narrow(range.clone(), name.len(), next);
                let found = Found { position: part.start as u32, is_parent: next.is_some() };
                if !part.is_empty() && (any_case || self.spelling(found, name.len())? == Some(name)) {
                    all.push(found);
                }
            }
        }
        Ok(all)
    }

    fn narrow(&self, range: Range<usize>, depth: usize, wanted: Option<u8>) -> Range<usize> {
        let byte = |entry: &Entry| self.name(entry).ok().and_then(|name| name.get(depth).copied());
        let start = range.start + self.entries[range.clone()].partition_point(|entry| byte(entry) < wanted);
        start..start + self.entries[start..range.end].partition_point(|entry| byte(entry) == wanted)
    }

    /// Calls `each` with the full name of every child of `folder`, whose first entry is at `position`.
    pub fn each_child<E: From<FormatError>>(
        &self,
        folder: &[u8],
        mut position: u32,
        mut each: impl FnMut(&'a [u8], Found) -> Result<(), E>,
    ) -> Result<(), E> {
        let skip = if folder.is_empty() { 0 } else { folder.len() + 1 };
        while let Some(entry) = self.entries.get(position as usize) {
            let name = self.name(entry)?;
            if skip > 0 && !is_inside(name, folder) {
                break;
            }
            let slash = name[skip..].iter().position(|byte| *byte == b'/');
            let child = slash.map_or(name, |at| &name[..skip + at]);
            each(child, Found { position, is_parent: slash.is_some() })?;
            position += 1;
            if slash.is_some() {
                let inside = |entry: &Entry| self.name(entry).is_ok_and(|name| is_inside(name, child));
                position += self.entries[position as usize..].partition_point(inside) as u32;
            }
        }
        Ok(())
    }

    /// Every name that can be found: each entry, after the folders that it is the first entry of.
    pub fn findable(&self) -> impl Iterator<Item = (&'a [u8], Found)> + use<'a> {
        let index = *self;
        let mut previous: &[u8] = &[];
        index.entries.iter().zip(0..).flat_map(move |(entry, position)| {
            let name = index.name(entry).unwrap_or_default();
            let shared = shared_start(name, previous);
            previous = name;
            let folders = ancestors(&name[shared..]).map(move |rest| (&name[..shared + rest.len()], true));
            folders.chain([(name, false)]).map(move |(name, is_parent)| (name, Found { position, is_parent }))
        })
    }

    pub(crate) fn sections(&self) -> [&'a [u8]; 3] {
        [self.entries.as_bytes(), self.names, self.slots.as_bytes()]
    }

    pub(crate) fn crc(&self) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        self.sections().into_iter().for_each(|section| crc.update(section));
        crc.finalize()
    }

    /// The id of a pack with this index and base.
    pub(crate) fn id(&self, base: &PackId) -> PackId {
        let mut id = xxhash_rust::xxh3::Xxh3Default::new();
        self.sections().into_iter().chain([&base[..]]).for_each(|section| id.update(section));
        id.digest128().to_le_bytes()
    }
}
