//! The usual lookup: an exact name, and a file in an archive. It builds no `Hit`, which makes it twice as fast as the
//! full lookup, and it leaves every other case to that.

use lpak_archive::{Archive, FileId, QuickFind};
use lpak_format::Key;

use super::lookup::Layers;

pub(crate) enum Shortcut<'a> {
    /// With its size.
    File(&'a Archive, FileId, u64),
    Absent,
    Unsure,
}

/// `name` is resolved, and is not the root.
#[inline(always)]
pub(super) fn find<'a>(layers: &'a Layers, name: &[u8]) -> Shortcut<'a> {
    let key = Key::new(name);
    let directory = layers.directory_for(name);
    let top = directory.map_or(0, |directory| directory.top(key.hash));
    if layers.live.first().is_some_and(|live| *live < top) {
        return Shortcut::Unsure;
    }
    for (depth, layer) in layers.all.iter().enumerate().skip(top) {
        let Some(archive) = layer.unplaced_archive() else { return Shortcut::Unsure };
        let is_visible = || depth == 0 || matches!(layers.is_covered(name, depth, directory), Ok(false));
        match archive.find_quickly(key) {
            QuickFind::Absent if !layers.case.is_ignored() => {}
            QuickFind::File(id, size) if is_visible() => return Shortcut::File(archive, id, size),
            _ => return Shortcut::Unsure,
        }
    }
    Shortcut::Absent
}
