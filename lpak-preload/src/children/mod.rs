//! Starting other code: programs, libraries, and the catalogues that glibc loads by itself.

pub mod catalogues;
pub mod environment;
pub mod library;
mod library_search;
pub mod program;
pub mod spawn_actions;

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;

/// Holds this module's locks across `fork`. One that another thread held would stay locked in the child.
pub fn watch_forks() {
    thread_local! {
        static HELD: Cell<ManuallyDrop<Option<Box<dyn Any>>>> = const { Cell::new(ManuallyDrop::new(None)) };
    }
    extern "C" fn before() {
        HELD.set(ManuallyDrop::new(Some(Box::new((catalogues::bindings(), library::copies_in_use())))));
    }
    extern "C" fn after() {
        drop(ManuallyDrop::into_inner(HELD.take()));
    }
    // SAFETY: the handlers only take and release locks that no one holds while forking.
    unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
}
