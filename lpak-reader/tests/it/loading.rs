use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use lpak_reader::{ErrorKind, Pack, Vfs};
use lpak_testing::{Scratch, mentions, noise};

use crate::from_index;

fn game() -> (Scratch, Vfs) {
    let scratch = Scratch::with(&[("loose/level/map", "12345")]);
    scratch.pack("game.lpak", &[("level/sky", noise(1, 3_000_000)), ("menu", noise(2, 70))]);
    let vfs = from_index(&scratch, "game.lpak\nloose").unwrap();
    (scratch, vfs)
}

#[test]
fn a_prefetch_counts_what_it_reads_and_wakes_whoever_awaits_it() {
    struct Unpark(std::thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (_scratch, vfs) = game();
    let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
    let mut loading = pin!(vfs.begin_prefetch(["menu", "level"]).unwrap());
    while loading.as_mut().poll(&mut Context::from_waker(&waker)).map(Result::unwrap) == Poll::Pending {
        std::thread::park();
    }
    let (done, total) = loading.progress();
    // The blocks that the files lie in, and their checksums, are read too.
    assert!(loading.is_finished() && done == total && (3_000_075..3_010_000).contains(&total), "{done} of {total}");
}

#[test]
fn a_prefetch_outlives_its_sources_and_names_what_is_missing() {
    let (_scratch, vfs) = game();
    vfs.begin_prefetch([""]).unwrap().cancel();
    let missing = vfs.begin_prefetch(["menu", "levels"]).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
    mentions(missing, &["cannot prefetch levels"]);
    let loading = vfs.begin_prefetch([""]).unwrap();
    drop(vfs);
    loading.wait().unwrap();
}

#[test]
fn an_included_pack_is_aligned_and_an_unaligned_buffer_is_blamed() {
    let included: &'static [u8] = lpak_reader::include_pack!("../golden/version-2.lpak");
    let file = Pack::from_bytes(included).unwrap().read("a.txt").unwrap();
    assert!(included.as_ptr_range().contains(&file.as_ptr()) && file.cast::<u16>().is_ok());
    let shifted = &[&[0], included].concat().leak()[1..];
    mentions(Pack::from_bytes(shifted).unwrap().read("a.txt").unwrap().cast::<u16>().unwrap_err(), &["the buffer"]);
}
