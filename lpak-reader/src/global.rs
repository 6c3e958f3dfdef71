//! The process-wide tree, and how its index is found.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use lpak_archive::OneFile;
use lpak_files::ForkSafeLock;

use crate::error::complain;
use crate::paths::path_of;
use crate::{Result, Vfs};

/// The status of a process whose index will not mount: `EX_CONFIG` in `sysexits.h`.
pub const MISCONFIGURED: i32 = 78;

/// The index of the bundle that a process belongs to, for a helper that has none of its own. It is private to lpak.
pub const BUNDLE_VARIABLE: &str = "LPAK_BUNDLE";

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

/// The file of the running program. Empty if that is not known.
pub fn own_program() -> PathBuf {
    let program = std::env::current_exe().unwrap_or_default();
    let is_loader = |name: &str| name == "ld.so" || (name.starts_with("ld-") && name.contains(".so"));
    if !program.file_name().and_then(|name| name.to_str()).is_some_and(is_loader) {
        return program;
    }
    // After `ld.so OPTIONS PROGRAM ARGUMENTS`, the kernel still has the words that the loader has taken away.
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let given = line.split(|byte| *byte == 0).rev().nth(std::env::args_os().len()).map(path_of);
    given.map_or(program, |given| given.canonicalize().unwrap_or_else(|_| given.to_owned()))
}

/// The running program, if it has a pack appended. One that is damaged counts too, so that mounting it says so.
///
/// It comes before anything in the environment, which may be that of another game that started this one.
pub fn own_file() -> Option<PathBuf> {
    Some(own_program()).filter(|program| !matches!(OneFile::open(program), Ok(None)))
}

fn index_in(folder: &Path) -> Option<PathBuf> {
    Some(folder.join("packs.index")).filter(|index| lpak_files::settled(index, Path::symlink_metadata).is_ok())
}

/// The index that the running program was installed with.
pub fn index_beside_program() -> Option<PathBuf> {
    let program = own_program();
    index_in(program.parent()?).or_else(|| index_in(&program.parent()?.parent()?.join("Resources")))
}

/// The index to use if there is no [`own_file`]. `$LPAK_INDEX` is returned even if it is missing, so that mounting it fails.
pub fn discover(try_working_directory: bool) -> Option<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    variable("LPAK_INDEX")
        .or_else(index_beside_program)
        .or_else(|| variable(BUNDLE_VARIABLE))
        .or_else(|| index_in(try_working_directory.then_some(Path::new(""))?))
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
