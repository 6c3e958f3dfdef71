//! The files that the game holds open. They are listed, so that closing one twice is an error and not a crash.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::error::{Code, Result};
use crate::stream::{Access, Buffered, Stream};

/// A mount has one, and each of its open files a clone.
#[derive(Clone, Default)]
pub struct Users(Arc<()>);

impl Users {
    pub fn any(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// A `PHYSFS_File`.
#[repr(C)]
pub struct Handle {
    /// The one field that the header shows.
    opaque: usize,
    access: Access,
    /// Empty once it is closed.
    file: Mutex<Option<(Buffered, Users)>>,
}

/// By address.
static OPEN: Mutex<BTreeMap<usize, Arc<Handle>>> = Mutex::new(BTreeMap::new());

static FINISHES_AT_EXIT: AtomicBool = AtomicBool::new(false);

/// A game that exits without closing a file still has what it wrote, as it does with PhysicsFS.
extern "C" fn finish_replacements() {
    /// A thread that holds a lock may not exist any more.
    const PATIENCE: Duration = Duration::from_secs(1);
    // A later handler may start another.
    FINISHES_AT_EXIT.store(false, Relaxed);
    let all = OPEN.try_lock_for(PATIENCE).map(|open| Vec::from_iter(open.values().cloned())).unwrap_or_default();
    for handle in all.iter().filter(|handle| handle.access != Access::Read) {
        if let Some((file, _)) = handle.file.try_lock_for(PATIENCE).as_deref_mut().and_then(Option::as_mut)
            && file.is_replacing()
        {
            let _the_old_bytes_stay = file.finish();
        }
    }
}

impl Handle {
    /// The pointer is valid until it is closed.
    pub fn open(stream: Box<dyn Stream>, access: Access, users: Users) -> *const Handle {
        if stream.is_replacing() && !FINISHES_AT_EXIT.swap(true, Relaxed) {
            // SAFETY: the C library forgets the function if this library is unloaded, after running it.
            unsafe { libc::atexit(finish_replacements) };
        }
        let file = Mutex::new(Some((Buffered::new(stream, access), users)));
        let handle = Arc::new_cyclic(|own: &Weak<Handle>| Handle { opaque: own.as_ptr().addr(), access, file });
        let address = Arc::as_ptr(&handle);
        OPEN.lock().insert(address.addr(), handle);
        address
    }

    /// Takes any pointer.
    pub fn find(address: *const Handle) -> Result<Arc<Handle>> {
        OPEN.lock().get(&address.addr()).cloned().ok_or_else(|| Code::InvalidArgument.record())
    }

    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&mut Buffered) -> Result<T>) -> Result<T> {
        work(&mut self.file.lock().as_mut().ok_or_else(|| Code::InvalidArgument.record())?.0)
    }

    /// Closes it, whatever is still in its buffer.
    pub fn discard(&self) {
        // Dropping a stream can call the game, or close another handle, so no lock is held by then.
        let listed = OPEN.lock().remove(&self.opaque);
        let file = self.file.lock().take();
        drop((file, listed));
    }
}

/// Closes every handle, unless a write cannot be finished.
pub fn close_all() -> Result<()> {
    let all = Vec::from_iter(OPEN.lock().values().cloned());
    let mut outcome = Ok(());
    // One file that cannot be saved must not keep the others from it.
    for handle in all.iter().filter(|handle| handle.access != Access::Read) {
        match handle.with(Buffered::finish) {
            Ok(()) => handle.discard(),
            Err(_) => outcome = Err(Code::FilesStillOpen.record()),
        }
    }
    if outcome.is_ok() {
        all.iter().for_each(|handle| handle.discard());
    }
    outcome
}
