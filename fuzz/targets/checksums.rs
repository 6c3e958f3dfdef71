#![no_main]

//! Changes to a pack whose index and largest file are both checked block by block. No read may give other bytes.

use std::sync::LazyLock;

use lpak_reader::{Mount, Vfs};

const NAMES: usize = 3000;

static MOVIE: LazyLock<Vec<u8>> = LazyLock::new(|| (0..100_000u32).flat_map(u32::to_le_bytes).collect());

static PACK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = lpak_writer::Writer::new(folder.path().join("pack"));
    writer.add_bytes("movie", MOVIE.clone()).unwrap();
    for name in (0..NAMES).map(|number| number.to_string()) {
        writer.add_bytes(&name, name.clone()).unwrap();
    }
    writer.write().unwrap();
    std::fs::read(folder.path().join("pack")).unwrap()
});

// Each change is an offset from the end, so that the checksums are near, and the bits to flip. A CRC finds any three.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut pack, mut places) = (PACK.clone(), Vec::new());
    for [a, b, c, bit] in input.as_chunks().0.iter().take(3).copied() {
        let at = pack.len() - 1 - u32::from_le_bytes([a, b, c, 0]) as usize % pack.len();
        pack[at] ^= 1 << (bit % 8);
        places.push(at);
    }
    let vfs = Vfs::new();
    if vfs.mount(Mount::bytes("pack", pack.clone())).is_err() {
        return;
    }
    for at in places {
        let name = (at % NAMES).to_string();
        match vfs.read(&name) {
            Ok(bytes) => assert_eq!(*bytes, *name.as_bytes()),
            Err(cause) => assert_eq!(cause.kind(), lpak_reader::ErrorKind::Damaged),
        }
    }
    for (offset, expected) in (0..).step_by(50_000).zip(MOVIE.chunks(50_000)) {
        let mut part = vec![0; expected.len()];
        if vfs.open("movie").is_ok_and(|file| file.read_at(&mut part, offset).is_ok()) {
            assert!(part == expected);
        }
    }
    assert_eq!(vfs.verify().is_ok(), pack == *PACK);
});
