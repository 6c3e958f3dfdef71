//! Turns a path as a program gives it into an absolute one without `.` and `..`.

use std::borrow::Cow;
use std::ffi::{CStr, c_int};

use lpak_format::name;
use rustix::fs::{Mode, OFlags, ResolveFlags};

use super::base_folder::with_base;
use super::roots::Roots;
use super::spot::{Spot, What};
use super::start::View;
use crate::base::errno::{Errno, Result};
use crate::base::kernel;
use crate::children::library;
use crate::files::{copy, ghost};

const MAX_LINKS: usize = 40;

pub struct Located<'a> {
    pub path: Cow<'a, [u8]>,
    /// Whether the kernel could not follow the path as it was given, because that leads through the tree.
    pub is_respelled: bool,
    /// Whether `path` still has `..` in it, which only a walk can resolve.
    pub needs_walk: bool,
    pub crossed_link_in_home: bool,
}

fn parts(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|byte| *byte == b'/').filter(|part| !matches!(*part, b"" | b"."))
}

fn climbs(path: &[u8]) -> bool {
    !name::is_resolved(path) && parts(path).any(|part| part == b"..")
}

pub fn wants_folder(path: &[u8]) -> bool {
    path.ends_with(b"/") || path.ends_with(b"/.")
}

/// The usual case of a path that is outside every root: it is absolute and tidy.
#[inline]
pub fn is_plainly_outside(roots: &Roots, path: &[u8]) -> bool {
    matches!(path, [b'/', rest @ ..] if !rest.is_empty() && !roots.reach(path) && name::is_resolved(rest))
}

/// `None` for a path that is outside every root, as far as its spelling shows. Makes no system call, except to ask
/// what a descriptor is.
#[inline]
pub fn locate<'a>(roots: &Roots, folder: c_int, path: &'a [u8], follow: bool) -> Option<Located<'a>> {
    let (absolute, is_ghost) = match path {
        _ if path.len() >= libc::PATH_MAX as usize => return None,
        [] => return None,
        [b'/', ..] => (Cow::Borrowed(path), false),
        _ => with_base(roots, folder, climbs(path), |base| {
            (Cow::Owned([&base.path, &b"/"[..], path].concat()), base.is_ghost)
        })?,
    };
    let is_tidy = absolute.len() > 1 && name::is_resolved(&absolute[1..]);
    if !is_tidy && climbs(&absolute) {
        return (is_ghost || passes_through(roots, &absolute)).then_some(Located {
            path: absolute,
            is_respelled: is_ghost,
            needs_walk: true,
            crossed_link_in_home: false,
        });
    }
    let path = if is_tidy { absolute } else { tidy(absolute) };
    (is_ghost || roots.reach(&path)).then(|| Located {
        path: roots.unalias(path, follow),
        is_respelled: is_ghost,
        needs_walk: false,
        crossed_link_in_home: false,
    })
}

fn tidy(path: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if parts(&path).map(|part| part.len() + 1).sum::<usize>() == path.len() {
        return path;
    }
    Cow::Owned(parts(&path).flat_map(|part| b"/".iter().chain(part)).copied().collect())
}

/// Whether the path is in reach at its end, or at any point where it turns upwards.
fn passes_through(roots: &Roots, path: &[u8]) -> bool {
    let mut at = Vec::with_capacity(path.len());
    for part in parts(path) {
        match part {
            b".." if roots.reach(&at) => return true,
            b".." => at.truncate(kernel::parent(&at).len()),
            _ => at.extend(b"/".iter().chain(part)),
        }
    }
    roots.reach(&at)
}

/// The path with its links resolved, if there are any. A link on disk can lead into the tree from anywhere.
pub fn through_links(view: &View, folder: c_int, path: &CStr, follow: bool) -> Option<Located<'static>> {
    if let Some(own) = library::unmirrored(path.to_bytes()) {
        return walk(view, own, follow).ok().map(|located| Located { is_respelled: true, ..located });
    }
    let flags = OFlags::PATH | OFlags::CLOEXEC | if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
    match rustix::fs::openat2(kernel::borrow(folder), path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(_) | Err(Errno::NOENT) => None,
        Err(_) => walk(view, &absolute(view, folder, path.to_bytes())?, follow).ok(),
    }
}

pub fn absolute(view: &View, folder: c_int, path: &[u8]) -> Option<Vec<u8>> {
    match path {
        [] => None,
        [b'/', ..] => Some(path.to_vec()),
        _ => with_base(&view.setup.roots, folder, true, |base| [&base.path, &b"/"[..], path].concat()),
    }
}

/// Where a link leads, with the shim's own stand-ins in `/proc` shown as what they stand for.
pub fn link_target(path: &[u8]) -> Result<Vec<u8>> {
    let target = kernel::read_link(path)?;
    Ok(unmasked(&target).unwrap_or(target))
}

pub fn unmasked(target: &[u8]) -> Option<Vec<u8>> {
    ghost::path_in(target)
        .or_else(|| copy::label_in(target).map(|(_, path)| path.to_vec()).filter(|path| !path.is_empty()))
}

/// Resolves an absolute path one part at a time, as the kernel would if the tree were on disk.
pub fn walk(view: &View, path: &[u8], follow: bool) -> Result<Located<'static>> {
    let mut pending: Vec<Vec<u8>> = parts(path).rev().map(<[u8]>::to_vec).collect();
    let (mut at, mut links, mut is_respelled, mut crossed_link_in_home) = (Vec::new(), 0, false, false);
    while let Some(part) = pending.pop() {
        let above = at.len();
        if part == b".." {
            at.truncate(kernel::parent(&at).len());
            continue;
        }
        at.extend(b"/".iter().chain(&part));
        let is_last = pending.is_empty();
        if view.setup.roots.lie_below(&at) {
            is_respelled |= view.setup.roots.reach(&at);
            continue;
        }
        let next_climbs = pending.last().is_some_and(|next| next == b"..");
        let target = match Spot::at(view, &at)?.what {
            What::Real if is_last && !follow => continue,
            What::Real => match link_target(&at) {
                Ok(target) => target,
                Err(_) if is_last => continue,
                Err(Errno::INVAL) if next_climbs && kernel::real_folder(&at).is_none() => return Err(Errno::NOTDIR),
                Err(Errno::INVAL) => continue,
                // A working directory that has been removed still has a parent.
                Err(Errno::NOENT) if next_climbs && part.ends_with(b" (deleted)") => continue,
                Err(cause) => return Err(cause),
            },
            What::Loose { path, is_link: true, .. } if follow || !is_last => {
                (is_respelled, crossed_link_in_home) = (true, true);
                kernel::read_link(path.as_bytes())?
            }
            What::Hidden if !is_last => return Err(Errno::NOENT),
            What::Packed(_) | What::Loose { .. } if !is_last => return Err(Errno::NOTDIR),
            _ => {
                is_respelled = true;
                continue;
            }
        };
        links += 1;
        if links > MAX_LINKS {
            return Err(Errno::LOOP);
        }
        at.truncate(if target.starts_with(b"/") { 0 } else { above });
        pending.extend(parts(&target).rev().map(<[u8]>::to_vec));
    }
    Ok(Located { path: at.into(), is_respelled, needs_walk: false, crossed_link_in_home })
}
