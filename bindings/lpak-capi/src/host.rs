//! Lets the shim, which exports this API too, keep lpak's own file access away from its hooks.

use std::sync::{Arc, OnceLock};

use lpak_reader::unstable::tree::snapshot;
use lpak_reader::{Result, Vfs};

/// What a library that stands in front of libc's file calls wants to hear of.
pub struct Host {
    /// Runs its argument with this thread's file calls going straight to libc.
    pub unhooked: fn(&mut dyn FnMut()),
    /// Called, unhooked, after what is mounted in some tree has changed.
    pub tree_changed: fn(),
}

static HOST: OnceLock<Host> = OnceLock::new();

/// Only the first call counts.
pub fn set(host: Host) {
    HOST.get_or_init(|| host);
}

pub(crate) fn unhooked<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(host) = HOST.get() else { return work() };
    let (mut work, mut outcome) = (Some(work), None);
    (host.unhooked)(&mut || outcome = work.take().map(|work| work()));
    outcome.unwrap_or_else(|| Err(std::io::Error::other("the call was not made").into()))
}

/// Calls `work` with the caller's own tree, or the process-wide one.
fn with_tree<T>(vfs: Option<&Vfs>, work: impl FnOnce(&Vfs) -> Result<T>) -> Result<T> {
    match vfs {
        Some(own) => work(own),
        None => work(&lpak_reader::global()?),
    }
}

/// For a call that only looks names up. In a tree of archives that uses no file, and is spared the cost of unhooking.
pub(crate) fn reading<T>(vfs: Option<&Vfs>, work: impl FnOnce(&Vfs) -> Result<T>) -> Result<T> {
    with_tree(vfs, |vfs| {
        if HOST.get().is_some() && snapshot(vfs).tree().touches_disk() { unhooked(|| work(vfs)) } else { work(vfs) }
    })
}

pub(crate) fn writing<T>(vfs: Option<&Vfs>, work: impl FnOnce(&Vfs) -> Result<T>) -> Result<T> {
    unhooked(|| with_tree(vfs, work))
}

pub(crate) fn mounting<T>(vfs: Option<&Vfs>, work: impl FnOnce(&Vfs) -> Result<T>) -> Result<T> {
    writing(vfs, |vfs| {
        let before = snapshot(vfs);
        let outcome = work(vfs);
        if let Some(host) = HOST.get().filter(|_| !Arc::ptr_eq(&before, &snapshot(vfs))) {
            (host.tree_changed)();
        }
        outcome
    })
}
