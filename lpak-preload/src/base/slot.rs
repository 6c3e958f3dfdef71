//! Shared values that can be read, replaced and removed without a lock.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use once_cell::race::OnceBox;

const VISIBLE: u32 = 1 << 31;
const OCCUPIED: u32 = 1 << 30;

/// Holds at most one value, which is dropped when it has been retired and its last reader is done.
/// A reader that never finishes, as after `longjmp`, only keeps the slot from being used again.
pub struct Slot<T> {
    /// The two flags, and below them the number of readers.
    state: AtomicU32,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: `value` is written only by the one thread that has the slot occupied, invisible and without readers.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

pub struct Reading<'a, T> {
    slot: &'a Slot<T>,
    value: *const T,
}

impl<T> Slot<T> {
    pub const fn new() -> Slot<T> {
        Slot { state: AtomicU32::new(0), value: UnsafeCell::new(None) }
    }

    /// Gives the value back if the slot is in use.
    pub fn fill(&self, value: T) -> Result<(), T> {
        if self.state.compare_exchange(0, OCCUPIED, Acquire, Acquire).is_err() {
            return Err(value);
        }
        // SAFETY: the exchange made this thread the only one with access.
        unsafe { *self.value.get() = Some(value) };
        self.state.store(OCCUPIED | VISIBLE, Release);
        Ok(())
    }

    #[inline]
    pub fn read(&self) -> Option<Reading<'_, T>> {
        self.state.fetch_update(Acquire, Acquire, |state| (state & VISIBLE != 0).then_some(state + 1)).ok()?;
        // SAFETY: a visible slot is filled, and is not written while it has a reader.
        Some(Reading { slot: self, value: unsafe { (*self.value.get()).as_ref()? } })
    }

    pub fn retire(&self) {
        if let Some(reading) = self.read() {
            reading.retire();
        }
    }
}

impl<T> Reading<'_, T> {
    /// Hides this value from later readers.
    pub fn retire(&self) {
        self.slot.state.fetch_and(!VISIBLE, AcqRel);
    }
}

impl<T> std::ops::Deref for Reading<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the value stays while this reader is counted.
        unsafe { &*self.value }
    }
}

impl<T> Drop for Reading<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.slot.state.fetch_sub(1, AcqRel) == OCCUPIED + 1 {
            // SAFETY: this was the last reader of a retired value, and no new one can start.
            drop(unsafe { (*self.slot.value.get()).take() });
            self.slot.state.store(0, Release);
        }
    }
}

const GENERATIONS: usize = 64;

/// The latest of a series of values.
pub struct Latest<T> {
    slots: [Slot<T>; GENERATIONS],
    /// One more than the position of the current value.
    current: AtomicUsize,
}

impl<T> Latest<T> {
    pub const fn new() -> Latest<T> {
        Latest { slots: [const { Slot::new() }; _], current: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn read(&self) -> Option<Reading<'_, T>> {
        loop {
            let current = self.current.load(Acquire);
            let reading = self.slots.get(current.checked_sub(1)?)?.read();
            if reading.is_some() && self.current.load(Acquire) == current {
                return reading;
            }
        }
    }

    /// Returns false, and keeps the old value, if every slot still has a reader.
    pub fn replace(&self, mut value: T) -> bool {
        for (slot, number) in self.slots.iter().zip(1..) {
            match slot.fill(value) {
                Err(given_back) => value = given_back,
                Ok(()) => {
                    self.switch_to(number);
                    return true;
                }
            }
        }
        false
    }

    pub fn clear(&self) {
        self.switch_to(0);
    }

    fn switch_to(&self, number: usize) {
        if let Some(old) = self.current.swap(number, AcqRel).checked_sub(1) {
            self.slots[old].retire();
        }
    }
}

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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_retired_value_lives_until_its_last_reader_is_done() {
        let (slot, value) = (Slot::new(), Arc::new(7));
        slot.fill(value.clone()).unwrap();
        let reading = slot.read().unwrap();
        slot.retire();
        assert!(slot.read().is_none() && slot.fill(value.clone()).is_err());
        assert_eq!((**reading, Arc::strong_count(&value)), (7, 2));
        drop(reading);
        assert_eq!(Arc::strong_count(&value), 1);
        assert!(slot.fill(value).is_ok());
    }

    #[test]
    fn readers_always_see_a_whole_value() {
        let latest = Latest::new();
        assert!(latest.replace(vec![0; 9]));
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    (0..50_000).for_each(|_| assert!(latest.read().unwrap().windows(2).all(|pair| pair[0] == pair[1])))
                });
            }
            (1..50_000).for_each(|number| assert!(latest.replace(vec![number; 9])));
        });
    }
}
