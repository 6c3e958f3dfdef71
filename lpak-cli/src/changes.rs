//! What differs between two trees, and the entries of a patch from one to the other.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use lpak_format::name::ancestors;
use lpak_format::{Kind, Name};
use lpak_writer::internal::{Item, same_bytes};

/// An empty folder's name ends in `/`.
#[derive(Default)]
pub struct Changes {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub deleted: Vec<String>,
    pub shares_a_name: bool,
    pub patch: Vec<Item>,
}

/// What each name in a tree is, the folders above its entries included.
struct Kinds {
    kinds: HashMap<Vec<u8>, Kind>,
    any_case: bool,
}

impl Kinds {
    fn of(items: &[Item], any_case: bool) -> Kinds {
        let mut all = Kinds { kinds: HashMap::with_capacity(items.len()), any_case };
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
        if self.any_case { name.to_ascii_lowercase() } else { name.to_vec() }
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
    Ok(could_be && compare().with_context(|| format!("cannot compare {}", new.name))?)
}

impl Changes {
    /// If all of `new` lies under one name that `old` has too: the other top names of `old`.
    pub fn absent_tops<'a>(old: &'a [Item], new: &'a [Item]) -> Vec<&'a str> {
        let tops = |items: &'a [Item]| BTreeSet::from_iter(items.iter().filter_map(|item| item.name.split('/').next()));
        let (old, new) = (tops(old), tops(new));
        if new.len() == 1 && new.is_subset(&old) { old.difference(&new).copied().collect() } else { Vec::new() }
    }

    /// Both trees are in byte order. `any_case` says that the patch will be mounted with `ignorecase`.
    pub fn between(old: &[Item], new: Vec<Item>, any_case: bool) -> Result<Changes> {
        let (old_kinds, new_kinds) = (Kinds::of(old, any_case), Kinds::of(&new, any_case));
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
            changes.patch.push(Item::bare(Name::new(mark)?, Kind::Deleted));
        }
        Ok(changes)
    }
}
