//! Finding and listing names in an archive.

use lpak_format::{FormatError, Found, Index, Key, Kind};

use super::opened::{Archive, WideNames};
use crate::Result;
use crate::case::Case;
use crate::source::node::{Location, Node};

impl Archive {
    #[inline]
    pub(crate) fn find(&self, key: Key<'_>, case: Case) -> Result<Option<Node>> {
        self.find_in_index(key, case).map_err(|cause| self.blame(cause))
    }

    pub(crate) fn spelling(&self, key: Key<'_>) -> Option<String> {
        let mut spelling = None;
        self.index().each_spelling(key, |name, _| spelling = Some(name)).ok()?;
        Some(String::from_utf8_lossy(spelling?).into_owned())
    }

    pub(crate) fn list(&self, folder: Key<'_>, case: Case, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        let check_each = |name: &[u8], start: usize, node| {
            each(checked(name)?.get(start..).unwrap_or_default(), node);
            Ok(())
        };
        self.list_in_index(folder, case, check_each).map_err(|cause| self.blame(cause))
    }

    /// As [`list`](Archive::list). Only a pack's names are checked, since any other kind's were when it was indexed.
    pub(crate) fn list_bytes(&self, folder: Key<'_>, mut each: impl FnMut(&[u8], Node)) -> Result<()> {
        let is_pack = self.header().is_some();
        let check_each = |name: &[u8], start: usize, node| {
            if is_pack {
                checked(name)?;
            }
            each(name.get(start..).unwrap_or_default(), node);
            Ok(())
        };
        self.list_in_index(folder, Case::Exact, check_each).map_err(|cause| self.blame(cause))
    }

    fn each_spelling<'a>(
        &'a self,
        key: Key<'_>,
        case: Case,
        mut each: impl FnMut(&'a [u8], Found),
    ) -> Result<(), FormatError> {
        let index = self.index();
        if !case.goes_beyond_ascii(key.name) {
            return index.each_spelling(key, each);
        }
        let spellings = self.wide_names.get_or_init(|| {
            let mut all = WideNames::new();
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

    #[inline]
    fn node(index: &Index<'_>, found: Found) -> Result<Node, FormatError> {
        if found.is_parent {
            return Ok(Node::IMPLIED_FOLDER);
        }
        let entry = index.entry(found.position)?;
        let (kind, size, location) = (entry.kind()?, entry.size.get(), Location::Entry(found.position));
        Ok(Node { kind, size, executable: entry.is_executable(), modified_on_disk: None, location })
    }

    #[inline]
    fn find_in_index(&self, key: Key<'_>, case: Case) -> Result<Option<Node>, FormatError> {
        let index = self.index();
        let mut found = index.find(key)?;
        // A patch that renames `Hero` to `hero` has a mark for one and a file for the other.
        let is_mark = |found: Found| Archive::node(index, found).is_ok_and(|node| node.kind == Kind::Deleted);
        if case.is_ignored() && found.is_none_or(is_mark) {
            self.each_spelling(key, case, |_, other| {
                found = found.into_iter().chain([other]).min_by_key(|found| (is_mark(*found), found.position));
            })?;
        }
        found.map(|found| Archive::node(index, found)).transpose()
    }

    /// `each` gets a whole name, and where its last part starts.
    fn list_in_index(
        &self,
        folder: Key<'_>,
        case: Case,
        mut each: impl FnMut(&[u8], usize, Node) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        let index = self.index();
        let mut spellings = Vec::new();
        if folder.name.is_empty() {
            spellings.push((folder.name, Found { position: 0, is_parent: true }));
        } else if case.is_ignored() {
            self.each_spelling(folder, case, |name, found| spellings.push((name, found)))?;
        } else {
            spellings.extend(index.find(folder)?.map(|found| (folder.name, found)));
        }
        for (folder, found) in spellings.into_iter().filter(|(_, found)| found.is_parent) {
            let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
            index.each_child(folder, found.position, |name, found| each(name, start, Archive::node(index, found)?))?;
        }
        Ok(())
    }
}

fn checked(name: &[u8]) -> Result<&str, FormatError> {
    lpak_format::name::check(name).map_err(|_| FormatError::Damaged("an entry has an illegal name"))
}
