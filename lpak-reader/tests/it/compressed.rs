use std::io::{Read, Seek, SeekFrom};

use fastrand::Rng;
use lpak_reader::{ErrorKind, Pack};
use lpak_testing::{Scratch, lines, mentions, noise};
use lpak_writer::{Compression, Writer};

use crate::allocation::allocated_by;
use crate::{mounted, mounted_unchecked};

const FRAME: usize = 128 << 10;

fn packed(level: Compression, files: &[(&str, &[u8])]) -> Vec<u8> {
    let scratch = Scratch::default();
    let mut writer = Writer::new(scratch.path("pack"));
    for (name, bytes) in files {
        writer.compress(level).add_bytes(name, *bytes).unwrap();
    }
    writer.write().unwrap();
    scratch.read("pack")
}

#[test]
fn every_way_of_reading_gives_the_file_at_every_size_near_a_frames_end() {
    let mut rng = Rng::with_seed(1);
    let sizes = [0, 1, 300, FRAME - 1, FRAME, FRAME + 1, 3 * FRAME, 8 * FRAME + 5];
    for (size, level) in sizes.into_iter().flat_map(|size| [(size, Compression::Fast), (size, Compression::Max)]) {
        let bytes = lines(size);
        let pack = Pack::from_bytes(packed(level, &[("file", &bytes)])).unwrap();
        pack.verify().unwrap();
        assert!(*pack.read("file").unwrap() == bytes, "{size}");
        let mut buffer = vec![7; size + 1];
        assert_eq!(pack.read_into("file", &mut buffer).unwrap(), size);
        assert!(buffer[..size] == bytes && buffer[size] == 7);
        let mut file = pack.open_file("file").unwrap();
        for _ in 0..20 {
            let (at, mut part) = (rng.usize(..size + 3), vec![0; rng.usize(..3 * FRAME)]);
            let expected = &bytes[at.min(size)..(at + part.len()).min(size)];
            let count = file.read_at(&mut part, at as u64).unwrap();
            assert!(part[..count] == *expected, "{size} at {at}");
            let (limit, mut streamed) = (part.len() as u64, Vec::new());
            file.seek(SeekFrom::Start(at as u64)).unwrap();
            file.by_ref().take(limit).read_to_end(&mut streamed).unwrap();
            assert!(streamed == expected, "{size} at {at}");
        }
    }
}

#[test]
fn read_into_needs_no_buffer_of_its_own_and_refuses_one_that_is_too_small() {
    let (bytes, stored) = (lines(5 * FRAME + 9), noise(1, 1000));
    let vfs = mounted(packed(Compression::Fast, &[("text", &bytes), ("noise", &stored)])).unwrap();
    let mut buffer = vec![0; bytes.len()];
    // Another test may hold the context that the last read used, and then a new one is made.
    let least = (0..20).map(|_| allocated_by(|| _ = vfs.read_into("text", &mut buffer).unwrap())).min();
    assert!(least < Some(2000) && buffer == bytes, "{least:?}");
    for (name, size) in [("text", bytes.len()), ("noise", stored.len())] {
        assert_eq!(vfs.read_into(name, &mut buffer[..size - 1]).unwrap_err().kind(), ErrorKind::TooLarge);
    }
}

#[test]
fn a_damaged_frame_is_an_error_and_the_other_frames_still_read() {
    // Each frame fills about one block.
    let bytes = Vec::from_iter(noise(1, 5 * FRAME).iter().map(|byte| byte & 15));
    let mut pack = packed(Compression::Fast, &[("file", &bytes)]);
    let in_last_frame = pack.len() - 100;
    pack[in_last_frame] ^= 1;
    let vfs = mounted(pack).unwrap();
    let (file, mut part) = (vfs.open("file").unwrap(), [0; 4096]);
    assert_eq!(file.read_at(&mut part, FRAME as u64).unwrap(), 4096);
    assert!(part == bytes[FRAME..][..4096]);
    mentions(file.read_at(&mut part, 4 * FRAME as u64).unwrap_err(), &["file", "checksum"]);
    assert_eq!(vfs.read("file").unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn no_changed_bit_gets_past_verify() {
    let bytes = b"0123456789".repeat(30_000);
    let good = packed(Compression::Fast, &[("a", &bytes), ("b", &bytes[..500])]);
    for (at, bit) in (0..good.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut pack = good.clone();
        pack[at] ^= 1 << bit;
        assert!(mounted_unchecked(pack).and_then(|vfs| vfs.verify()).is_err(), "byte {at}, bit {bit}");
    }
}

#[test]
fn a_declared_size_is_never_allocated() {
    let good = packed(Compression::Fast, &[("a", &lines(1000))]);
    for (size, frame_size_log) in [(1u64 << 22, 22), (1 << 24, 22), (1 << 30, 30), (u64::MAX, 12), (999, 17)] {
        let mut pack = good.clone();
        pack[128 + 16..][..8].copy_from_slice(&size.to_le_bytes());
        pack[128 + 37] = frame_size_log;
        let vfs = mounted_unchecked(pack).unwrap();
        let allocated = allocated_by(|| assert!(vfs.read("a").is_err()));
        assert!(allocated < 5 << 20, "{allocated} bytes for {size}");
    }
}
