//! What differs between two trees, and the entries of a patch from one to the other.

use std::borrow::Cow;
use std::collections::BTreeSet;

use lpak_archive::Case;
use lpak_format::name::ancestors;
use lpak_format::signature::Digest;
use lpak_format::{Kind, PackId};

use super::ancestors::Ancestors;
use super::comparing::have_same_bytes;
use super::version::Version;
use crate::item::{Item, legal_name};
use crate::{Error, Writer};

type Result<T> = std::result::Result<T, Error>;

/// What differs between two versions. An empty folder's name ends in `/`.
#[derive(Default)]
pub struct Changes {
    /// Names that only the new version has.
    pub added: Vec<String>,
    /// Files whose bytes or executable bit differ.
    pub changed: Vec<String>,
    /// Names that only the old version has.
    pub deleted: Vec<String>,
    /// Whether the two have any name in common.
    pub shares_a_name: bool,
    patch: Vec<Item>,
    base_digests: Vec<Digest>,
}

/// What each name in a tree is, the folders above its entries included.
struct Kinds<'a> {
    /// The entries' folded names, sorted.
    entries: Vec<(Cow<'a, [u8]>, Kind)>,
    case: Case,
}

impl Kinds<'_> {
    fn of(items: &[Item], case: Case) -> Kinds<'_> {
        let mut entries = Vec::from_iter(items.iter().map(|item| (case.fold(item.name.as_bytes()), item.kind)));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Kinds { entries, case }
    }

    fn first_from(&self, start: &[u8]) -> Option<&(Cow<'_, [u8]>, Kind)> {
        self.entries.get(self.entries.partition_point(|(name, _)| **name < *start))
    }

    fn get(&self, name: &[u8]) -> Option<Kind> {
        let name = self.case.fold(name);
        if let Some((_, kind)) = self.first_from(&name).filter(|(found, _)| *found == name) {
            return Some(*kind);
        }
        let inside = [&name, &b"/"[..]].concat();
        self.first_from(&inside).filter(|(found, _)| found.starts_with(&inside)).map(|_| Kind::Folder)
    }

    /// The topmost part of `name` that this tree lacks. A mark lower down would leave an empty folder behind.
    /// `None` if something that this tree has stands in its place.
    fn to_mark<'a>(&self, name: &'a str) -> Option<&'a str> {
        let mut parts = ancestors(name.as_bytes()).chain([name.as_bytes()]);
        let first = parts.find(|part| self.get(part) != Some(Kind::Folder))?;
        self.get(first).is_none().then(|| &name[..first.len()])
    }
}

fn label(item: &Item) -> String {
    format!("{}{}", item.name, if item.kind == Kind::Folder { "/" } else { "" })
}

/// For each of `items`, the one among `others` with its very name and kind. Both are in byte order.
fn twins<'a, 'b>(items: &'a [Item], others: &'b [Item]) -> impl Iterator<Item = (&'a Item, Option<&'b Item>)> {
    let mut others = others.iter().peekable();
    items.iter().map(move |item| {
        while others.next_if(|other| other.name < item.name).is_some() {}
        (item, others.next_if(|other| other.name == item.name).filter(|twin| twin.kind == item.kind))
    })
}

/// The twin of a file, if only its bytes can tell it from that.
fn lookalike<'a>(file: &Item, twin: Option<&'a Item>) -> Option<&'a Item> {
    twin.filter(|twin| file.kind == Kind::File && (twin.size, twin.executable) == (file.size, file.executable))
}

impl Changes {
    /// Reads each file that both versions have with the same size.
    pub fn between(old: &Version, new: Version) -> Result<Changes> {
        let (case, old, new) = (old.case(), &old.items, new.items);
        let (old_kinds, new_kinds) = (Kinds::of(old, case), Kinds::of(&new, case));
        let mut changes = Changes::default();
        let mut marks = BTreeSet::new();
        for (gone, twin) in twins(old, &new) {
            if twin.is_none() && new_kinds.get(gone.name.as_bytes()) != Some(gone.kind) {
                changes.deleted.push(label(gone));
                marks.extend(new_kinds.to_mark(&gone.name));
            }
        }
        let pairs = Vec::from_iter(twins(&new, old).filter_map(|(item, twin)| Some((lookalike(item, twin)?, item))));
        let mut verdicts = have_same_bytes(&pairs)?.into_iter();
        let mut is_in_patch = Vec::with_capacity(new.len());
        for (item, twin) in twins(&new, old) {
            let existed = twin.is_some() || old_kinds.get(item.name.as_bytes()) == Some(item.kind);
            let is_same = lookalike(item, twin).is_some() && verdicts.next() == Some(true);
            let has_changed = existed && item.kind == Kind::File && !is_same;
            changes.shares_a_name |= existed;
            if !existed {
                changes.added.push(label(item));
            } else if has_changed {
                changes.changed.push(label(item));
            }
            is_in_patch.push(!existed || has_changed);
        }
        changes.patch.extend(new.into_iter().zip(is_in_patch).filter_map(|(item, is_in)| is_in.then_some(item)));
        for mark in marks {
            changes.patch.push(Item::bare(legal_name(mark)?, Kind::Deleted));
        }
        Ok(changes)
    }

    /// Makes the patch's files refer to those of `old`. It must then be written compressed.
    pub fn refer_to(&mut self, old: &Version) -> Result<()> {
        let Some(mounted) = old.mounted.clone().filter(|_| old.base_id().is_some()) else {
            return Err(Error::invalid(
                "a delta refers to the packs that players have, so OLD must be a version 2 .lpak, or an index with one; \
                 for a zip, a PAK or a folder, leave out --delta",
            ));
        };
        let ancestors = Ancestors::of(mounted)?;
        for item in &mut self.patch {
            let name = item.name.clone();
            ancestors.refer(item, &name)?;
        }
        self.base_digests = ancestors.digests(&self.patch)?;
        Ok(())
    }

    /// Makes `writer`'s pack a patch that, mounted over the old version, gives exactly the new one.
    /// With a `base`, it mounts only above that pack.
    pub fn fill_patch(&mut self, writer: &mut Writer, base: Option<PackId>) -> Result<()> {
        (writer.is_patch, writer.base) = (true, base);
        writer.base_digests = std::mem::take(&mut self.base_digests);
        self.patch.drain(..).try_for_each(|item| writer.add_item(item))
    }
}
