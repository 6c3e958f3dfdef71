//! What all the game's handles to one real file have in common.
//!
//! PhysicsFS empties a file when it is opened to be written. Here the file keeps its bytes for now, and every handle moves
//! to its replacement, so the game sees no difference.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::{Arc, Weak};

use lpak_files::Identity;
use parking_lot::Mutex;

use super::replacement::Replacement;
use crate::error::complain;
use crate::os;

/// By the file that has the name on disk. No other lock is taken while this one is held.
static OPEN: Mutex<BTreeMap<Identity, Weak<SharedFile>>> = Mutex::new(BTreeMap::new());

pub struct SharedFile(Mutex<State>);

struct State {
    identity: Identity,
    /// Takes the place of each handle's own file, once that has been replaced.
    newer: Option<Arc<File>>,
    pending: Option<Replacement>,
}

impl SharedFile {
    /// `file` must stay open for as long as the result lives.
    pub fn of(file: &File) -> io::Result<Arc<SharedFile>> {
        let (identity, mut open) = (Identity::of(file)?, OPEN.lock());
        Ok(open.get(&identity).and_then(Weak::upgrade).unwrap_or_else(|| {
            let shared = Arc::new(SharedFile(Mutex::new(State { identity, newer: None, pending: None })));
            open.insert(identity, Arc::downgrade(&shared));
            shared
        }))
    }

    /// If the game has the file at `path` open.
    pub fn at(path: &Path) -> Option<Arc<SharedFile>> {
        if OPEN.lock().is_empty() {
            return None;
        }
        let identity = Identity::at(path).ok()?;
        OPEN.lock().get(&identity)?.upgrade()
    }

    /// The file that the game sees, unless that is a handle's own.
    pub fn newer(&self) -> Option<Arc<File>> {
        self.0.lock().newer.clone()
    }

    pub fn pending_metadata(&self) -> Option<Metadata> {
        self.0.lock().pending.as_ref()?.file().metadata().ok()
    }

    pub fn is_pending_in_this_process(&self) -> bool {
        self.0.lock().pending.as_ref().is_some_and(Replacement::is_of_this_process)
    }

    /// Makes it empty for the game. `own` was opened by `path`, to be written.
    pub fn empty(&self, own: &Arc<File>, path: &Path) -> io::Result<()> {
        let mut state = self.0.lock();
        if let Some(pending) = &mut state.pending {
            return pending.start_again();
        }
        if own.metadata()?.len() == 0 {
            return Ok(());
        }
        match Replacement::begin(own.clone(), path) {
            // No new file may be made in its folder.
            Err(cause)
                if matches!(cause.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) =>
            {
                own.set_len(0)
            }
            begun => {
                let pending = begun?;
                (state.newer, state.pending) = (Some(Arc::new(pending.file().try_clone()?)), Some(pending));
                Ok(())
            }
        }
    }

    pub fn write_at(&self, own: &File, bytes: &[u8], position: u64) -> io::Result<usize> {
        let State { newer, pending, .. } = &mut *self.0.lock();
        let written = os::write_at(newer.as_deref().unwrap_or(own), bytes, position);
        match (pending, &written) {
            (Some(pending), Ok(count)) => pending.note_write(position, &bytes[..*count]),
            (Some(pending), Err(cause)) if cause.kind() != io::ErrorKind::Interrupted => {
                pending.note_failed_write(position, bytes);
            }
            _ => {}
        }
        written
    }

    /// Gives any replacement the file's name. Fails if a write to it has failed.
    pub fn commit(self: &Arc<SharedFile>) -> io::Result<()> {
        let mut state = self.0.lock();
        let Some(pending) = &mut state.pending else { return Ok(()) };
        if !pending.is_whole() {
            return Err(io::Error::other("a write has failed"));
        }
        let named = pending.commit()?;
        let identity = Identity::of(&named)?;
        let mut open = OPEN.lock();
        open.remove(&state.identity);
        open.insert(identity, Arc::downgrade(self));
        *state = State { identity, newer: Some(named), pending: None };
        Ok(())
    }

    /// Throws away a replacement to which a write has failed, since the game is done with it.
    pub fn abandon_unless_whole(&self) {
        let mut state = self.0.lock();
        if let Some(torn) = state.pending.take_if(|pending| !pending.is_whole()) {
            complain(format_args!("{} could not be written whole, so it keeps its old bytes", torn.path().display()));
            state.newer = Some(torn.old());
        }
    }

    /// Call once the file has been removed. Its handles go on, with a file that will never have a name.
    pub fn note_removed(&self) {
        self.0.lock().pending = None;
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        let (identity, mut open) = (self.0.get_mut().identity, OPEN.lock());
        if open.get(&identity).is_some_and(|listed| listed.strong_count() == 0) {
            open.remove(&identity);
        }
    }
}
