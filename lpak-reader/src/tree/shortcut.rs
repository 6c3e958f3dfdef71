//! The usual lookup: a clean name, and a file in an archive. It is twice as fast as `Tree::find`, because nothing goes
//! through memory, and it leaves every other case to that.

use lpak_format::{Entry, Key, Kind, Probed, name};

use super::lookup::Tree;
use crate::source::Archive;

pub(crate) enum Shortcut<'a> {
    File(&'a Archive, &'a Entry),
    Absent,
    Unsure,
}

impl Tree {
    /// The file of this name, if the shortcut finds one, and it is not too large to read.
    #[inline(always)]
    pub(crate) fn readable_by_shortcut(&self, name: &str) -> Option<(&Archive, &Entry)> {
        match self.shortcut(name.as_bytes()) {
            Shortcut::File(archive, entry) if entry.size.get() <= self.max_file_size() => Some((archive, entry)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn shortcut(&self, name: &[u8]) -> Shortcut<'_> {
        if self.is_traced || name.is_empty() || !name::is_resolved(name) || self.has_backslash_for_slash(name) {
            return Shortcut::Unsure;
        }
        let (key, case) = (Key::new(name), self.case());
        let directory = self.directory_for(name);
        let top = directory.map_or(0, |directory| directory.top(key.hash));
        if self.live.first().is_some_and(|live| *live < top) {
            return Shortcut::Unsure;
        }
        for (depth, layer) in self.layers.iter().enumerate().skip(top) {
            let Some(archive) = layer.unplaced_archive() else { return Shortcut::Unsure };
            let entry = match archive.index().find_by_hash(key) {
                Probed::Absent if !case.is_ignored() => continue,
                Probed::At(found) if !found.is_parent => archive.index().entries.get(found.position as usize),
                _ => None,
            };
            let is_visible = || depth == 0 || matches!(self.is_covered(name, depth, directory), Ok(false));
            return match entry {
                Some(entry) if entry.kind == Kind::File as u8 && is_visible() => Shortcut::File(archive, entry),
                _ => Shortcut::Unsure,
            };
        }
        Shortcut::Absent
    }
}
