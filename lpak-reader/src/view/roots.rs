//! The places in the real filesystem where the tree appears.

use std::path::{Path, PathBuf};

use crate::paths::{bytes_of, canonical, name_inside, nearest_real_folder, path_of, tidy};

/// Where the tree appears. Nothing here touches the disk, once it is made.
#[derive(Default)]
pub struct Roots {
    /// With no links in them. Longest first, so that the nearest root is asked first.
    canonical: Vec<PathBuf>,
    /// Other spellings, each with the one that it stands for.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// Roots that are not on disk, each with the length of the part that is.
    missing: Vec<(PathBuf, usize)>,
    /// Whether `\` stands for `/` in a path that then leads under a root.
    pub takes_backslashes: bool,
}

impl Roots {
    /// From absolute paths, which need not exist.
    pub fn new(spellings: &[PathBuf]) -> Roots {
        Roots::resolved_by(spellings, canonical)
    }

    /// As [`new`](Roots::new). What `resolve` gives counts as having no links.
    pub fn resolved_by(spellings: &[PathBuf], resolve: impl Fn(&Path) -> PathBuf) -> Roots {
        let mut roots = Roots::default();
        for (spelling, real) in spellings.iter().map(|path| (tidy(path), resolve(path))) {
            if spelling != real {
                roots.aliases.push((spelling, real.clone()));
            }
            if !roots.canonical.contains(&real) {
                let on_disk = nearest_real_folder(&real);
                if on_disk != real {
                    roots.missing.push((real.clone(), bytes_of(on_disk).len()));
                }
                roots.canonical.push(real);
            }
        }
        roots.canonical.sort_by_key(|root| std::cmp::Reverse(bytes_of(root).len()));
        roots
    }

    /// The deepest root.
    pub fn first(&self) -> Option<&Path> {
        self.canonical.first().map(PathBuf::as_path)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Path> {
        self.canonical.iter().map(PathBuf::as_path)
    }

    /// The name of `path` under each root that holds it, nearest first.
    #[inline]
    pub fn names<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a [u8]> {
        self.canonical.iter().filter_map(move |root| name_inside(path, root))
    }

    /// Whether the view may have something to say about exactly this path.
    #[inline]
    pub fn include(&self, path: &Path) -> bool {
        self.names(path).next().is_some()
            || self.aliases.iter().any(|(alias, _)| name_inside(path, alias).is_some())
            || self.steps_to_missing(path).next().is_some()
    }

    /// Whether `path` is a root or holds one. It then has no links in it.
    pub fn lie_below(&self, path: &Path) -> bool {
        self.canonical.iter().any(|root| name_inside(root, path).is_some())
    }

    /// Whether they may [`include`](Roots::include) a path that starts at `folder` and never goes up.
    pub fn can_be_reached_from(&self, folder: &Path) -> bool {
        self.include(folder)
            || self.lie_below(folder)
            || self.aliases.iter().any(|(alias, _)| name_inside(alias, folder).is_some())
    }

    /// The children that `folder` must seem to have, so that each root that is not on disk can be walked to.
    #[inline]
    pub(super) fn steps_to_missing(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let near = self.missing.iter().filter(|(_, on_disk)| *on_disk <= bytes_of(folder).len());
        let below = near.filter_map(|(root, _)| name_inside(root, folder));
        below.filter_map(|rest| rest.split(|byte| *byte == b'/').next()).filter(|step| !step.is_empty()).map(path_of)
    }

    /// Respells a path that is under an alias. The alias itself is a link, and stays one unless links are followed.
    #[inline]
    pub fn unalias(&self, path: &Path, follow: bool) -> Option<PathBuf> {
        self.aliases.iter().find_map(|(alias, real)| {
            let rest = name_inside(path, alias).filter(|rest| follow || !rest.is_empty())?;
            Some(tidy(&real.join(path_of(rest))))
        })
    }
}
