//! The locks of one owner on one file. They are taken on a descriptor of its own.

use std::fs::File;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::fcntl::{FcntlArg, fcntl};
use rustix::fs::FlockOperation;

use crate::handles::path_of_open;

pub(crate) const TO_THE_END: u64 = i64::MAX as u64;

#[derive(Clone, Copy)]
pub(crate) struct Lock {
    /// `F_RDLCK`, `F_WRLCK` or `F_UNLCK`.
    pub(crate) kind: i32,
    /// Its first and last byte, or `None` for `flock`.
    pub(crate) range: Option<(u64, u64)>,
}

fn record_of(kind: i32, (first, last): (u64, u64)) -> libc::flock {
    let l_len = if last >= TO_THE_END { 0 } else { (last - first + 1) as _ };
    libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: first as _, l_len, l_pid: 0 }
}

impl Lock {
    /// Fails with `WouldBlock` if another holds it.
    fn try_on(self, file: &File) -> io::Result<()> {
        let operation = match (self.range, self.kind) {
            (Some(range), kind) => return Ok(fcntl(file, FcntlArg::F_OFD_SETLK(&record_of(kind, range))).map(drop)?),
            (None, libc::F_RDLCK) => FlockOperation::NonBlockingLockShared,
            (None, libc::F_WRLCK) => FlockOperation::NonBlockingLockExclusive,
            (None, _) => FlockOperation::NonBlockingUnlock,
        };
        Ok(rustix::fs::flock(file, operation)?)
    }

    /// The parts of it that stay when its owner asks for `new`.
    fn left_by(self, new: Lock) -> [Option<Lock>; 2] {
        let part = |first, last| Lock { range: Some((first, last)), ..self };
        match (self.range, new.range) {
            (None, None) => [None, None],
            (Some((first, last)), Some((from, to))) => [
                (first < from).then(|| part(first, last.min(from - 1))),
                (last > to).then(|| part(first.max(to + 1), last)),
            ],
            _ => [Some(self), None],
        }
    }
}

struct State {
    file: File,
    /// To take them again on a first copy.
    locks: Vec<Lock>,
}

impl Drop for State {
    /// A handle may share the descriptor, and then closing it would end nothing.
    fn drop(&mut self) {
        for lock in &self.locks {
            let _closing_is_next = Lock { kind: libc::F_UNLCK, ..*lock }.try_on(&self.file);
        }
    }
}

pub(crate) struct Held(Mutex<State>);

/// It can write if it may, since the owner may lock through a handle that can, later. The file's mode may have come to
/// forbid what `file` was opened for, and then that has to do.
fn own_descriptor(file: &File, can_write: bool) -> io::Result<File> {
    let path = path_of_open(file);
    match File::options().read(true).write(true).open(&path) {
        Ok(own) => Ok(own),
        Err(_) if can_write => file.try_clone(),
        Err(_) => File::open(&path).or_else(|_| file.try_clone()),
    }
}

impl Held {
    pub(crate) fn new(file: &File, can_write: bool) -> io::Result<Held> {
        Ok(Held(Mutex::new(State { file: own_descriptor(file, can_write)?, locks: Vec::new() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails with `WouldBlock` if another holds it.
    pub(crate) fn try_lock(&self, lock: Lock) -> io::Result<()> {
        let mut state = self.state();
        let outcome = lock.try_on(&state.file);
        // A `flock` that fails has let go of the earlier one.
        if outcome.is_ok() || lock.range.is_none() {
            state.locks = state.locks.iter().flat_map(|old| old.left_by(lock)).flatten().collect();
        }
        if outcome.is_ok() && lock.kind != libc::F_UNLCK {
            state.locks.push(lock);
        }
        outcome
    }

    /// The kind, range and process of a lock that is in the way. Its kind is `F_UNLCK` if there is none.
    pub(crate) fn in_the_way(&self, kind: i32, range: (u64, u64)) -> io::Result<(i32, (u64, u64), u32)> {
        let mut found = record_of(kind, range);
        fcntl(&self.state().file, FcntlArg::F_OFD_GETLK(&mut found))?;
        let last = if found.l_len == 0 { TO_THE_END } else { (found.l_start + found.l_len - 1) as u64 };
        Ok((found.l_type.into(), (found.l_start as u64, last), found.l_pid.max(0) as u32))
    }

    /// A lock is lost only if a process outside the mount has just taken it on the copy.
    pub(crate) fn move_to(&self, copy: &File) -> io::Result<()> {
        let (file, mut state) = (own_descriptor(copy, false)?, self.state());
        let locks = state.locks.iter().copied().filter(|lock| lock.try_on(&file).is_ok()).collect();
        *state = State { file, locks };
        Ok(())
    }
}
