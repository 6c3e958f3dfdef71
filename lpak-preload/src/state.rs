//! What the hooks know of the tree: what is settled once for a process, and the view as it is now.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use lpak_archive::KeptOpen;
use lpak_files::ForkSafeLock;
use lpak_reader::unstable::tree::{Snapshot, snapshot};
use lpak_reader::unstable::view::{Roots, View, canonical};
use once_cell::race::OnceBox;

use crate::base::errno::Errno;
use crate::base::slot::{Latest, Reading};
use crate::base::{bypass, kernel};
use crate::bundled::BundledProgram;
use crate::inheritance::Inheritance;

pub struct Setup {
    pub roots: Roots,
    /// What packed files give as their device and owner.
    pub device: u64,
    pub owner: (u32, u32),
    /// Set in a bundle's program and its children.
    pub program: Option<BundledProgram>,
    /// `None` if there is no index to hand on.
    pub inheritance: Option<Inheritance>,
    /// Keeps the mounted set on disk through an update, for children.
    pub _hold: Option<KeptOpen>,
}

pub struct Current {
    snapshot: Arc<Snapshot>,
    pub setup: &'static Setup,
    /// Home's real path.
    pub home: Option<Vec<u8>>,
}

impl Current {
    /// Use it inside a `bypass`, unless its method says that it touches no disk.
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.snapshot.view(&self.setup.roots)
    }
}

static SETUP: OnceBox<Setup> = OnceBox::new();
static CURRENT: Latest<Current> = Latest::new();
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

/// `None` if every call is to go straight to libc.
#[inline]
pub fn setup() -> Option<&'static Setup> {
    SETUP.get().filter(|_| IS_ACTIVE.load(Acquire) && !bypass::is_on())
}

/// For code that already knows that the call is ours, and may be inside a `bypass`.
#[inline]
pub fn settled() -> Option<&'static Setup> {
    SETUP.get()
}

#[inline]
pub fn current() -> Option<Reading<'static, Current>> {
    CURRENT.read()
}

pub fn settle(setup: Setup) {
    IS_ACTIVE.store(setup.inheritance.is_some(), Release);
    SETUP.get_or_init(|| Box::new(setup));
    publish();
}

/// Shows the hooks the process-wide tree as it is now. Call it inside a `bypass`.
pub fn publish() {
    static PUBLISHING: ForkSafeLock = ForkSafeLock::new();
    let Some(setup) = SETUP.get() else { return };
    let _lock = PUBLISHING.lock();
    let Ok(snapshot) = lpak_reader::global().map(|vfs| snapshot(&vfs)) else { return };
    if !snapshot.tree().layers().is_empty() {
        IS_ACTIVE.store(true, Release);
    }
    let home = snapshot.home().map(|home| kernel::as_bytes(&canonical(home)).to_vec());
    if !CURRENT.replace(Current { snapshot, setup, home }) {
        kernel::complain(format_args!("cannot show a new mount to plain file calls: {}", Errno::BUSY));
    }
}
