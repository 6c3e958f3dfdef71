//! Follows links, on disk and in home, as the kernel would if the tree were on disk. All of it uses the view, so it runs
//! inside a `bypass`.

use std::ffi::{CStr, c_int};

use lpak_reader::unstable::view::{View, What};
use rustix::fs::{Mode, OFlags, ResolveFlags};

use super::locate::{Located, absolute, parts};
use super::own_folder;
use crate::base::errno::{Errno, Result, of_reader};
use crate::base::kernel::{self, as_path};
use crate::stand_ins::label::Label;
use crate::stand_ins::{folder, mirror};

const MAX_LINKS: usize = 40;

/// Whether a path that the kernel did not find may lead into the tree all the same. It needs no `bypass`.
pub fn may_have_links(folder: c_int, path: &CStr, follow: bool) -> bool {
    let flags = OFlags::PATH | OFlags::CLOEXEC | if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
    let opened = rustix::fs::openat2(kernel::borrow(folder), path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    !matches!(opened, Ok(_) | Err(Errno::NOENT)) || mirror::unmirrored(path.to_bytes()).is_some()
}

/// The path with its links resolved, if that leads through the tree. A link on disk can do so from anywhere.
pub fn through_links(view: View<'_>, folder: c_int, path: &[u8], follow: bool) -> Option<Located<'static>> {
    if let Some(own) = mirror::unmirrored(path) {
        return walk(view, own, follow).ok().map(|located| Located { is_respelled: true, ..located });
    }
    walk(view, &absolute(view.roots(), folder, path)?, follow).ok().filter(|located| located.is_respelled)
}

/// Where a link leads, with the shim's own stand-ins in `/proc` shown as what they stand for.
pub fn link_target(path: &[u8]) -> Result<Vec<u8>> {
    let target = kernel::read_link(path)?;
    Ok(unmasked(&target).unwrap_or(target))
}

pub fn unmasked(target: &[u8]) -> Option<Vec<u8>> {
    let of_copy = || Label::decode(target).map(|label| label.path.to_vec()).filter(|path| !path.is_empty());
    let of_program = || crate::state::settled()?.program.as_ref()?.path_for(target);
    folder::decode(target).map(own_folder::path_now).or_else(of_copy).or_else(of_program)
}

/// Resolves an absolute path one part at a time.
pub fn walk(view: View<'_>, path: &[u8], follow: bool) -> Result<Located<'static>> {
    let mut pending: Vec<Vec<u8>> = parts(path).rev().map(<[u8]>::to_vec).collect();
    let (mut at, mut links, mut is_respelled, mut crossed_link_in_home) = (Vec::new(), 0, false, false);
    let mut names_open_file = false;
    while let Some(part) = pending.pop() {
        let above = at.len();
        if part == b".." {
            at.truncate(kernel::parent(&at).len());
            continue;
        }
        at.extend(b"/".iter().chain(&part));
        let is_last = pending.is_empty();
        if view.roots().lie_below(as_path(&at)) {
            is_respelled |= view.roots().include(as_path(&at));
            continue;
        }
        let next_climbs = pending.last().is_some_and(|next| next == b"..");
        let place = view.at(as_path(&at)).map_err(of_reader)?;
        let target = match &place.what {
            What::Real if is_last && !follow => continue,
            What::Real => match link_target(&at) {
                Ok(target) => target,
                Err(_) if is_last => continue,
                Err(Errno::INVAL) if next_climbs && kernel::real_folder(&at).is_none() => return Err(Errno::NOTDIR),
                Err(Errno::INVAL) => continue,
                // A working directory that has been removed still has a parent.
                Err(Errno::NOENT) if next_climbs && part.ends_with(b" (deleted)") => continue,
                Err(Errno::NOTDIR) if place.is_past_covered_file() => return Err(Errno::NOENT),
                Err(cause) => return Err(cause),
            },
            What::Loose { path, is_link: true, .. } if follow || !is_last => {
                (is_respelled, crossed_link_in_home) = (true, true);
                kernel::read_link(kernel::as_bytes(path))?
            }
            What::Hidden if !is_last => return Err(Errno::NOENT),
            What::Packed(_) | What::Loose { .. } if !is_last => return Err(Errno::NOTDIR),
            // A source's folder covers the link, which is therefore not followed.
            What::BehindLink => return Err(Errno::NOENT),
            _ => {
                is_respelled = true;
                continue;
            }
        };
        links += 1;
        names_open_file |= is_last && at.starts_with(b"/proc/");
        if links > MAX_LINKS {
            return Err(Errno::LOOP);
        }
        at.truncate(if target.starts_with(b"/") { 0 } else { above });
        pending.extend(parts(&target).rev().map(<[u8]>::to_vec));
    }
    Ok(Located { path: at.into(), is_respelled, needs_walk: false, crossed_link_in_home, names_open_file })
}
