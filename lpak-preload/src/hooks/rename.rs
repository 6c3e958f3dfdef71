//! The calls that have an old name and a new one.

use lpak_reader::unstable::view::Onto;

use super::prelude::*;
use crate::paths::base_folder;
use crate::routing;

fn end(folder: c_int, path: CPath<'_>) -> Request<'_> {
    Request::new(Operation::Write, path).at(folder).following(false)
}

#[hook]
pub unsafe fn linkat(old_folder: c_int, old: CPath<'_>, new_folder: c_int, new: CPath<'_>, flags: c_int) -> c_int {
    let from = end(old_folder, old).following(flags & libc::AT_SYMLINK_FOLLOW != 0);
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    routing::link(from, end(new_folder, new), &|old_folder, old, new_folder, new| unsafe {
        linkat::real(old_folder, old, new_folder, new, flags)
    })
}

#[hook(alone)]
pub unsafe fn link(old: CPath<'_>, new: CPath<'_>) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { linkat(AT_FDCWD, old, AT_FDCWD, new, 0) }
}

#[hook]
pub unsafe fn renameat2(old_folder: c_int, old: CPath<'_>, new_folder: c_int, new: CPath<'_>, flags: c_uint) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |old_folder, old: CPath<'_>, new_folder, new: CPath<'_>| unsafe {
        renameat2::real(old_folder, old, new_folder, new, flags)
    };
    let onto = match flags {
        libc::RENAME_NOREPLACE => Onto::Refuse,
        libc::RENAME_EXCHANGE => Onto::Exchange,
        _ => Onto::Replace,
    };
    let outcome = routing::rename(end(old_folder, old), end(new_folder, new), onto, &real);
    // The working directory may be inside what has moved.
    if outcome == 0 && state::setup().is_some() {
        base_folder::working_directory_changed();
    }
    outcome
}

#[hook(alone)]
pub unsafe fn renameat(old_folder: c_int, old: CPath<'_>, new_folder: c_int, new: CPath<'_>) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { renameat2(old_folder, old, new_folder, new, 0) }
}

#[hook(alone)]
pub unsafe fn rename(old: CPath<'_>, new: CPath<'_>) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { renameat(AT_FDCWD, old, AT_FDCWD, new) }
}
