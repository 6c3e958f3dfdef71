//! An archive whose file changes in place while it is open.

use std::fs::{self, File};

use lpak_archive::{Archive, ByteSource, Case, Key, OpenOptions};
use lpak_testing::{Scratch, mentions, noise, zip};

use crate::{find, open, read_part};

const SIZE: usize = 600_000;

/// Each kind of archive, in two versions of the same size and layout.
fn versions(scratch: &Scratch) -> [[Vec<u8>; 2]; 3] {
    let files = |seed: u64| [("a", noise(seed, 100)), ("b", noise(seed, SIZE / 4).repeat(4)), ("c", noise(9, 100))];
    [
        [1, 2].map(|seed| scratch.read(scratch.pack("made", &files(seed)))),
        [1, 2].map(|seed| scratch.read(scratch.compressed_pack("made", &files(seed)))),
        [1, 2].map(|seed| zip(&files(seed))),
    ]
}

#[test]
fn every_read_fails_and_names_the_archive() {
    let scratch = Scratch::default();
    for [old, new] in versions(&scratch) {
        let cut = |size: usize| File::options().write(true).open(scratch.path("game")).unwrap().set_len(size as u64);
        let changes: [&dyn Fn() -> std::io::Result<()>; 4] = [
            &|| fs::write(scratch.path("game"), &new),
            &|| fs::write(scratch.path("game"), &new[..new.len() / 2]),
            &|| cut(0),
            &|| cut(old.len() - 9000),
        ];
        for (change, is_mapped) in changes.into_iter().flat_map(|change| [(change, true), (change, false)]) {
            let (path, options) = (scratch.write("game", &old), OpenOptions::default());
            let file = File::open(&path).unwrap();
            // So that the change shows in its time, however coarse the clock is.
            file.set_modified(std::time::UNIX_EPOCH).unwrap();
            let archive = match is_mapped {
                true => Archive::open(&path, &options),
                false => Archive::over(&path, ByteSource::file(file, 0..old.len() as u64), &options),
            };
            let archive = archive.unwrap();
            let (small, large) = (find(&archive, "a").unwrap(), open(&archive, "b"));
            // What has passed its check once must not be believed afterwards.
            archive.read(small).unwrap();
            read_part(&large, 0, SIZE).unwrap();
            change().unwrap();
            mentions(archive.read(small).unwrap_err(), &["game", "while it was mounted"]);
            mentions(read_part(&large, SIZE - 50, 50).unwrap_err(), &["game", "while it was mounted"]);
            assert!(!archive.verify().is_empty());
        }
    }
}

#[test]
fn a_name_is_never_absent_because_the_index_is_gone() {
    let scratch = Scratch::default();
    let archive = Archive::open(&scratch.pack("game", &[("a", "1")]), &OpenOptions::default()).unwrap();
    fs::write(scratch.path("game"), scratch.read(scratch.pack("other", &[("b", "2")]))).unwrap();
    mentions(archive.find(Key::new(b"a"), Case::Exact).unwrap_err(), &["game", "overwritten"]);
    mentions(archive.each_name(|_, _| ()).unwrap_err(), &["game", "overwritten"]);
}

#[test]
fn a_read_that_races_with_cp_is_right_or_an_error() {
    let scratch = Scratch::default();
    for [old, new] in versions(&scratch).iter().cycle().take(60) {
        let archive = Archive::open(&scratch.write("game", old), &OpenOptions::default()).unwrap();
        let (file, right) = (open(&archive, "b"), noise(1, SIZE / 4).repeat(4));
        std::thread::scope(|threads| {
            threads.spawn(|| fs::write(scratch.path("game"), new).unwrap());
            while let Ok(bytes) = read_part(&file, 0, SIZE) {
                assert!(bytes == right);
            }
        });
    }
}

#[test]
fn an_archive_that_is_replaced_by_a_rename_keeps_its_bytes() {
    let scratch = Scratch::default();
    let archive = Archive::open(&scratch.pack("game", &[("a", "old")]), &OpenOptions::default()).unwrap();
    scratch.pack("game", &[("a", "new")]);
    assert_eq!(*archive.read(find(&archive, "a").unwrap()).unwrap(), *b"old");
}
