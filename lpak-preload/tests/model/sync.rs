//! In place of `src/base/sync.rs`.

pub use loom::cell::UnsafeCell;
pub use loom::hint::spin_loop;
pub use loom::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

macro_rules! constructor {
    ($visibility:vis fn new() -> $made:ty $body:block) => {
        $visibility fn new() -> $made $body
    };
}

macro_rules! array_of {
    ($one:expr) => {
        std::array::from_fn(|_| $one)
    };
}
