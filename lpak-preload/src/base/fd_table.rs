//! A value for each descriptor.

use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use once_cell::race::OnceBox;

use super::slot::{Reading, Slot};

const ROW: usize = 256;

/// A slot for each descriptor number up to the kernel's usual ceiling of 1,048,576.
pub struct FdTable<T> {
    rows: [OnceBox<[Slot<T>; ROW]>; 4096],
    rows_used: AtomicUsize,
}

impl<T> FdTable<T> {
    pub const fn new() -> FdTable<T> {
        FdTable { rows: [const { OnceBox::new() }; _], rows_used: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn read(&self, fd: c_int) -> Option<Reading<'_, T>> {
        self.rows.get(fd as usize / ROW)?.get()?[fd as usize % ROW].read()
    }

    /// Replaces what is left of an earlier descriptor of this number. Gives the value back if there is no room.
    pub fn insert(&self, fd: c_int, value: T) -> Result<(), T> {
        let Some(row) = self.rows.get(fd as usize / ROW) else { return Err(value) };
        let new_row = || {
            self.rows_used.fetch_max(fd as usize / ROW + 1, AcqRel);
            // Built on the heap: a row is too large for a small stack.
            let slots: Box<[Slot<T>]> = std::iter::repeat_with(Slot::new).take(ROW).collect();
            slots.try_into().map_err(drop)
        };
        let Ok(row) = row.get_or_try_init(new_row) else { return Err(value) };
        let slot = &row[fd as usize % ROW];
        slot.fill(value).or_else(|value| {
            slot.retire();
            slot.fill(value)
        })
    }

    /// Every number that may have a value.
    pub fn numbers(&self) -> std::ops::Range<c_int> {
        0..(self.rows_used.load(Acquire) * ROW) as c_int
    }
}
