//! Finding and listing names in an archive.

use lpak_format::{FormatError, Found, Index, Key, Kind};

use super::opened::Archive;
use crate::Result;
use crate::source::node::{Location, Node};

impl Archive {
    #[inline]
    pub(crate) fn find(&self, key: Key<'_>, any_case: bool) -> Result<Option<Node>> {
        self.find_in_index(key, any_case).map_err(|cause| self.blame(cause))
    }

    pub(crate) fn spelling(&self, key: Key<'_>) -> Option<String> {
        let mut spelling = None;
        self.index().each_spelling(key, |name, _| spelling = Some(name)).ok()?;
        Some(String::from_utf8_lossy(spelling?).into_owned())
    }

    pub(crate) fn list(&self, folder: Key<'_>, any_case: bool, each: &mut dyn FnMut(&str, Node)) -> Result<()> {
        self.list_in_index(folder, any_case, each).map_err(|cause| self.blame(cause))
    }

    #[inline]
    fn node(index: &Index<'_>, found: Found) -> Result<Node, FormatError> {
        if found.is_parent {
            return Ok(Node::IMPLIED_FOLDER);
        }
        let entry = index.entry(found.position)?;
        let (kind, size, location) = (entry.kind()?, entry.size.get(), Location::Entry(found.position));
        Ok(Node { kind, size, executable: entry.is_executable(), location })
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
