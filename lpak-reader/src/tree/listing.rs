//! Merged listings, and walks made of them.

use lpak_archive::Case;
use lpak_format::{Key, Kind, name};

use super::history::History;
use super::layer::Layer;
use super::lookup::{Hit, Layers};
use crate::source::{Location, Node};
use crate::{Error, Result};

/// A name in a merged listing.
pub struct Child<'a> {
    /// The name within its folder. A walk gives the full name.
    pub name: String,
    /// What wins the name.
    pub hit: Hit<'a>,
    /// What else has this name, top first.
    pub shadowed: Vec<Hit<'a>>,
}

/// Children as their layers report them, each with its layer's rank.
type Reported<'a> = Vec<(usize, Child<'a>)>;

fn reporter<'a, 'b>(all: &'b mut Reported<'a>, rank: usize, layer: &'a Layer) -> impl FnMut(&str, Node) + use<'a, 'b> {
    move |name, node| all.push((rank, Child { name: name.to_owned(), hit: Hit { layer, node }, shadowed: Vec::new() }))
}

pub(super) fn list<'a>(layers: &'a Layers, folder: &[u8]) -> Result<Vec<Child<'a>>> {
    let (key, case) = (Key::new(folder), layers.case);
    let mut all = Vec::new();
    for rank in depths_to_ask(layers, folder) {
        let layer = &*layers.all[rank];
        let own = if folder.is_empty() { Some(Kind::Folder) } else { layer.find(key, case)?.map(|node| node.kind) };
        match own {
            Some(Kind::Folder) => layer.list(folder, case, &mut reporter(&mut all, rank, layer))?,
            None if layer.cover(folder, case)?.is_none() => {}
            _ => break,
        }
    }
    Ok(merge(case, all))
}

/// The layers that may have `folder` or hide it, top first. Asking them all would make a walk quadratic.
fn depths_to_ask(layers: &Layers, folder: &[u8]) -> impl Iterator<Item = usize> + use<> {
    let Some(directory) = layers.directory_for(folder) else {
        return Vec::new().into_iter().chain(0..layers.all.len());
    };
    let covers = name::ancestors(folder).chain([folder]).map(|name| directory.top_leaf(Key::new(name).hash));
    let top_cover = covers.min().unwrap_or(0);
    let sharers = directory.sharers(folder, layers.case).into_iter().flat_map(|sharers| &sharers.depths);
    let mut depths: Vec<usize> = sharers.map(|depth| usize::from(*depth)).chain(layers.live.clone()).collect();
    depths.retain(|depth| *depth < top_cover);
    depths.sort();
    depths.into_iter().chain(top_cover..layers.all.len())
}

pub(super) fn folder_history(layers: &Layers, folder: &[u8]) -> Result<History> {
    let (key, case) = (Key::new(folder), layers.case);
    let mut history = History::default();
    if let Some(directory) = layers.directory_for(folder) {
        history = directory.sharers(folder, case).map_or(history, |sharers| sharers.history);
    } else {
        for layer in layers.all.iter().filter(|layer| layer.archive().is_some()) {
            if folder.is_empty() || layer.has_folder(key, case)? {
                history.add(History::of_archive(layer));
            }
        }
    }
    for layer in layers.live.iter().map(|depth| &layers.all[*depth]) {
        if let Some(path) = layer.folder_on_disk(folder, case)? {
            history.add(History::of_time(path.metadata().and_then(|found| found.modified()).ok()));
        }
    }
    Ok(history)
}

