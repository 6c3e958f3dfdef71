use std::sync::Arc;

use arc_swap::ArcSwap;
use lpak_format::Name;

use crate::mounting::Stack;
use crate::snapshot::Snapshot;
use crate::{Options, Result};
use lpak_files::ForkSafeLock;

/// A tree of sources in which a later one shadows an earlier one. It never falls back to the disk.
///
/// Clones share the tree. Any thread may mount and unmount while others read, and readers never wait.
#[derive(Clone)]
pub struct Vfs {
    pub(super) shared: Arc<Shared>,
    /// The only folder of home that this handle may write in.
    pub(super) write_scope: Option<Name>,
}

pub(super) struct Shared {
    current: ArcSwap<Snapshot>,
    editing: ForkSafeLock,
    #[cfg(feature = "watch")]
    pub(super) watcher: std::sync::Mutex<crate::watch::Watcher>,
}

impl Default for Vfs {
    fn default() -> Vfs {
        Vfs::new()
    }
}

impl std::fmt::Debug for Vfs {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Vfs").field("mounts", &self.mounts()).finish_non_exhaustive()
    }
}

impl Vfs {
    /// An empty tree.
    pub fn new() -> Vfs {
        Vfs::with_options(Options::new())
    }

    /// An empty tree that treats its sources as `options` says.
    pub fn with_options(options: Options) -> Vfs {
        Vfs::over(Stack::with_options(options))
    }

    pub(super) fn over(stack: Stack) -> Vfs {
        let shared = Shared {
            current: ArcSwap::from_pointee(Snapshot::new(stack)),
            editing: ForkSafeLock::new(),
            #[cfg(feature = "watch")]
            watcher: Default::default(),
        };
        Vfs { shared: Arc::new(shared), write_scope: None }
    }

    #[inline]
    pub(crate) fn now(&self) -> arc_swap::Guard<Arc<Snapshot>> {
        self.shared.current.load()
    }

    /// Changes a copy of the stack, and puts it in place if that succeeds.
    pub(super) fn edit<T>(&self, change: impl FnOnce(&mut Stack) -> Result<T>) -> Result<T> {
        let _lock = self.shared.editing.lock();
        let mut stack = self.now().stack.clone();
        let outcome = change(&mut stack)?;
        self.shared.current.store(Arc::new(Snapshot::new(stack)));
        Ok(outcome)
    }
}

/// What `vfs` has mounted now.
pub fn snapshot(vfs: &Vfs) -> Arc<Snapshot> {
    vfs.shared.current.load_full()
}
