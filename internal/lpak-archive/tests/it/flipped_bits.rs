//! With default settings, whatever a program asks of a damaged archive is answered rightly or with an error.

use std::sync::Arc;

use lpak_archive::ErrorKind;
use lpak_reader::{Mount, Options, Vfs};
use lpak_testing::{Scratch, Zip, lines, mentions, noise};

use crate::{Counted, find, in_memory, on_request, open, read_part};

const BLOCK: usize = 64 << 10;

/// The answer to each question that a game can ask of these names. `None` where it is an error that tells of damage.
fn answers(vfs: &Vfs, names: &[String]) -> Vec<Option<Vec<u8>>> {
    let answer = |outcome: lpak_reader::Result<Vec<u8>>| match outcome {
        Ok(bytes) => Some(bytes),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Some(b"not found".into()),
        Err(_) => None,
    };
    let mut all = vec![answer(vfs.files("").map(|names| names.join(" ").into()))];
    for name in names {
        let part = |file: lpak_reader::File| {
            let mut part = vec![0; 3];
            file.read_at(&mut part, 2).map(|_| part).map_err(lpak_reader::Error::from)
        };
        all.push(answer(vfs.open(name).and_then(part)));
        all.push(answer(vfs.read(name).map(|bytes| bytes.to_vec())));
        all.push(answer(vfs.metadata(name).map(|found| format!("{} {}", found.len(), found.is_executable()).into())));
    }
    all
}

/// Flips each bit of the top archive, and then of each beneath it, whether it is in memory or is read on request.
fn assert_no_flip_misleads(archives: &[Vec<u8>]) {
    let mounted = |archives: &[Vec<u8>], is_in_memory: bool| {
        let vfs = Vfs::new();
        for bytes in archives.iter().cloned() {
            vfs.mount(match is_in_memory {
                true => Mount::bytes("archive", bytes),
                false => Mount::reader("archive", Counted(bytes, Arc::default())),
            })?;
        }
        Ok::<Vfs, lpak_reader::Error>(vfs)
    };
    let intact = mounted(archives, true).unwrap();
    // Those of the base too, since a patch deletes some.
    let names = [&intact, &mounted(&archives[..1], true).unwrap()].map(|vfs| vfs.files("").unwrap()).concat();
    let right = answers(&intact, &names);
    assert!(right.iter().all(Option::is_some));
    for number in (0..archives.len()).rev() {
        for (at, bit) in (0..archives[number].len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
            let mut damaged = archives.to_vec();
            damaged[number][at] ^= 1 << bit;
            for vfs in [true, false].into_iter().filter_map(|is_in_memory| mounted(&damaged, is_in_memory).ok()) {
                for (question, (given, right)) in answers(&vfs, &names).iter().zip(&right).enumerate() {
                    assert!(given.is_none() || given == right, "archive {number}, byte {at}, bit {bit}: {question}");
                }
            }
        }
    }
}

fn versions() -> Scratch {
    let (scratch, level) = (Scratch::default(), lines(700));
    let old = [("shop", &b"price 100"[..]), ("maps/level", &level), ("gone", b"soon"), ("sound", &noise(1, 200))];
    let new = [("shop", &b"price 200"[..]), ("maps/level", &lines(750)), ("moved", &noise(1, 200))];
    scratch.pack("stored", &old);
    scratch.compressed_pack("compressed", &old);
    scratch.pack("new", &new);
    scratch
}

#[test]
fn a_stored_pack_and_a_compressed_one() {
    for name in ["stored", "compressed"] {
        assert_no_flip_misleads(&[versions().read(name)]);
    }
}

#[test]
fn a_patch_and_its_base() {
    let scratch = versions();
    assert_no_flip_misleads(&[scratch.read("stored"), scratch.read(scratch.patch("patch", "stored", "new"))]);
}

