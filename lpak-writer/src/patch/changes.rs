//! What differs between two trees, and the entries of a patch from one to the other.

use std::collections::{BTreeSet, HashMap};

use lpak_format::name::ancestors;
use lpak_format::signature::Digest;
use lpak_format::{Kind, PackId};
use lpak_reader::unstable::tree::Case;

use super::ancestors::Ancestors;
use super::version::Version;
use crate::blobs::same_bytes;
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
struct Kinds {
    kinds: HashMap<Vec<u8>, Kind>,
    case: Case,
}

impl Kinds {
    fn of(items: &[Item], case: Case) -> Kinds {
        let mut all = Kinds { kinds: HashMap::with_capacity(items.len()), case };
        for item in items {
            all.kinds.insert(all.key(item.name.as_bytes()), item.kind);
            for folder in ancestors(item.name.as_bytes()).rev() {
                if all.kinds.insert(all.key(folder), Kind::Folder).is_some() {
                    break;
                }
            }
        }
        all
    }

    fn key(&self, name: &[u8]) -> Vec<u8> {
        self.case.fold(name).into_owned()
    }

    fn get(&self, name: &[u8]) -> Option<Kind> {
        self.kinds.get(&self.key(name)).copied()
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

fn is_same_file(old: &Item, new: &Item) -> Result<bool> {
    let compare = || {
        let (mut from_old, mut from_new) = (old.open()?, new.open()?);
        same_bytes(&mut from_old, &mut from_new, new.size)
    };
    let could_be = (old.size, old.executable) == (new.size, new.executable);
    Ok(could_be && compare().map_err(|cause| Error::io("compare", new.name.as_str().as_ref(), cause))?)
}

impl Changes {
    /// Reads each file that both versions have with the same size.
    pub fn between(old: &Version, new: Version) -> Result<Changes> {
        let (case, old, new) = (old.case(), &old.items, new.items);
        let (old_kinds, new_kinds) = (Kinds::of(old, case), Kinds::of(&new, case));
        let mut changes = Changes::default();
        let mut marks = BTreeSet::new();
        for gone in old.iter().filter(|item| new_kinds.get(item.name.as_bytes()) != Some(item.kind)) {
            changes.deleted.push(label(gone));
            marks.extend(new_kinds.to_mark(&gone.name));
        }
        for item in new {
            let existed = old_kinds.get(item.name.as_bytes()) == Some(item.kind);
            changes.shares_a_name |= existed;
            let twin = old.binary_search_by(|old| old.name.cmp(&item.name)).ok().map(|position| &old[position]);
            if !existed {
                changes.added.push(label(&item));
            } else if item.kind == Kind::File && !twin.map_or(Ok(false), |twin| is_same_file(twin, &item))? {
                changes.changed.push(label(&item));
            } else {
                continue;
            }
            changes.patch.push(item);
        }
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
