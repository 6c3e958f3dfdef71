//! The handler for `SIGBUS`. It answers only for a mapping that lpak itself is reading, and passes every other fault on
//! to the action that the program had.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use libc::{SA_ONSTACK, SA_RESETHAND, SA_RESTART, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGBUS, sighandler_t, siginfo_t};

use super::faults::Faults;

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// A handler that takes the place of ours may pass faults back to it. So each time that we step in front again, it is
/// with another function, and no fault goes round in a circle.
const HANDLERS: [Handler; 4] = [on_sigbus::<0>, on_sigbus::<1>, on_sigbus::<2>, on_sigbus::<3>];

/// The action that one of ours took the place of. Its mask is the one that ours is installed with.
struct Replaced {
    handler: AtomicUsize,
    flags: AtomicI32,
}

static REPLACED: [Replaced; HANDLERS.len()] =
    [const { Replaced { handler: AtomicUsize::new(SIG_DFL), flags: AtomicI32::new(0) } }; HANDLERS.len()];
static HANDLERS_USED: AtomicUsize = AtomicUsize::new(0);
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);
/// Never waited for. It also keeps our own calls, which the shim hooks, from coming back here.
static IS_CHANGING: AtomicBool = AtomicBool::new(false);

extern "C" fn on_sigbus<const NUMBER: usize>(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives a valid one. Another handler that calls this one may give none.
    let fault = unsafe { info.as_ref().filter(|info| is_fault(info)).map(|info| info.si_addr().addr()) };
    if fault.is_some_and(|address| Faults::at(address, |faults| put_zeros_at(faults, address)) == Some(true)) {
        return;
    }
    let Replaced { handler, flags } = &REPLACED[NUMBER];
    let flags = flags.load(Relaxed);
    match if flags & SA_RESETHAND != 0 { handler.swap(SIG_DFL, Relaxed) } else { handler.load(Relaxed) } {
        SIG_IGN if fault.is_none() => {}
        SIG_DFL | SIG_IGN => {
            IS_CHANGING.store(true, Relaxed);
            set_action(&libc::sigaction { sa_sigaction: SIG_DFL, ..action() });
            // A fault comes again when this returns.
            if fault.is_none() {
                // SAFETY: it has no preconditions.
                unsafe { libc::raise(signal) };
            }
        }
        // SAFETY: the program gave this function for this signal, and its flags say which arguments it takes.
        handler => unsafe {
            if flags & SA_SIGINFO != 0 {
                std::mem::transmute::<sighandler_t, Handler>(handler)(signal, info, context)
            } else {
                std::mem::transmute::<sighandler_t, extern "C" fn(c_int)>(handler)(signal)
            }
        },
    }
}

/// A signal that a process has sent has another code, and no address.
fn is_fault(info: &siginfo_t) -> bool {
    matches!(info.si_code, 1..=5 | 0x80)
}

/// Lets the read go on. It fails when it ends, since the page is noted as lost.
fn put_zeros_at(faults: &Faults, address: usize) -> bool {
    faults.note(address);
    let size = PAGE_SIZE.load(Relaxed);
    let (page, flags) = (address - address % size, libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED);
    // SAFETY: the page is in a mapping of ours, and has no bytes left to lose. It is writable for the canary's sake.
    unsafe { libc::mmap(page as _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) != libc::MAP_FAILED }
}

fn action() -> libc::sigaction {
    // SAFETY: zeros are a valid action, and asking changes nothing.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(SIGBUS, std::ptr::null(), &mut action);
        action
    }
}

fn set_action(action: &libc::sigaction) {
    // SAFETY: its handler is the default, one of ours, or one that the program had set.
    unsafe { libc::sigaction(SIGBUS, action, std::ptr::null_mut()) };
}

fn number_of(action: &libc::sigaction) -> Option<usize> {
    HANDLERS.iter().position(|handler| *handler as sighandler_t == action.sa_sigaction)
}

/// The program's handler runs inside ours, so ours asks for the mask and the stack that that did.
fn step_in_front(number: usize, theirs: libc::sigaction) {
    REPLACED[number].handler.store(theirs.sa_sigaction, Relaxed);
    REPLACED[number].flags.store(theirs.sa_flags, Relaxed);
    let has_handler = !matches!(theirs.sa_sigaction, SIG_DFL | SIG_IGN);
    let flags = if has_handler { theirs.sa_flags & !SA_RESETHAND } else { SA_ONSTACK | SA_RESTART };
    set_action(&libc::sigaction { sa_sigaction: HANDLERS[number] as _, sa_flags: flags | SA_SIGINFO, ..theirs });
}

/// Puts back what our handler took the place of, if ours is in front. Gives its number.
fn step_aside() -> Option<usize> {
    let ours = action();
    let number = number_of(&ours)?;
    let Replaced { handler, flags } = &REPLACED[number];
    set_action(&libc::sigaction { sa_sigaction: handler.load(Relaxed), sa_flags: flags.load(Relaxed), ..ours });
    Some(number)
}

/// Puts lpak's fault handler in front of the program's own, unless it is there already.
pub fn renew_fault_handler() {
    if IS_CHANGING.swap(true, Acquire) {
        return;
    }
    let (current, number) = (action(), HANDLERS_USED.load(Relaxed));
    if number_of(&current).is_none() && number < HANDLERS.len() {
        // SAFETY: it has no preconditions.
        PAGE_SIZE.store(unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize, Relaxed);
        HANDLERS_USED.store(number + 1, Relaxed);
        step_in_front(number, current);
    }
    IS_CHANGING.store(false, Release);
}

/// Runs `call`, in which a program asks for its action for `SIGBUS` or sets it, as if lpak had no handler.
pub fn with_own_sigbus_action<T>(call: impl FnOnce() -> T) -> T {
    if HANDLERS_USED.load(Relaxed) == 0 || IS_CHANGING.swap(true, Acquire) {
        return call();
    }
    let number = step_aside();
    let outcome = call();
    let theirs = action();
    if let Some(number) = number.filter(|_| number_of(&theirs).is_none()) {
        step_in_front(number, theirs);
    }
    IS_CHANGING.store(false, Release);
    outcome
}

/// A library that is unloaded must not leave its handler behind.
#[cfg(any(target_os = "linux", target_os = "android"))]
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = {
    extern "C" fn remove_handler() {
        if HANDLERS_USED.load(Relaxed) > 0 && !IS_CHANGING.swap(true, Acquire) {
            step_aside();
        }
    }
    remove_handler
};
