//! What the lock-free code is made of. `model/` puts loom's versions in place of this file.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub const fn new(value: T) -> UnsafeCell<T> {
        UnsafeCell(std::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

/// A constructor for statics. loom's are made at run time.
macro_rules! constructor {
    ($visibility:vis fn new() -> $made:ty $body:block) => {
        $visibility const fn new() -> $made $body
    };
}

/// An array of what a [`constructor`] makes.
macro_rules! array_of {
    ($one:expr) => {
        [const { $one }; _]
    };
}
