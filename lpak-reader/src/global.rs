//! The process-wide tree, and how its index is found.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use lpak_archive::OneFile;
use lpak_files::ForkSafeLock;

use crate::error::complain;
use crate::{Result, Vfs};

/// The status of a process whose index will not mount: `EX_CONFIG` in `sysexits.h`.
pub const MISCONFIGURED: i32 = 78;

static GLOBAL: ArcSwapOption<Vfs> = ArcSwapOption::const_empty();

/// The process-wide tree, which [`fs`](crate::fs) reads.
///
/// The first use mounts the first index found: the executable's own pack, `$LPAK_INDEX`, `packs.index` beside the
/// executable, or in `../Resources` from there. With none, the tree is empty.
pub fn global() -> Result<Vfs> {
    with_global(Vfs::clone)
}

pub(crate) fn with_global<T>(work: impl FnOnce(&Vfs) -> T) -> Result<T> {
    static FIRST_USE: ForkSafeLock = ForkSafeLock::new();
    loop {
        if let Some(vfs) = &*GLOBAL.load() {
            return Ok(work(vfs));
        }
        let _first = FIRST_USE.lock();
        if GLOBAL.load().is_none() {
            let vfs = own_file().or_else(|| discover(false)).map_or_else(|| Ok(Vfs::new()), Vfs::from_index)?;
            vfs.warnings().iter().for_each(|warning| complain(format_args!("warning: {warning}")));
            // A tree that was set meanwhile stays.
            GLOBAL.compare_and_swap(&None::<Arc<Vfs>>, Some(Arc::new(vfs)));
        }
    }
}

/// Makes `vfs` the process-wide tree. No index is looked for after this.
pub fn set_global(vfs: Vfs) {
    GLOBAL.store(Some(Arc::new(vfs)));
}

/// Makes the process-wide tree an empty one, so that [`fs`](crate::fs) reads only the disk.
pub fn clear_global() {
    set_global(Vfs::new());
}

/// The running program, if it has a pack appended. One that is damaged counts too, so that mounting it says so.
///
/// It comes before anything in the environment, which may be that of another game that started this one.
pub fn own_file() -> Option<PathBuf> {
    std::env::current_exe().ok().filter(|program| !matches!(OneFile::open(program), Ok(None)))
}

/// The index to use if there is no [`own_file`]. `$LPAK_INDEX` is returned even if it is missing, so that mounting it fails.
pub fn discover(try_working_directory: bool) -> Option<PathBuf> {
    if let Some(path) = std::env::var_os("LPAK_INDEX").filter(|path| !path.is_empty()) {
        return Some(path.into());
    }
    let program = std::env::current_exe().unwrap_or_default();
    let beside = program.parent().map(PathBuf::from);
    let resources = beside.as_ref().and_then(|folder| Some(folder.parent()?.join("Resources")));
    let folders = [beside, resources, try_working_directory.then(PathBuf::new)];
    folders
        .into_iter()
        .flatten()
        .map(|folder| folder.join("packs.index"))
        .find(|index| lpak_files::settled(index, Path::symlink_metadata).is_ok())
}

/// What a constructor does.
pub fn mount_or_exit() {
    if let Err(cause) = global() {
        complain(cause);
        std::process::exit(MISCONFIGURED);
    }
}

/// Mounts `packs.index` before `main`. If that fails, the process says why and ends with status 78.
///
/// ```
/// lpak_reader::mount_before_main!();
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! mount_before_main {
    () => {
        $crate::unstable::process::ctor! {
            #[ctor(unsafe)]
            fn lpak_mount_before_main() {
                $crate::unstable::process::mount_or_exit();
            }
        }
    };
}
