//! Takes a program's locks on the real files, so that they hold against a second copy of the game too.
//!
//! A packed file's go on an empty stand-in.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::fs::MemfdFlags;

use crate::handles::Contents;
use crate::held::{Held, Lock};

/// The kernel tells of a last `close` only after that has returned, so its locks may seem held for this long.
const CLOSING: Duration = Duration::from_millis(20);
const REMEMBERED_INTERRUPTS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Holder {
    pub(crate) node: u64,
    pub(crate) owner: u64,
}

#[derive(Default)]
struct State {
    /// With the handle through which each was last used.
    held: HashMap<Holder, (Arc<Held>, u64)>,
    stand_ins: HashMap<u64, File>,
    interrupted: VecDeque<u64>,
}

#[derive(Default)]
pub(crate) struct Locks(Mutex<State>);

impl Locks {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn held_by(&self, holder: Holder, handle: u64, contents: &Contents) -> io::Result<Arc<Held>> {
        let State { held, stand_ins, .. } = &mut *self.state();
        if let Some((own, last_handle)) = held.get_mut(&holder) {
            *last_handle = handle;
            return Ok(own.clone());
        }
        let file = match (contents, stand_ins.entry(holder.node)) {
            (Contents::Disk(file), _) => file,
            (_, Entry::Occupied(stand_in)) => stand_in.into_mut(),
            (_, Entry::Vacant(none)) => none.insert(rustix::fs::memfd_create("lock", MemfdFlags::CLOEXEC)?.into()),
        };
        let own = Arc::new(Held::new(file, contents.can_write())?);
        held.insert(holder, (own.clone(), handle));
        Ok(own)
    }

    /// Moves a node's locks to its first copy.
    pub(crate) fn follow_copy(&self, node: u64, copy: &File) -> io::Result<()> {
        let state = self.state();
        let mut of_node = state.held.iter().filter(|(holder, _)| holder.node == node);
        of_node.try_for_each(|(_, (held, _))| held.move_to(copy))
    }

    /// Keeps every other server from claiming `file`, until the result is dropped. `None` if one has it.
    pub(crate) fn claim(&self, file: &File) -> io::Result<Option<File>> {
        let (claim, alone) = (file.try_clone()?, Lock { kind: libc::F_WRLCK, range: None });
        match self.retry(|| alone.try_on(&claim), None) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => Ok(None),
            outcome => outcome.map(|()| Some(claim)),
        }
    }

    /// Closing any descriptor of a file ends a process's locks on it.
    pub(crate) fn end_owner(&self, holder: Holder) {
        self.state().held.remove(&holder);
    }

    pub(crate) fn end_handle(&self, handle: u64) {
        let State { held, stand_ins, .. } = &mut *self.state();
        held.retain(|_, (_, last_handle)| *last_handle != handle);
        stand_ins.retain(|node, _| held.keys().any(|holder| holder.node == *node));
    }

    /// It may come before its request has begun to wait.
    pub(crate) fn interrupt(&self, request: u64) {
        let interrupted = &mut self.state().interrupted;
        interrupted.truncate(REMEMBERED_INTERRUPTS);
        interrupted.push_front(request);
    }

    /// Tries for a moment, or until the `blocking` request is interrupted. It polls, since nothing could wake a thread
    /// from the real call when the program is signalled.
    pub(crate) fn retry(&self, attempt: impl Fn() -> io::Result<()>, blocking: Option<u64>) -> io::Result<()> {
        let began = Instant::now();
        loop {
            std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(20)));
            let goes_on = blocking.is_some() || began.elapsed() < CLOSING;
            match attempt() {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock && goes_on => {}
                outcome => return outcome,
            }
            if blocking.is_some_and(|request| self.state().interrupted.contains(&request)) {
                return Err(io::Error::from_raw_os_error(libc::EINTR));
            }
        }
    }
}