/// As [`list`], but asks only the layers that have the folder.
fn list_inside<'a>(layers: &'a Layers, folder: &Child<'a>) -> Result<Vec<Child<'a>>> {
    let (name, case) = (folder.name.as_bytes(), layers.case);
    let hits = Vec::from_iter([&folder.hit].into_iter().chain(&folder.shadowed));
    let mut all = Vec::new();
    for (rank, spellings) in hits.chunk_by(|a, b| std::ptr::eq(a.layer, b.layer)).enumerate() {
        let layer = spellings[0].layer;
        let mut report = reporter(&mut all, rank, layer);
        match spellings {
            // Finding it again in any case would read its parent again.
            [Hit { node: Node { kind: Kind::Folder, location: Location::Disk(path), .. }, .. }] if !layer.is_mod() => {
                layer.source.list_on_disk(path, &mut report)?
            }
            _ if layer.has_folder(Key::new(name), case)? => layer.list(name, case, &mut report)?,
            _ => break,
        }
    }
    Ok(merge(case, all))
}

fn merge<'a>(case: Case, mut all: Reported<'a>) -> Vec<Child<'a>> {
    let compare = |a: &str, b: &str| match case {
        Case::Exact => a.cmp(b),
        Case::Unicode if !a.is_ascii() || !b.is_ascii() => case.fold(a.as_bytes()).cmp(&case.fold(b.as_bytes())),
        _ => lowered(a).cmp(lowered(b)),
    };
    let is_mark = |child: &Child<'_>| child.hit.node.kind == Kind::Deleted;
    all.sort_by(|(a_rank, a), (b_rank, b)| {
        compare(&a.name, &b.name).then_with(|| (a_rank, is_mark(a), &a.name).cmp(&(b_rank, is_mark(b), &b.name)))
    });
    let mut merged: Vec<Child<'a>> = Vec::with_capacity(all.len());
    for (_, child) in all {
        match merged.last_mut().filter(|last| compare(&last.name, &child.name).is_eq()) {
            Some(winner) => winner.shadowed.push(child.hit),
            None => merged.push(child),
        }
    }
    if case.is_ignored() {
        merged.sort_by(|a, b| a.name.cmp(&b.name));
    }
    merged
}

pub(super) fn walk<'a, E: From<Error>>(
    layers: &'a Layers,
    folder: &str,
    each: &mut dyn FnMut(Child<'a>) -> Result<(), E>,
) -> Result<(), E> {
    walk_through(layers, folder, list(layers, folder.as_bytes())?, each)
}

fn walk_through<'a, E: From<Error>>(
    layers: &'a Layers,
    folder: &str,
    mut children: Vec<Child<'a>>,
    each: &mut dyn FnMut(Child<'a>) -> Result<(), E>,
) -> Result<(), E> {
    for child in &mut children {
        child.name = name::join(folder, &child.name);
        agree_with_lookup(layers, child)?;
    }
    children.sort_by(|a, b| as_prefix(a).cmp(as_prefix(b)));
    for child in children {
        let inside = if child.hit.node.kind == Kind::Folder { list_inside(layers, &child)? } else { Vec::new() };
        let is_leaf = inside.iter().all(|inner| inner.hit.node.kind == Kind::Deleted);
        walk_through(layers, &child.name, inside, each)?;
        if is_leaf {
            each(child)?;
        }
    }
    Ok(())
}

/// Of one layer's `A/x` and `a/x`, the winner must be the one that reading the walk's name gives.
fn agree_with_lookup(layers: &Layers, child: &mut Child<'_>) -> Result<()> {
    let layer = child.hit.layer;
    let mut rivals = child.shadowed.iter_mut().take_while(|hit| std::ptr::eq(hit.layer, layer)).peekable();
    if rivals.peek().is_some()
        && let Some(found) = layer.find(Key::new(child.name.as_bytes()), layers.case)?
        && let Some(winner) = rivals.find(|hit| hit.node.location == found.location)
    {
        std::mem::swap(&mut child.hit, winner);
    }
    Ok(())
}

fn lowered(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

/// Sorts a folder where the names inside it go: `a.txt` comes before `a/x`.
fn as_prefix(child: &Child<'_>) -> impl Iterator<Item = u8> {
    child.name.bytes().chain((child.hit.node.kind == Kind::Folder).then_some(b'/'))
}
