//! Writing to a file in memory past the soft `RLIMIT_FSIZE`.
//!
//! The limit counts such files too, though the program only asked to read. It is the whole process's, so raising it even
//! for a moment would race with other threads and leak into children. A helper process, which shares our memory and
//! descriptors but has limits of its own, does the write instead.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;

use rustix::io::{Errno, Result};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, getrlimit, setrlimit};

const STACK_WORDS: usize = 4096;

struct Job<'a> {
    file: BorrowedFd<'a>,
    bytes: &'a [u8],
    offset: u64,
    limit: Rlimit,
    outcome: Result<usize>,
}

/// As `pwrite`, but only the hard limit counts, and that is an error and never a signal.
pub(crate) fn write_at(file: BorrowedFd<'_>, bytes: &[u8], offset: u64) -> io::Result<usize> {
    let limit = getrlimit(Resource::Fsize);
    let is_past = |limit: Option<u64>| limit.is_some_and(|limit| offset.saturating_add(bytes.len() as u64) > limit);
    if is_past(limit.maximum) {
        return Err(Errno::FBIG.into());
    }
    if !is_past(limit.current) {
        return Ok(rustix::io::pwrite(file, bytes, offset)?);
    }
    let limit = Rlimit { current: limit.maximum, ..limit };
    in_helper(Job { file, bytes, offset, limit, outcome: Err(Errno::IO) })
}

extern "C" fn help(job: *mut c_void) -> c_int {
    // SAFETY: `in_helper` passes its job, and its thread is suspended until this process ends.
    let job = unsafe { &mut *job.cast::<Job<'_>>() };
    job.outcome =
        setrlimit(Resource::Fsize, job.limit).and_then(|()| rustix::io::pwrite(job.file, job.bytes, job.offset));
    0
}

fn in_helper(mut job: Job<'_>) -> io::Result<usize> {
    let mut stack = vec![0u128; STACK_WORDS];
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // With no exit signal, the program's own `wait` and `SIGCHLD` handler never see the helper.
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES;
    // SAFETY: the helper has its own stack, and ends before `clone` returns. It starts with every signal blocked, so it
    // runs none of the program's handlers. Each set is filled before it is read.
    let helper = unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
        let helper = libc::clone(help, stack.as_mut_ptr_range().end.cast(), flags, (&raw mut job).cast());
        let helper = Pid::from_raw(helper.max(0)).ok_or_else(io::Error::last_os_error);
        if let Ok(helper) = helper {
            let _reaped = rustix::process::waitpid(Some(helper), WaitOptions::from_bits_retain(libc::__WCLONE as u32));
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        helper
    };
    helper.and(job.outcome.map_err(io::Error::from))
}
