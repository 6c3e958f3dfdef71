//! The places in the real filesystem where the tree appears.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::kernel;

/// Paths are absolute, with no trailing slash.
pub struct Roots {
    /// With no links in them. Longest first, so that the nearest root is asked first.
    canonical: Vec<Vec<u8>>,
    /// Other spellings, each with the one that it stands for.
    aliases: Vec<(Vec<u8>, Vec<u8>)>,
    /// Roots that are not on disk, each with the length of the part that is.
    missing: Vec<(Vec<u8>, usize)>,
}

/// What `path` is called inside `folder`: empty for the folder itself.
#[inline]
pub fn strip<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    match path.get(folder.len()) {
        Some(b'/') => path.starts_with(folder).then(|| &path[folder.len() + 1..]),
        Some(_) => None,
        None => (path == folder).then_some(&[]),
    }
}

fn bytes_of(path: &Path) -> Vec<u8> {
    let tidy: PathBuf = path.components().collect();
    if tidy == Path::new("/") { Vec::new() } else { tidy.as_os_str().as_bytes().to_vec() }
}

/// Resolves the links in as much of `path` as exists. Call it with the hooks bypassed.
pub fn canonical(path: &Path) -> Vec<u8> {
    match (path.canonicalize(), path.parent()) {
        (Ok(real), _) => bytes_of(&real),
        (Err(_), Some(parent)) => match path.file_name() {
            Some(own) => [&canonical(parent), &b"/"[..], own.as_bytes()].concat(),
            None => kernel::parent(&canonical(parent)).to_vec(),
        },
        (Err(_), None) => Vec::new(),
    }
}

impl Roots {
    pub fn new(spellings: &[PathBuf]) -> Roots {
        let mut roots = Roots { canonical: Vec::new(), aliases: Vec::new(), missing: Vec::new() };
        for (spelling, real) in spellings.iter().map(|path| (bytes_of(path), canonical(path))) {
            if spelling != real {
                roots.aliases.push((spelling, real.clone()));
            }
            if !roots.canonical.contains(&real) {
                let on_disk = kernel::nearest_real_folder(&real).len();
                roots.missing.extend((on_disk < real.len()).then(|| (real.clone(), on_disk)));
                roots.canonical.push(real);
            }
        }
        roots.canonical.sort_by_key(|root| std::cmp::Reverse(root.len()));
        roots
    }

    pub fn first(&self) -> &[u8] {
        self.canonical.first().map_or(&[], |root| root)
    }

    /// The name of `path` under each root that holds it.
    #[inline]
    pub fn names<'a>(&self, path: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.canonical.iter().filter_map(move |root| strip(path, root))
    }

    /// Whether the shim may have something to say about exactly this path.
    #[inline]
    pub fn reach(&self, path: &[u8]) -> bool {
        self.names(path).next().is_some()
            || self.aliases.iter().any(|(alias, _)| strip(path, alias).is_some())
            || self.steps_to_missing(path).next().is_some()
    }

    /// Whether `path` is a root or holds one. It then has no links in it.
    pub fn lie_below(&self, path: &[u8]) -> bool {
        self.canonical.iter().any(|root| strip(root, path).is_some())
    }

    /// Whether a path that starts at `folder` and never goes up can come into reach.
    pub fn concern(&self, folder: &[u8]) -> bool {
        self.reach(folder)
            || self.lie_below(folder)
            || self.aliases.iter().any(|(alias, _)| strip(alias, folder).is_some())
    }

    /// The children that `folder` must seem to have, so that each root that is not on disk can be walked to.
    #[inline]
    pub fn steps_to_missing(&self, folder: &[u8]) -> impl Iterator<Item = &[u8]> {
        let below = self
            .missing
            .iter()
            .filter(|(_, on_disk)| *on_disk <= folder.len())
            .filter_map(|(root, _)| strip(root, folder));
        below.filter_map(|rest| rest.split(|byte| *byte == b'/').next()).filter(|step| !step.is_empty())
    }

    /// Respells a path under an alias. The alias itself is a link, and stays one unless links are followed.
    #[inline]
    pub fn unalias<'a>(&self, path: Cow<'a, [u8]>, follow: bool) -> Cow<'a, [u8]> {
        let found =
            self.aliases.iter().find(|(alias, _)| strip(&path, alias).is_some_and(|rest| follow || !rest.is_empty()));
        found.map(|(alias, real)| [real, &path[alias.len()..]].concat()).map_or(path, Cow::Owned)
    }
}
