//! The real folders and files that a folder source shows, and the names that they have in the tree.

use std::path::{Path, PathBuf};

use lpak_archive::Case;
use lpak_format::name;

use crate::paths::{canonical, name_inside, tidy};
use crate::source::marked_name;
use crate::tree::{Layer, strip_folder};

/// The top of a folder source, or where a link in it leads.
pub(super) struct Place {
    /// With no links in it, as events spell it.
    pub(super) real: PathBuf,
    /// Its path from the top of the source.
    inner: String,
    /// The top, as the layer spells it.
    root: PathBuf,
    from: String,
    at: String,
}

/// The links in a folder, at any depth. None is followed.
fn links_in(folder: &Path) -> Vec<PathBuf> {
    let (mut links, mut unread) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = unread.pop() {
        for child in folder.read_dir().into_iter().flatten().flatten() {
            match child.file_type() {
                Ok(kind) if kind.is_symlink() => links.push(tidy(&child.path())),
                Ok(kind) if kind.is_dir() => unread.push(child.path()),
                _ => {}
            }
        }
    }
    links
}

/// Where a link leads, even if nothing is there yet. Any other path is only made canonical.
pub fn target_of(path: &Path) -> PathBuf {
    let one_step = path.read_link().ok().filter(|_| !path.exists()).map(|target| path.with_file_name("").join(target));
    canonical(one_step.as_deref().unwrap_or(path))
}

/// Each link that is followed on the way to `path`, and where it leads, spelled with no link above them.
pub fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    /// As the kernel allows.
    const MAX_LINKS: usize = 40;
    let (mut links, mut unread) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = unread.pop().filter(|_| links.len() < 2 * MAX_LINKS) {
        for step in path.ancestors() {
            if let (Ok(target), Some(folder), Some(own)) = (step.read_link(), step.parent(), step.file_name()) {
                links.extend([tidy(&canonical(folder).join(own)), target_of(step)]);
                unread.push(canonical(folder).join(target));
            }
        }
    }
    links
}

impl Place {
    /// All of a layer's, and the links that lead to them. Those of a mod and of home stay inside, and are left out.
    pub(super) fn all_of(layer: &Layer, links: &mut Vec<PathBuf>) -> Vec<Place> {
        /// Links among folders can make more paths than there is time for.
        const MAX_PLACES: usize = 100_000;
        let Some(root) = layer.source.root() else { return Vec::new() };
        let (from, at) = (&layer.placement.from, &layer.placement.at);
        let place = |real, inner| Place { real, inner, root: root.to_owned(), from: from.clone(), at: at.clone() };
        // With the real folders that hold the links on the way there, since a link to one of those is a loop.
        let (mut all, mut unread) = (Vec::new(), vec![(place(canonical(root), String::new()), Vec::new())]);
        while let Some((next, trail)) = unread.pop().filter(|_| all.len() < MAX_PLACES) {
            for link in if layer.is_mod() || layer.is_home() { Vec::new() } else { links_in(&next.real) } {
                let (target, trail) = (target_of(&link), [&trail[..], std::slice::from_ref(&link)].concat());
                if let Some(inner) =
                    next.inner_name(&link).filter(|_| !trail.iter().any(|own| own.starts_with(&target)))
                {
                    unread.push((place(target, inner), trail));
                }
                links.push(link);
            }
            all.push(next);
        }
        all
    }

    fn inner_name(&self, path: &Path) -> Option<String> {
        Some(name::join(&self.inner, str::from_utf8(name_inside(path, &self.real)?).ok()?))
    }

    /// The name that shows `path`, and the layer's own spelling of that path.
    pub(super) fn locate(&self, path: &Path, case: Case) -> Option<(String, PathBuf)> {
        let inner = self.inner_name(path)?;
        let (folder, own) = inner.rsplit_once('/').unwrap_or(("", &inner));
        let shown = name::join(folder, marked_name(own.as_ref()).and_then(|hidden| hidden.to_str()).unwrap_or(own));
        let is_above_from = || strip_folder(self.from.as_bytes(), shown.as_bytes(), case).map(|_| &b""[..]);
        let rest = strip_folder(shown.as_bytes(), self.from.as_bytes(), case).or_else(is_above_from)?;
        Some((name::join(&self.at, str::from_utf8(rest).ok()?), self.root.join(&inner)))
    }
}