#[test]
fn a_delta_and_its_base() {
    for base in ["stored", "compressed"] {
        let scratch = versions();
        assert_no_flip_misleads(&[scratch.read(base), scratch.read(scratch.delta("patch", base, "new"))]);
    }
}

#[test]
fn the_packs_of_earlier_releases() {
    let golden = |name: &str| {
        std::fs::read(format!("{}/../../lpak-reader/tests/golden/{name}.lpak", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    assert_no_flip_misleads(&[golden("version-2"), golden("version-2-patch")]);
}

#[test]
fn the_bytes_of_a_zips_entry() {
    for deflates in [false, true] {
        let (bytes, mut zip) = (lines(300), Zip { deflates, ..Zip::default() });
        let (entry_size, good) = (zip.add("a", &bytes).body.len(), zip.finish());
        for (at, bit) in (31..entry_size).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
            let mut damaged = good.clone();
            damaged[at] ^= 1 << bit;
            let part = read_part(&open(&in_memory(damaged), "a"), 10, 20);
            assert!(part.is_err() || part.unwrap() == bytes[10..30], "byte {at}, bit {bit}");
        }
    }
}

#[test]
fn damage_in_a_large_file_costs_only_its_block() {
    let (scratch, bytes) = (Scratch::default(), noise(1, 20 * BLOCK));
    let mut pack = scratch.read(scratch.pack("pack", &[("movie", &bytes)]));
    pack[10 * BLOCK + 5000] ^= 1;
    for archive in [in_memory(pack.clone()), on_request(pack).0] {
        let file = open(&archive, "movie");
        for offset in [0, 9 * BLOCK, 11 * BLOCK, 20 * BLOCK - 4096] {
            assert!(read_part(&file, offset, 100).unwrap() == bytes[offset..][..100]);
        }
        let mut part = [7; 100];
        mentions(file.read_at(&mut part, 10 * BLOCK as u64).unwrap_err(), &["archive", "movie", "checksum"]);
        assert_eq!(part, [0; 100]);
        assert_eq!(archive.read(find(&archive, "movie").unwrap()).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn an_index_that_is_checked_as_it_is_used() {
    let (scratch, names) = (Scratch::default(), Vec::from_iter((0..6000).map(|number| format!("file {number}"))));
    let good = scratch.read(scratch.pack("pack", &Vec::from_iter(names.iter().map(|name| (&**name, name)))));
    let index_size = in_memory(good.clone()).header().unwrap().blobs_offset.get() as usize;
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        let (mut pack, vfs) = (good.clone(), Vfs::new());
        pack[rng.usize(128..index_size - 16)] ^= 1 << rng.u8(..8);
        vfs.mount(Mount::bytes("pack", pack)).unwrap();
        let mut failures = 0;
        for name in names.iter().step_by(7) {
            match vfs.read(name) {
                Ok(bytes) => assert_eq!(*bytes, *name.as_bytes()),
                Err(cause) => failures += usize::from(cause.kind() == ErrorKind::Damaged),
            }
        }
        assert!(failures > 0 && vfs.files("").is_err());
    }
}

#[test]
fn checks_are_off_only_if_no_one_asks_for_them() {
    let scratch = Scratch::default();
    let mut pack = scratch.read(scratch.pack("pack", &[("shop", "price 100")]));
    let at = pack.windows(3).rposition(|bytes| bytes == b"100").unwrap();
    pack[at] = b'9';
    scratch.write("pack", pack);
    let cases = [
        ("", None, true),
        ("verify", None, true),
        ("Verify OFF", None, false),
        ("", Some(false), false),
        ("verify on", Some(false), true),
        ("verify off", Some(true), true),
    ];
    for (line, option, is_checked) in cases {
        let options = option.map_or(Options::new(), |on| Options::new().verify(on));
        let vfs = Vfs::from_index_with(scratch.write("packs.index", format!("pack pack\n{line}")), options).unwrap();
        assert_eq!(vfs.read("shop").is_err(), is_checked, "{line:?} and {option:?}");
    }
}
