//! Merged listings, and walks made of them.

use std::cmp::Ordering;

use lpak_format::{Key, Kind, name};

use super::{Hit, Tree};
use crate::{Error, Result};

pub struct Child<'a> {
    /// The name within its folder.
    pub name: String,
    pub hit: Hit<'a>,
}

impl Tree {
    /// The children of a folder that [`find`](Tree::find) found, in byte order, deletion marks included.
    pub fn list(&self, folder: &[u8]) -> Result<Vec<Child<'_>>> {
        let (key, any_case) = (Key::new(folder), self.ignores_case());
        let mut children = Vec::new();
        for (depth, layer) in self.layers.iter().enumerate() {
            let own =
                if folder.is_empty() { Some(Kind::Folder) } else { layer.find(key, any_case)?.map(|node| node.kind) };
            match own {
                Some(Kind::Folder) => layer.list(folder, any_case, &mut |name, node| {
                    children.push((depth, Child { name: name.to_owned(), hit: Hit { layer, node } }));
                })?,
                None if layer.cover(folder, any_case)?.is_none() => {}
                _ => break,
            }
        }
        let compare = |a: &str, b: &str| if any_case { lowered(a).cmp(lowered(b)) } else { a.cmp(b) };
        children.sort_by(|(a_depth, a), (b_depth, b)| {
            compare(&a.name, &b.name).then(a_depth.cmp(b_depth)).then_with(|| a.name.cmp(&b.name))
        });
        children.dedup_by(|(_, a), (_, b)| compare(&a.name, &b.name) == Ordering::Equal);
        if any_case {
            children.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        }
        Ok(children.into_iter().map(|(_, child)| child).collect())
    }

    /// Calls `each` with the full name of every file, deletion mark and empty folder in `folder`, at any depth.
    /// Files come in byte order. Returns whether there was anything but deletion marks.
    pub fn walk<'a, E: From<Error>>(
        &'a self,
        folder: &str,
        each: &mut dyn FnMut(String, Hit<'a>) -> Result<(), E>,
    ) -> Result<bool, E> {
        let mut children = self.list(folder.as_bytes())?;
        children.sort_by(|a, b| as_prefix(a).cmp(as_prefix(b)));
        let is_filled = children.iter().any(|child| child.hit.node.kind != Kind::Deleted);
        for Child { name, hit } in children {
            let name = name::join(folder, &name);
            if hit.node.kind != Kind::Folder || !self.walk(&name, each)? {
                each(name, hit)?;
            }
        }
        Ok(is_filled)
    }
}

fn lowered(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

/// Sorts a folder where the names inside it go: `a.txt` comes before `a/x`.
fn as_prefix(child: &Child<'_>) -> impl Iterator<Item = u8> {
    child.name.bytes().chain((child.hit.node.kind == Kind::Folder).then_some(b'/'))
}
