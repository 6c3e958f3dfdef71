//! The program's own action for `SIGBUS`. lpak's handler stays in front of it, where the program does not see it.

use super::prelude::*;
use crate::base::vfork;

/// A `vfork` child has its own actions, but shares its parent's memory, where lpak notes them.
fn behind_ours<T>(number: c_int, real: impl FnOnce() -> T) -> T {
    if number == libc::SIGBUS && !vfork::is_child() { lpak_archive::with_own_sigbus_action(real) } else { real() }
}

#[hook(also(__sigaction))]
pub unsafe fn sigaction(number: c_int, new: *const c_void, old: *mut c_void) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    behind_ours(number, || unsafe { sigaction::real(number, new, old) })
}

#[hook(also(bsd_signal, ssignal))]
pub unsafe fn signal(number: c_int, handler: *const c_void) -> *const c_void {
    // SAFETY: the program's own arguments are passed on.
    behind_ours(number, || unsafe { signal::real(number, handler) })
}

#[hook(also(__sysv_signal))]
pub unsafe fn sysv_signal(number: c_int, handler: *const c_void) -> *const c_void {
    // SAFETY: the program's own arguments are passed on.
    behind_ours(number, || unsafe { sysv_signal::real(number, handler) })
}

#[hook]
pub unsafe fn sigset(number: c_int, handler: *const c_void) -> *const c_void {
    // SAFETY: the program's own arguments are passed on.
    behind_ours(number, || unsafe { sigset::real(number, handler) })
}
