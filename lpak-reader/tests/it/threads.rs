use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_reader::{Mount, Vfs};
use lpak_testing::Scratch;

/// Any one byte says what the whole file must be.
fn version(number: u8) -> Vec<u8> {
    vec![number; 1000 + 700 * usize::from(number)]
}

#[test]
fn sixteen_readers_see_no_wrong_byte_while_packs_come_and_go() {
    let (scratch, vfs, is_done) = (Scratch::default(), Vfs::new(), AtomicBool::new(false));
    let base = vfs.mount(Mount::new(scratch.pack("base", &[("a/file", version(0))]))).unwrap();
    let read_until_done = || {
        let (first, mut open) = (vfs.read("a/file").unwrap(), vfs.open("a/file").unwrap());
        while !is_done.load(Relaxed) {
            let bytes = vfs.read("a/file").unwrap();
            assert!(*bytes == version(bytes[0]) && vfs.read_dir("a").unwrap().len() == 1);
            std::thread::yield_now();
        }
        let mut streamed = Vec::new();
        open.read_to_end(&mut streamed).unwrap();
        assert!(*first == version(first[0]) && streamed == version(streamed[0]));
    };
    std::thread::scope(|scope| {
        (0..16).for_each(|_| _ = scope.spawn(read_until_done));
        for number in 1..60 {
            vfs.mount(
                Mount::new(scratch.pack(&format!("mod{number}"), &[("a/file", version(number + 100))])).group("mods"),
            )
            .unwrap();
            scratch.pack("base", &[("a/file", version(number))]);
            vfs.refresh(base).unwrap();
            if number % 6 == 0 {
                vfs.unmount_group("mods");
            }
        }
        is_done.store(true, Relaxed);
    });
    vfs.unmount_group("mods");
    assert!(*vfs.read("a/file").unwrap() == version(59));
}
