//! Takes a program's locks on the real files, so that they hold against a second copy of the game too.
//!
//! A packed file's go on an empty stand-in, as do those of a file that this mount has claimed for itself.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::fs::MemfdFlags;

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

fn stand_in_of(stand_ins: &mut HashMap<u64, File>, node: u64) -> io::Result<&File> {
    Ok(match stand_ins.entry(node) {
        Entry::Occupied(stand_in) => stand_in.into_mut(),
        Entry::Vacant(none) => none.insert(rustix::fs::memfd_create("lock", MemfdFlags::CLOEXEC)?.into()),
    })
}

#[derive(Default)]
pub(crate) struct Locks(Mutex<State>);

impl Locks {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With no `real` file, they go on the node's stand-in.
    pub(crate) fn held_by(
        &self,
        holder: Holder,
        handle: u64,
        real: Option<&File>,
        can_write: bool,
    ) -> io::Result<Arc<Held>> {
        let State { held, stand_ins, .. } = &mut *self.state();
        if let Some((own, last_handle)) = held.get_mut(&holder) {
            *last_handle = handle;
            return Ok(own.clone());
        }
        let file = match real {
            Some(file) => file,
            None => stand_in_of(stand_ins, holder.node)?,
        };
        let own = Arc::new(Held::new(file, can_write)?);
        held.insert(holder, (own.clone(), handle));
        Ok(own)
    }

    /// Moves a node's locks to its first copy.
    pub(crate) fn follow_copy(&self, node: u64, copy: &File) -> io::Result<()> {
        let state = self.state();
        let mut of_node = state.held.iter().filter(|(holder, _)| holder.node == node);
        of_node.try_for_each(|(_, (held, _))| held.move_to(copy))
    }

    /// Keeps every process outside this mount from locking `range` of `file`, until the result is dropped. `None` if one
    /// has. The node's own locks move to its stand-in, where the claim is not in their way.
    pub(crate) fn claim(&self, node: u64, file: &File, range: (u64, u64)) -> io::Result<Option<Held>> {
        let claim = Held::new(file, true)?;
        match self.retry(|| claim.try_lock(Lock { kind: libc::F_WRLCK, range: Some(range) }), None) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            outcome => outcome?,
        }
        let stand_in = stand_in_of(&mut self.state().stand_ins, node)?.try_clone()?;
        self.follow_copy(node, &stand_in)?;
        Ok(Some(claim))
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

#[cfg(test)]
mod tests {
    use lpak_testing::Scratch;

    use super::*;

    const READ: i32 = libc::F_RDLCK;
    const WRITE: i32 = libc::F_WRLCK;

    /// Each owner has a handle with its own number.
    fn takes(locks: &Locks, real: Option<&File>, owner: u64, kind: i32, range: Option<(u64, u64)>) -> bool {
        locks.held_by(Holder { node: 7, owner }, owner, real, true).unwrap().try_lock(Lock { kind, range }).is_ok()
    }

    fn real_file(scratch: &Scratch) -> File {
        File::options().read(true).write(true).open(scratch.write("save", "")).unwrap()
    }

    #[test]
    fn only_ranges_that_overlap_and_are_not_both_for_reading_conflict() {
        let locks = Locks::default();
        assert!(takes(&locks, None, 1, READ, Some((0, 9))) && takes(&locks, None, 2, READ, Some((5, 14))));
        assert!(!takes(&locks, None, 3, WRITE, Some((14, 20))) && takes(&locks, None, 3, WRITE, Some((15, 20))));
        assert!(takes(&locks, None, 1, WRITE, Some((0, 4))) && !takes(&locks, None, 1, WRITE, Some((0, 5))));
        assert!(takes(&locks, None, 4, WRITE, None) && !takes(&locks, None, 5, READ, None));
    }

    #[test]
    fn locks_end_with_their_owner_or_their_handle() {
        let locks = Locks::default();
        assert!(takes(&locks, None, 1, WRITE, Some((0, 0))) && takes(&locks, None, 2, WRITE, None));
        locks.end_owner(Holder { node: 8, owner: 1 });
        assert!(!takes(&locks, None, 3, READ, Some((0, 0))));
        locks.end_owner(Holder { node: 7, owner: 1 });
        assert!(takes(&locks, None, 3, READ, Some((0, 0))) && !takes(&locks, None, 3, READ, None));
        locks.end_handle(2);
        assert!(takes(&locks, None, 3, READ, None));
        locks.end_handle(3);
        assert!(locks.state().held.is_empty() && locks.state().stand_ins.is_empty());
    }

    #[test]
    fn what_is_left_of_a_lock_moves_to_the_first_copy_and_holds_against_another_mount() {
        let (locks, other_mount, scratch) = (Locks::default(), Locks::default(), Scratch::default());
        let copy = real_file(&scratch);
        assert!(takes(&locks, None, 1, READ, Some((0, 29))) && takes(&locks, None, 1, libc::F_UNLCK, Some((10, 19))));
        locks.follow_copy(7, &copy).unwrap();
        let is_free = [9, 10, 19, 20, 30].map(|at| takes(&other_mount, Some(&copy), 1, WRITE, Some((at, at))));
        assert_eq!(is_free, [false, true, true, false, true]);
    }

    #[test]
    fn a_claim_excludes_the_locks_of_others_and_is_excluded_by_them() {
        let (locks, outside, scratch) = (Locks::default(), Locks::default(), Scratch::default());
        let file = real_file(&scratch);
        assert!(takes(&locks, Some(&file), 1, READ, Some((200, 200))));
        let claim = locks.claim(7, &file, (128, 128)).unwrap();
        assert!(claim.is_some() && !takes(&outside, Some(&file), 1, READ, Some((128, 128))));
        assert!(takes(&locks, None, 1, READ, Some((128, 128))) && !takes(&locks, None, 2, WRITE, Some((200, 200))));
        drop(claim);
        assert!(takes(&outside, Some(&file), 1, READ, Some((128, 128))));
        assert!(locks.claim(7, &file, (128, 128)).unwrap().is_none());
    }

    #[test]
    fn an_interrupt_ends_a_wait_even_if_it_comes_first() {
        let locks = Locks::default();
        locks.interrupt(5);
        let waited = locks.retry(|| Err(io::ErrorKind::WouldBlock.into()), Some(5));
        assert_eq!(waited.unwrap_err().raw_os_error(), Some(libc::EINTR));
    }
}
