//! Turns a path as a program gives it into an absolute one without `.` and `..`.

use std::borrow::Cow;
use std::ffi::c_int;

use lpak_format::name;
use lpak_reader::unstable::view::Roots;

use super::base_folder::with_base;
use crate::base::kernel::{self, as_path};

pub struct Located<'a> {
    pub path: Cow<'a, [u8]>,
    /// Whether the kernel could not follow the path as it was given, because that leads through the tree.
    pub is_respelled: bool,
    /// Whether `path` still has `..` in it, which only a walk can resolve.
    pub needs_walk: bool,
    pub crossed_link_in_home: bool,
    /// Whether its last part was a link in `/proc`, as with `/dev/stdout`. That means a file, whatever its name is now.
    pub names_open_file: bool,
}

/// Put before an absolute path, it leads to the same place, and the shim has no say there.
pub const PAST_THE_VIEW: &[u8] = b"/proc/thread-self/root/proc/self/root";

pub fn parts(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|byte| *byte == b'/').filter(|part| !matches!(*part, b"" | b"."))
}

fn climbs(path: &[u8]) -> bool {
    !name::is_resolved(path) && parts(path).any(|part| part == b"..")
}

/// The usual case of a path that is outside every root: it is absolute and tidy.
#[inline]
pub fn is_plainly_outside(roots: &Roots, path: &[u8]) -> bool {
    matches!(path, [b'/', rest @ ..] if !rest.is_empty() && !roots.include(as_path(path)) && name::is_resolved(rest))
        && !has_backslash_for_slash(roots, path)
}

#[inline]
fn has_backslash_for_slash(roots: &Roots, path: &[u8]) -> bool {
    roots.takes_backslashes && path.contains(&b'\\')
}

#[cold]
fn locate_with_slashes(roots: &Roots, folder: c_int, path: &[u8], follow: bool) -> Option<Located<'static>> {
    // A root's own name may have a backslash in it.
    let root = roots.names(as_path(path)).next().map_or(0, |name| path.len() - name.len());
    let mut slashed = path.to_vec();
    slashed[root..].iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    let located = locate_as_spelled(roots, folder, &slashed, follow)?;
    Some(Located { path: located.path.into_owned().into(), is_respelled: true, ..located })
}

/// `None` for a path that is outside every root, as far as its spelling shows. Makes no system call, except to ask
/// what a descriptor is.
#[inline]
pub fn locate<'a>(roots: &Roots, folder: c_int, path: &'a [u8], follow: bool) -> Option<Located<'a>> {
    if has_backslash_for_slash(roots, path) {
        return locate_with_slashes(roots, folder, path, follow);
    }
    locate_as_spelled(roots, folder, path, follow)
}

#[inline]
fn locate_as_spelled<'a>(roots: &Roots, folder: c_int, path: &'a [u8], follow: bool) -> Option<Located<'a>> {
    let (absolute, is_stand_in) = match path {
        _ if path.len() >= libc::PATH_MAX as usize => return None,
        [] => return None,
        [b'/', ..] => (Cow::Borrowed(path), false),
        _ => with_base(roots, folder, climbs(path), |base| {
            (Cow::Owned([&base.path, &b"/"[..], path].concat()), base.is_stand_in)
        })?,
    };
    let is_tidy = absolute.len() > 1 && name::is_resolved(&absolute[1..]);
    if !is_tidy && climbs(&absolute) {
        return (is_stand_in || passes_through(roots, &absolute)).then_some(Located {
            path: absolute,
            is_respelled: is_stand_in,
            needs_walk: true,
            crossed_link_in_home: false,
            names_open_file: false,
        });
    }
    let path = if is_tidy { absolute } else { tidy(absolute) };
    (is_stand_in || roots.include(as_path(&path))).then(|| Located {
        path: roots.unalias(as_path(&path), follow).map_or(path, |real| kernel::as_bytes(&real).to_vec().into()),
        is_respelled: is_stand_in,
        needs_walk: false,
        crossed_link_in_home: false,
        names_open_file: false,
    })
}

fn tidy(path: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if parts(&path).map(|part| part.len() + 1).sum::<usize>() == path.len() {
        return path;
    }
    Cow::Owned(parts(&path).flat_map(|part| b"/".iter().chain(part)).copied().collect())
}

/// Whether the path is under a root at its end, or at any point where it turns upwards.
fn passes_through(roots: &Roots, path: &[u8]) -> bool {
    let mut at = Vec::with_capacity(path.len());
    for part in parts(path) {
        match part {
            b".." if roots.include(as_path(&at)) => return true,
            b".." => at.truncate(kernel::parent(&at).len()),
            _ => at.extend(b"/".iter().chain(part)),
        }
    }
    roots.include(as_path(&at))
}

pub fn absolute(roots: &Roots, folder: c_int, path: &[u8]) -> Option<Vec<u8>> {
    match path {
        [] => None,
        [b'/', ..] => Some(path.to_vec()),
        _ => with_base(roots, folder, true, |base| [&base.path, &b"/"[..], path].concat()),
    }
}
