//! Says which layer to ask first, so that a lookup in many archives costs little more than in one.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use lpak_archive::Case;
use lpak_format::Key;
use once_cell::race::OnceBox;

use super::history::{History, name_hash};
use super::layer::Layer;

/// With fewer archives than this, asking each is as quick.
const MIN_ARCHIVES: usize = 4;
const MAX_PROBES: usize = 256;
const NONE: u16 = u16::MAX;

/// Layers are numbered from the top. Names that share a tag share a slot, which only makes a search start higher.
#[derive(Clone, Copy)]
struct Slot {
    tag: u32,
    top: u16,
    /// The top layer in which the name is a file or a deletion mark.
    top_leaf: u16,
}

/// The archives that have one folder.
#[derive(Default)]
pub(super) struct Sharers {
    /// Top first.
    pub(super) depths: Vec<u16>,
    pub(super) history: History,
}

pub(super) struct Directory {
    slots: Box<[Slot]>,
    /// By [`name_hash`].
    folders: HashMap<u64, Sharers>,
    /// Whether some archive has a file or deletion mark where a lower one has a folder.
    pub(super) has_covers: bool,
}

impl Directory {
    #[inline]
    fn position(&self, hash: u64) -> Option<usize> {
        let mut run = (0..MAX_PROBES).map(|step| (hash as usize).wrapping_add(step) & (self.slots.len() - 1));
        run.find(|at| self.slots[*at].top == NONE || self.slots[*at].tag == (hash >> 32) as u32)
    }

    /// No archive above this layer has the name.
    #[inline]
    pub(super) fn top(&self, hash: u64) -> usize {
        self.position(hash).map_or(0, |at| self.slots[at].top.into())
    }

    /// No archive above this layer has the name as a file or deletion mark.
    #[inline]
    pub(super) fn top_leaf(&self, hash: u64) -> usize {
        self.position(hash).map_or(0, |at| self.slots[at].top_leaf.into())
    }

    pub(super) fn sharers(&self, folder: &[u8], case: Case) -> Option<&Sharers> {
        self.folders.get(&name_hash(folder, case))
    }

    fn build(layers: &[Arc<Layer>], case: Case) -> Option<Directory> {
        let (mut names, mut folders) = (Vec::new(), HashMap::<u64, Sharers>::new());
        for (layer, depth) in layers.iter().zip(0..NONE).filter(|(layer, _)| layer.archive().is_some()) {
            let history = History::of_archive(layer);
            layer.each_name(case, |name, is_folder| {
                names.push((Key::new(name).hash, depth, is_folder));
                if is_folder {
                    let sharers = folders.entry(name_hash(name, case)).or_default();
                    if sharers.depths.last() != Some(&depth) {
                        sharers.depths.push(depth);
                        sharers.history.add(history);
                    }
                }
            })?;
        }
        let slots = vec![Slot { tag: 0, top: NONE, top_leaf: NONE }; (names.len() * 2).next_power_of_two()];
        let mut directory = Directory { slots: slots.into(), folders, has_covers: false };
        for (hash, depth, is_folder) in names {
            let Some(at) = directory.position(hash) else {
                directory.has_covers = true;
                continue;
            };
            let slot = &mut directory.slots[at];
            directory.has_covers |= is_folder && slot.top_leaf < depth;
            let top_leaf = if is_folder { slot.top_leaf } else { slot.top_leaf.min(depth) };
            *slot = Slot { tag: (hash >> 32) as u32, top: slot.top.min(depth), top_leaf };
        }
        Some(directory)
    }
}

/// Mounting must not cost more for a larger pack, so the directory is built later: by the one reader that finds that
/// going without has cost as much as building it will. Other readers carry on meanwhile.
pub(super) struct LazyDirectory {
    built: OnceBox<Directory>,
    is_wanted: AtomicBool,
    probes_left: AtomicUsize,
}

impl LazyDirectory {
    pub(super) fn new(layers: &[Arc<Layer>]) -> LazyDirectory {
        let sizes = || layers.iter().filter_map(|layer| Some(layer.archive()?.item_count()));
        let is_wanted = AtomicBool::new(sizes().count() >= MIN_ARCHIVES);
        LazyDirectory { built: OnceBox::new(), is_wanted, probes_left: AtomicUsize::new(sizes().sum()) }
    }

    #[inline]
    pub(super) fn get(&self, layers: &[Arc<Layer>], case: Case) -> Option<&Directory> {
        if self.is_wanted.load(Relaxed) {
            self.count_lookup(layers, case);
        }
        self.built.get()
    }

    #[cold]
    fn count_lookup(&self, layers: &[Arc<Layer>], case: Case) {
        if self.probes_left.fetch_sub(layers.len(), Relaxed) <= layers.len()
            && self.is_wanted.swap(false, Relaxed)
            && let Some(directory) = Directory::build(layers, case)
        {
            self.built.get_or_init(|| Box::new(directory));
        }
    }
}
