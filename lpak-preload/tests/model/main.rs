//! The shim's lock-free code, on every interleaving and every ordering of memory that loom can give it.

#![allow(unsafe_code, dead_code)]

#[macro_use]
mod sync;
#[path = "../../src/base/blocks.rs"]
mod blocks;
#[path = "../../src/base/slot.rs"]
mod slot;

mod machine {
    pub const ADDRESS_BITS: u32 = 48;
}

use loom::thread::spawn;

use crate::blocks::{CHUNK, Cursor, FreeList};
use crate::slot::{Latest, Slot};
use crate::sync::{AtomicUsize, UnsafeCell};

/// loom reports one that is leaked, and a slot's value that is read while it is written.
type Value = loom::sync::Arc<u8>;

/// Not loom's, whose counting would order the threads' accesses for them.
fn shared<T>(value: T) -> (std::sync::Arc<T>, std::sync::Arc<T>) {
    let shared = std::sync::Arc::new(value);
    (shared.clone(), shared)
}

fn explore(model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(model);
}

#[test]
fn a_slot_is_emptied_once_and_refilled_only_after_its_last_reader() {
    explore(|| {
        let (slot, readers) = shared(Slot::<Value>::new());
        slot.fill(Value::new(1)).unwrap();
        let read = |slot: std::sync::Arc<Slot<Value>>| spawn(move || slot.read().map(|value| **value));
        let readers = [read(readers.clone()), read(readers)];
        slot.retire();
        let is_refilled = slot.fill(Value::new(2)).is_ok();
        for reader in readers {
            assert!(reader.join().unwrap().is_none_or(|seen| seen == 1 || (is_refilled && seen == 2)));
        }
        assert_eq!(slot.read().map(|value| **value), is_refilled.then_some(2));
        slot.retire();
        assert!(slot.fill(Value::new(3)).is_ok());
    });
}

#[test]
fn a_reader_of_the_latest_value_always_gets_one_and_never_goes_back() {
    explore(|| {
        let (latest, readers) = shared(Latest::<Value>::new());
        assert!(latest.replace(Value::new(1)));
        let reader = spawn(move || [(); 2].map(|()| **readers.read().unwrap()));
        // The third value goes into the slot of the first.
        assert!(latest.replace(Value::new(2)) && latest.replace(Value::new(3)));
        let [first, second] = reader.join().unwrap();
        assert!(first <= second);
        assert_eq!(**latest.read().unwrap(), 3);
    });
}

#[repr(C, align(16))]
struct Block {
    link: AtomicUsize,
    contents: UnsafeCell<u8>,
}

#[test]
fn a_block_has_one_owner_even_if_it_returns_to_the_head_during_a_pop() {
    explore(|| {
        let blocks = [(); 3].map(|()| Block { link: AtomicUsize::new(0), contents: UnsafeCell::new(0) });
        let (list, others) = shared(FreeList::new());
        // SAFETY: the blocks outlive the threads, and each is used only between its pop and its push.
        let give = |list: &FreeList, block: usize| unsafe { list.push(block) };
        let take = |list: &FreeList| {
            let block = list.pop().unwrap();
            // SAFETY: as above.
            unsafe { (*(block as *const Block)).contents.with_mut(|contents| *contents += 1) };
            block
        };
        blocks.iter().for_each(|block| give(&list, std::ptr::from_ref(block) as usize));
        let other = spawn(move || take(&others));
        let (first, kept) = (take(&list), take(&list));
        give(&list, first);
        let mut all = vec![kept, other.join().unwrap()];
        all.extend(std::iter::from_fn(|| list.pop()).take(4));
        all.sort();
        assert_eq!(all, blocks.each_ref().map(|block| std::ptr::from_ref(block) as usize));
    });
}

#[test]
fn carved_blocks_never_overlap_or_cross_the_end_of_a_chunk() {
    const SIZE: usize = CHUNK / 2;
    explore(|| {
        let (cursor, others) = shared(Cursor::new());
        let carve_two = |cursor: &Cursor, own: usize| [0, 1].map(|turn| cursor.carve(SIZE, || (own + turn) * CHUNK));
        let other = spawn(move || carve_two(&others, 10));
        let mut all = [carve_two(&cursor, 20), other.join().unwrap()].concat();
        all.sort();
        assert!(all.windows(2).all(|pair| pair[0] + SIZE <= pair[1]), "{all:?}");
        assert!(all.iter().all(|block| [10, 11, 20, 21].contains(&(block / CHUNK)) && block % SIZE == 0), "{all:?}");
    });
}
