//! A `vfork` child shares memory, and this thread's locals, with its parent, but has its own descriptors and working
//! directory. What the shim remembers of those is the parent's, and the child must leave it alone.

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;

use rustix::process::{Pid, getpid};

thread_local! {
    static PARENT: Cell<Option<Pid>> = const { Cell::new(None) };
    /// Not dropped with the thread, since registering that would call `malloc`.
    static PARKED: Cell<ManuallyDrop<Option<Box<dyn Any>>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

pub fn expect_child() {
    if !is_child() {
        PARENT.set(Some(getpid()));
    }
}

/// After `fork`, the new process owns its memory.
pub fn forget() {
    PARENT.set(None);
}

#[inline]
pub fn is_child() -> bool {
    let Some(parent) = PARENT.get() else { return false };
    let is_child = parent != getpid();
    if !is_child {
        forget();
    }
    is_child
}

/// Keeps `value` until this thread parks another. A successful exec never returns to free what it was given, and in
/// a `vfork` child that would leak in the parent.
pub fn park(value: Box<dyn Any>) {
    drop(ManuallyDrop::into_inner(PARKED.replace(ManuallyDrop::new(Some(value)))));
}
