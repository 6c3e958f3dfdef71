//! Stretches in which the shim uses `std::fs` itself, and its hooks must step aside.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::MaybeUninit;

use super::errno;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}

const CANCEL_DISABLE: c_int = 1;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// The signal mask, cancel state and errno to go back to.
    static SAVED: Cell<Option<(libc::sigset_t, c_int, c_int)>> = const { Cell::new(None) };
}

#[inline]
pub fn is_on() -> bool {
    DEPTH.get() > 0
}

/// Signals wait meanwhile, or a handler's `open` would step aside too. `SIGBUS` cannot wait: if it is blocked, a fault
/// in a pack's mapping ends the process.
pub fn enter() {
    if DEPTH.get() == 0 {
        let (mut all, mut mask, mut cancel_state) = (MaybeUninit::uninit(), MaybeUninit::zeroed(), 0);
        // SAFETY: each pointer is to a local of the right type, and `mask` starts out zeroed.
        let mask = unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::sigdelset(all.as_mut_ptr(), libc::SIGBUS);
            libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), mask.as_mut_ptr());
            pthread_setcancelstate(CANCEL_DISABLE, &mut cancel_state);
            mask.assume_init()
        };
        SAVED.set(Some((mask, cancel_state, errno::get())));
    }
    DEPTH.set(DEPTH.get() + 1);
}

pub fn leave() {
    DEPTH.set(DEPTH.get().saturating_sub(1));
    if let Some((mask, cancel_state, code)) = SAVED.get().filter(|_| DEPTH.get() == 0) {
        errno::set(code);
        // SAFETY: these are the values that `enter` was given.
        unsafe {
            pthread_setcancelstate(cancel_state, std::ptr::null_mut());
            libc::pthread_sigmask(libc::SIG_SETMASK, &mask, std::ptr::null_mut());
        }
    }
}

pub fn during<T>(work: impl FnOnce() -> T) -> T {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            leave();
        }
    }
    enter();
    let _leave = Leave;
    work()
}
