//! Calls that change the filesystem.

use std::os::fd::AsRawFd;

use super::prelude::*;
use crate::view::base_folder;
use crate::view::writes::Change::{self, Add, Modify, Remove, Replace};

fn changing(
    change: Change,
    folder: c_int,
    path: CPath<'_>,
    follow: bool,
    real: impl FnMut(c_int, CPath<'_>) -> c_int,
) -> c_int {
    Request::new(Operation::Write, path).at(folder).following(follow).route(|spot| spot.change(change), real)
}

fn modifying(path: CPath<'_>, follow: bool, mut real: impl FnMut(CPath<'_>) -> c_int) -> c_int {
    changing(Modify, AT_FDCWD, path, follow, |_, path| real(path))
}

fn modifying_at(
    folder: c_int,
    path: CPath<'_>,
    flags: c_int,
    mut real: impl FnMut(c_int, CPath<'_>) -> c_int,
) -> c_int {
    if path.is_null() || (path.bytes().is_empty() && flags & libc::AT_EMPTY_PATH != 0) {
        return unless_packed(folder, |folder| real(folder, path));
    }
    changing(Modify, folder, path, flags & libc::AT_SYMLINK_NOFOLLOW == 0, real)
}

fn unless_packed(fd: c_int, real: impl FnOnce(c_int) -> c_int) -> c_int {
    if !status::is_packed(fd) {
        return real(fd);
    }
    status::own_folder_behind(fd).map_or_else(|| fail(Errno::ROFS), |folder| real(folder.as_raw_fd()))
}

/// Calls `make` on the template, or on its counterpart in home, and gives the program the letters that were chosen.
///
/// # Safety
/// `template` is a C string that can be written.
unsafe fn making_temporary(template: *mut c_char, suffix: c_int, make: impl Fn(*mut c_char) -> c_int) -> c_int {
    // SAFETY: the caller's promise. Only the six letters before the suffix are written.
    unsafe {
        let given = CPath::from_ptr(template).text().to_owned();
        let from_end = 6 + suffix.max(0) as usize;
        changing(Add, AT_FDCWD, given.as_c_str().into(), false, |_, path| {
            let mut chosen = path.text().to_bytes_with_nul().to_vec();
            let outcome = make(chosen.as_mut_ptr().cast());
            if let Some((from, to)) = path
                .bytes()
                .len()
                .checked_sub(from_end)
                .zip(given.count_bytes().checked_sub(from_end))
                .filter(|_| outcome >= 0)
            {
                template.add(to).copy_from_nonoverlapping(chosen[from..].as_ptr().cast(), 6);
            }
            outcome
        })
    }
}

fn link_source(spot: &Spot<'_>) -> Result<Answer<c_int>> {
    match &spot.what {
        What::Loose { layer, .. } if layer.is_home => spot.on_disk(),
        What::Real => Ok(Answer::Pass),
        What::Folder(_) => Err(Errno::PERM),
        _ => Err(Errno::XDEV),
    }
}

hooks! {
    fn mkdirat (folder: c_int, path: CPath<'_>, mode: mode_t) -> c_int {
        changing(Add, folder, path, false, |folder, path| mkdirat::real(folder, path, mode))
    }

    fn mkdir (path: CPath<'_>, mode: mode_t) -> c_int {
        changing(Add, AT_FDCWD, path, false, |_, path| mkdir::real(path, mode))
    }

    fn mknodat (folder: c_int, path: CPath<'_>, mode: mode_t, device: u64) -> c_int {
        changing(Add, folder, path, false, |folder, path| mknodat::real(folder, path, mode, device))
    }

    #[alone]
    fn mknod (path: CPath<'_>, mode: mode_t, device: u64) -> c_int {
        mknodat(AT_FDCWD, path, mode, device)
    }

    #[alone]
    fn mkfifoat (folder: c_int, path: CPath<'_>, mode: mode_t) -> c_int {
        mknodat(folder, path, mode | libc::S_IFIFO, 0)
    }

    #[alone]
    fn mkfifo (path: CPath<'_>, mode: mode_t) -> c_int {
        mkfifoat(AT_FDCWD, path, mode)
    }

    fn symlinkat (target: CPath<'_>, folder: c_int, path: CPath<'_>) -> c_int {
        changing(Add, folder, path, false, |folder, path| symlinkat::real(target, folder, path))
    }

    #[alone]
    fn symlink (target: CPath<'_>, path: CPath<'_>) -> c_int {
        symlinkat(target, AT_FDCWD, path)
    }

    fn linkat (old_folder: c_int, old: CPath<'_>, new_folder: c_int, new: CPath<'_>, flags: c_int) -> c_int {
        Request::new(Operation::Stat, old).at(old_folder).following(flags & libc::AT_SYMLINK_FOLLOW != 0).route(link_source, |old_folder, old| {
            changing(Add, new_folder, new, false, |new_folder, new| linkat::real(old_folder, old, new_folder, new, flags))
        })
    }

    #[alone]
    fn link (old: CPath<'_>, new: CPath<'_>) -> c_int {
        linkat(AT_FDCWD, old, AT_FDCWD, new, 0)
    }

    fn unlinkat (folder: c_int, path: CPath<'_>, flags: c_int) -> c_int {
        changing(Remove, folder, path, false, |folder, path| unlinkat::real(folder, path, flags))
    }

    fn unlink (path: CPath<'_>) -> c_int {
        changing(Remove, AT_FDCWD, path, false, |_, path| unlink::real(path))
    }

    fn rmdir (path: CPath<'_>) -> c_int {
        changing(Remove, AT_FDCWD, path, false, |_, path| rmdir::real(path))
    }

    fn remove (path: CPath<'_>) -> c_int {
        changing(Remove, AT_FDCWD, path, false, |_, path| remove::real(path))
    }

    fn renameat2 (old_folder: c_int, old: CPath<'_>, new_folder: c_int, new: CPath<'_>, flags: c_uint) -> c_int {
        let change = match flags {
            libc::RENAME_NOREPLACE => Add,
            libc::RENAME_EXCHANGE => Remove,
            _ => Replace,
        };
        let outcome = changing(Remove, old_folder, old, false, |old_folder, old| {
            changing(change, new_folder, new, false, |new_folder, new| renameat2::real(old_folder, old, new_folder, new, flags))
        });
        // The working directory may be inside what has moved.
        if outcome == 0 && start::setup().is_some() {
            base_folder::working_directory_changed();
        }
        outcome
    }

    #[alone]
    fn renameat (old_folder: c_int, old: CPath<'_>, new_folder: c_int, new: CPath<'_>) -> c_int {
        renameat2(old_folder, old, new_folder, new, 0)
    }

    #[alone]
    fn rename (old: CPath<'_>, new: CPath<'_>) -> c_int {
        renameat(AT_FDCWD, old, AT_FDCWD, new)
    }

    fn truncate | truncate64 (path: CPath<'_>, size: i64) -> c_int {
        changing(Change::Open { creates: false, truncates: false }, AT_FDCWD, path, true, |_, path| truncate::real(path, size))
    }

    fn chmod (path: CPath<'_>, mode: mode_t) -> c_int {
        modifying(path, true, |path| chmod::real(path, mode))
    }

    #[alone]
    fn lchmod (path: CPath<'_>, mode: mode_t) -> c_int {
        fchmodat(AT_FDCWD, path, mode, libc::AT_SYMLINK_NOFOLLOW)
    }

    fn fchmodat (folder: c_int, path: CPath<'_>, mode: mode_t, flags: c_int) -> c_int {
        modifying_at(folder, path, flags, |folder, path| fchmodat::real(folder, path, mode, flags))
    }

    fn fchmod (fd: c_int, mode: mode_t) -> c_int {
        unless_packed(fd, |fd| fchmod::real(fd, mode))
    }

    fn chown (path: CPath<'_>, user: u32, group: u32) -> c_int {
        modifying(path, true, |path| chown::real(path, user, group))
    }

    fn lchown (path: CPath<'_>, user: u32, group: u32) -> c_int {
        modifying(path, false, |path| lchown::real(path, user, group))
    }

    fn fchownat (folder: c_int, path: CPath<'_>, user: u32, group: u32, flags: c_int) -> c_int {
        modifying_at(folder, path, flags, |folder, path| fchownat::real(folder, path, user, group, flags))
    }

    fn fchown (fd: c_int, user: u32, group: u32) -> c_int {
        unless_packed(fd, |fd| fchown::real(fd, user, group))
    }

    fn utime (path: CPath<'_>, times: *const c_void) -> c_int {
        modifying(path, true, |path| utime::real(path, times))
    }

    fn utimes (path: CPath<'_>, times: *const c_void) -> c_int {
        modifying(path, true, |path| utimes::real(path, times))
    }

    fn lutimes (path: CPath<'_>, times: *const c_void) -> c_int {
        modifying(path, false, |path| lutimes::real(path, times))
    }

    fn futimesat (folder: c_int, path: CPath<'_>, times: *const c_void) -> c_int {
        modifying_at(folder, path, 0, |folder, path| futimesat::real(folder, path, times))
    }

    fn utimensat (folder: c_int, path: CPath<'_>, times: *const c_void, flags: c_int) -> c_int {
        modifying_at(folder, path, flags, |folder, path| utimensat::real(folder, path, times, flags))
    }

    fn futimens (fd: c_int, times: *const c_void) -> c_int {
        unless_packed(fd, |fd| futimens::real(fd, times))
    }

    fn futimes (fd: c_int, times: *const c_void) -> c_int {
        unless_packed(fd, |fd| futimes::real(fd, times))
    }

    fn setxattr (path: CPath<'_>, name: CPath<'_>, value: *const c_void, size: usize, flags: c_int) -> c_int {
        modifying(path, true, |path| setxattr::real(path, name, value, size, flags))
    }

    fn lsetxattr (path: CPath<'_>, name: CPath<'_>, value: *const c_void, size: usize, flags: c_int) -> c_int {
        modifying(path, false, |path| lsetxattr::real(path, name, value, size, flags))
    }

    fn fsetxattr (fd: c_int, name: CPath<'_>, value: *const c_void, size: usize, flags: c_int) -> c_int {
        unless_packed(fd, |fd| fsetxattr::real(fd, name, value, size, flags))
    }

    fn removexattr (path: CPath<'_>, name: CPath<'_>) -> c_int {
        modifying(path, true, |path| removexattr::real(path, name))
    }

    fn lremovexattr (path: CPath<'_>, name: CPath<'_>) -> c_int {
        modifying(path, false, |path| lremovexattr::real(path, name))
    }

    fn mkostemps | mkostemps64 (template: *mut c_char, suffix: c_int, flags: c_int) -> c_int {
        making_temporary(template, suffix, |template| mkostemps::real(template, suffix, flags))
    }

    #[alone]
    fn mkstemps | mkstemps64 (template: *mut c_char, suffix: c_int) -> c_int {
        mkostemps(template, suffix, 0)
    }

    #[alone]
    fn mkostemp | mkostemp64 (template: *mut c_char, flags: c_int) -> c_int {
        mkostemps(template, 0, flags)
    }

    #[alone]
    fn mkstemp | mkstemp64 (template: *mut c_char) -> c_int {
        mkostemps(template, 0, 0)
    }

    fn mkdtemp (template: *mut c_char) -> *mut c_char {
        let made = making_temporary(template, 0, |template| if mkdtemp::real(template).is_null() { -1 } else { 0 });
        if made == 0 { template } else { std::ptr::null_mut() }
    }
}
