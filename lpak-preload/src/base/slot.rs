//! Shared values that can be read, replaced and removed without a lock.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use super::sync::{AtomicU32, AtomicUsize, UnsafeCell};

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
}

impl<T> Slot<T> {
    constructor! {
        pub fn new() -> Slot<T> {
            Slot { state: AtomicU32::new(0), value: UnsafeCell::new(None) }
        }
    }

    /// Gives the value back if the slot is in use.
    pub fn fill(&self, value: T) -> Result<(), T> {
        if self.state.compare_exchange(0, OCCUPIED, Acquire, Acquire).is_err() {
            return Err(value);
        }
        // SAFETY: the exchange made this thread the only one with access.
        self.value.with_mut(|place| unsafe { *place = Some(value) });
        self.state.store(OCCUPIED | VISIBLE, Release);
        Ok(())
    }

    #[inline]
    pub fn read(&self) -> Option<Reading<'_, T>> {
        self.state.fetch_update(Acquire, Acquire, |state| (state & VISIBLE != 0).then_some(state + 1)).ok()?;
        Some(Reading { slot: self })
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
        // SAFETY: a slot that was visible is filled, and is not written while this reader is counted.
        self.slot.value.with(|value| unsafe { (*value).as_ref().unwrap_unchecked() })
    }
}

impl<T> Drop for Reading<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.slot.state.fetch_sub(1, AcqRel) == OCCUPIED + 1 {
            // SAFETY: this was the last reader of a retired value, and no new one can start.
            drop(self.slot.value.with_mut(|value| unsafe { (*value).take() }));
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
    constructor! {
        pub fn new() -> Latest<T> {
            Latest { slots: array_of!(Slot::new()), current: AtomicUsize::new(0) }
        }
    }

    #[inline]
    pub fn read(&self) -> Option<Reading<'_, T>> {
        loop {
            let current = self.current.load(Acquire);
            let reading = self.slots.get(current.checked_sub(1)?)?.read();
            if reading.is_some() && self.current.load(Acquire) == current {
                return reading;
            }
            super::sync::spin_loop();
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
