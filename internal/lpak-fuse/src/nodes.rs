//! The numbers by which the kernel knows names. Each is its file's inode number too.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::status::Status;

pub(crate) const TOP: u64 = 1;

/// A folder's node, and a name in it.
pub(crate) type Link = (u64, OsString);

struct Node {
    /// `None` once it has been removed or replaced.
    link: Option<Link>,
    /// How many times the kernel has been told of it, and not forgotten.
    lookups: u64,
    /// As it was last seen.
    status: Status,
}

#[derive(Default)]
pub(crate) struct Nodes {
    by_number: HashMap<u64, Node>,
    by_link: HashMap<Link, u64>,
}

impl Nodes {
    pub(crate) fn path(&self, mut number: u64, top: &Path) -> Option<PathBuf> {
        let mut names = Vec::new();
        while number != TOP {
            let (parent, name) = self.by_number.get(&number)?.link.as_ref()?;
            names.push(name);
            number = *parent;
        }
        Some(names.iter().rev().fold(top.to_owned(), |path, name| path.join(name)))
    }

    pub(crate) fn status(&self, number: u64) -> Option<Status> {
        Some(self.by_number.get(&number)?.status)
    }

    pub(crate) fn set_status(&mut self, number: u64, status: Status) {
        if let Some(node) = self.by_number.get_mut(&number) {
            node.status = status;
        }
    }

    /// The node called `name` in the same folder.
    pub(crate) fn find_beside(&self, number: u64, name: &OsStr) -> Option<u64> {
        self.find(self.by_number.get(&number)?.link.as_ref()?.0, name)
    }

    pub(crate) fn find(&self, parent: u64, name: &OsStr) -> Option<u64> {
        self.by_link.get(&(parent, name.into())).copied()
    }

    /// The number that a name has, or would get. It is a hash, so that it is the same in every run.
    pub(crate) fn number_for(&self, parent: u64, name: &OsStr) -> u64 {
        self.find(parent, name).unwrap_or_else(|| {
            let mut hasher = DefaultHasher::new();
            (parent, name).hash(&mut hasher);
            // A 32-bit program without large-file support fails on a larger one.
            let mut number = hasher.finish() % (1 << 31) + TOP + 1;
            while self.by_number.contains_key(&number) {
                number += 1;
            }
            number
        })
    }

    /// Counts one more lookup of a name.
    pub(crate) fn remember(&mut self, parent: u64, name: &OsStr, status: Status) -> u64 {
        let known = self.find(parent, name).and_then(|number| self.status(number));
        if known.is_some_and(|known| known.identity != status.identity) {
            self.detach(&(parent, name.into()));
        }
        let number = self.number_for(parent, name);
        self.by_link.insert((parent, name.into()), number);
        let node =
            self.by_number.entry(number).or_insert(Node { link: Some((parent, name.into())), lookups: 0, status });
        (node.lookups, node.status) = (node.lookups + 1, status);
        number
    }

    pub(crate) fn forget(&mut self, number: u64, lookups: u64) {
        let Some(node) = self.by_number.get_mut(&number) else { return };
        node.lookups = node.lookups.saturating_sub(lookups);
        if node.lookups == 0
            && let Some(link) = self.by_number.remove(&number).and_then(|node| node.link)
        {
            self.by_link.remove(&link);
        }
    }

    /// Takes the name from its node, and gives that.
    pub(crate) fn detach(&mut self, link: &Link) -> Option<u64> {
        let number = self.by_link.remove(link)?;
        self.by_number.get_mut(&number)?.link = None;
        Some(number)
    }

    pub(crate) fn attach(&mut self, number: u64, link: Link) {
        if let Some(node) = self.by_number.get_mut(&number) {
            node.link = Some(link.clone());
            self.by_link.insert(link, number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::Identity;

    /// Those with different numbers are of different files.
    fn file(number: usize) -> Status {
        Status { identity: Identity::Packed(number), ..Status::of_link(0) }
    }

    fn path(nodes: &Nodes, number: u64) -> Option<String> {
        nodes.path(number, Path::new("/top")).map(|path| path.display().to_string())
    }

    #[test]
    fn a_node_lasts_until_every_lookup_is_forgotten_and_its_number_is_the_same_in_every_run() {
        let mut nodes = Nodes::default();
        let number = nodes.number_for(TOP, "a".as_ref());
        assert_eq!([(); 3].map(|()| nodes.remember(TOP, "a".as_ref(), file(1))), [number; 3]);
        nodes.forget(number, 2);
        assert_eq!(path(&nodes, number).unwrap(), "/top/a");
        nodes.forget(number, 1);
        assert!(nodes.by_number.is_empty() && nodes.by_link.is_empty());
        assert_eq!(nodes.remember(TOP, "a".as_ref(), file(1)), number);
    }

    #[test]
    fn another_file_under_a_name_gets_another_node_which_outlives_the_first() {
        let mut nodes = Nodes::default();
        let [old, new] = [1, 2].map(|number| nodes.remember(TOP, "save".as_ref(), file(number)));
        assert!(old != new && path(&nodes, old).is_none() && nodes.status(old).is_some());
        nodes.forget(old, 1);
        assert_eq!(nodes.find(TOP, "save".as_ref()), Some(new));
    }

    #[test]
    fn what_is_inside_a_folder_moves_and_goes_with_it() {
        let mut nodes = Nodes::default();
        let folder = nodes.remember(TOP, "old".as_ref(), file(1));
        let inside = nodes.remember(folder, "a".as_ref(), file(2));
        assert_eq!(nodes.detach(&(TOP, "old".into())), Some(folder));
        assert_eq!(path(&nodes, inside), None);
        nodes.attach(folder, (TOP, "new".into()));
        assert_eq!(path(&nodes, inside).unwrap(), "/top/new/a");
        assert_ne!(nodes.remember(TOP, "old".as_ref(), file(3)), folder);
    }

    #[test]
    fn names_whose_hashes_collide_get_different_numbers_that_fit_in_32_bits() {
        let mut nodes = Nodes::default();
        for name in (0..200_000).map(|number: u32| number.to_string()) {
            let number = nodes.remember(TOP, name.as_ref(), file(1));
            assert!(number > TOP && number <= u32::MAX.into());
        }
        assert_eq!(nodes.by_number.len(), 200_000);
    }
}
