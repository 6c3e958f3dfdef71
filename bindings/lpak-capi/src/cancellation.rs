//! Keeps `pthread_cancel` out of code that catches panics. glibc cancels by unwinding, and aborts if that is caught.
//! Even dropping a descriptor is a cancellation point.

/// Runs `work`, which must not panic. A cancellation waits for the thread's next cancellation point.
#[cfg(target_os = "linux")]
#[inline]
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    use std::ffi::c_int;
    unsafe extern "C-unwind" {
        safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
    }
    const DISABLE: c_int = 1;
    let mut state = 0;
    pthread_setcancelstate(DISABLE, &mut state);
    let outcome = work();
    pthread_setcancelstate(state, &mut 0);
    outcome
}

#[cfg(not(target_os = "linux"))]
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    work()
}
