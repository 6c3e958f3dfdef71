//! Takes a program's locks on the real files, so that they hold against a second copy of the game too.
//!
//! Each owner gets a descriptor of its own, and its locks are that descriptor's. A packed file's go on an empty stand-in.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, fcntl};
use rustix::fs::{FlockOperation, MemfdFlags};

use crate::handles::{Contents, path_of_open};

/// The kernel tells of a last `close` only after that has returned, so its locks may seem held for this long.
const CLOSING: Duration = Duration::from_millis(20);
const REMEMBERED_INTERRUPTS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Holder {
    pub(crate) node: u64,
    pub(crate) owner: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Lock {
    /// `F_RDLCK`, `F_WRLCK` or `F_UNLCK`.
    pub(crate) kind: i32,
    /// Its first and last byte, or `None` for `flock`.
    pub(crate) range: Option<(u64, u64)>,
}

#[derive(Default)]
struct State {
    /// With the handle through which each was last used.
    descriptors: HashMap<Holder, (Arc<File>, u64)>,
    stand_ins: HashMap<u64, File>,
    interrupted: VecDeque<u64>,
}

#[derive(Default)]
pub(crate) struct Locks(Mutex<State>);

const TO_THE_END: u64 = i64::MAX as u64;

fn record_of(kind: i32, (first, last): (u64, u64)) -> libc::flock {
    let l_len = if last >= TO_THE_END { 0 } else { (last - first + 1) as _ };
    libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: first as _, l_len, l_pid: 0 }
}

impl Lock {
    /// Fails with `WouldBlock` if another holds it.
    pub(crate) fn try_on(self, file: &File) -> io::Result<()> {
        let operation = match (self.range, self.kind) {
            (Some(range), kind) => return Ok(fcntl(file, FcntlArg::F_OFD_SETLK(&record_of(kind, range))).map(drop)?),
            (None, libc::F_RDLCK) => FlockOperation::NonBlockingLockShared,
            (None, libc::F_WRLCK) => FlockOperation::NonBlockingLockExclusive,
            (None, _) => FlockOperation::NonBlockingUnlock,
        };
        Ok(rustix::fs::flock(file, operation)?)
    }
}

/// The kind, range and process of a lock that is in the way. Its kind is `F_UNLCK` if there is none.
pub(crate) fn in_the_way(file: &File, kind: i32, range: (u64, u64)) -> io::Result<(i32, (u64, u64), u32)> {
    let mut found = record_of(kind, range);
    fcntl(file, FcntlArg::F_OFD_GETLK(&mut found))?;
    let last = if found.l_len == 0 { TO_THE_END } else { (found.l_start + found.l_len - 1) as u64 };
    Ok((found.l_type.into(), (found.l_start as u64, last), found.l_pid.max(0) as u32))
}

impl Locks {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn descriptor(&self, holder: Holder, handle: u64, contents: &Contents) -> io::Result<Arc<File>> {
        let State { descriptors, stand_ins, .. } = &mut *self.state();
        if let Some((file, last_handle)) = descriptors.get_mut(&holder) {
            *last_handle = handle;
            return Ok(file.clone());
        }
        let path = path_of_open(match (contents, stand_ins.entry(holder.node)) {
            (Contents::Disk(file), _) => file,
            (_, Entry::Occupied(stand_in)) => stand_in.into_mut(),
            (_, Entry::Vacant(none)) => none.insert(rustix::fs::memfd_create("lock", MemfdFlags::CLOEXEC)?.into()),
        });
        // The owner may lock through a handle that can write, later.
        let file = Arc::new(File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path))?);
        descriptors.insert(holder, (file.clone(), handle));
        Ok(file)
    }

    /// Closing any descriptor of a file ends a process's locks on it.
    pub(crate) fn end_owner(&self, holder: Holder) {
        self.state().descriptors.remove(&holder);
    }

    pub(crate) fn end_handle(&self, handle: u64) {
        let State { descriptors, stand_ins, .. } = &mut *self.state();
        descriptors.retain(|_, (_, last_handle)| *last_handle != handle);
        stand_ins.retain(|node, _| descriptors.keys().any(|holder| holder.node == *node));
    }

    /// It may come before its request has begun to wait.
    pub(crate) fn interrupt(&self, request: u64) {
        let interrupted = &mut self.state().interrupted;
        interrupted.truncate(REMEMBERED_INTERRUPTS);
        interrupted.push_front(request);
    }

    /// Polls, since nothing could wake a thread from the real call when the program is signalled.
    pub(crate) fn wait_for(&self, lock: Lock, file: &File, request: u64, blocks: bool) -> io::Result<()> {
        let began = Instant::now();
        loop {
            std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(20)));
            match lock.try_on(file) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock && (blocks || began.elapsed() < CLOSING) => {}
                outcome => return outcome,
            }
            if blocks && self.state().interrupted.contains(&request) {
                return Err(io::Error::from_raw_os_error(libc::EINTR));
            }
        }
    }
}
