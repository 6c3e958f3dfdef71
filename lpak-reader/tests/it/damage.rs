use fastrand::Rng;
use lpak_reader::{ErrorKind, Pack};
use lpak_testing::{Scratch, Zip, grp, hog, hog2, mentions, mvl, noise, quake_pak, wad};

use crate::allocation::allocated_by;
use crate::{mounted, mounted_unchecked};

const FILES: [(&str, &str); 5] =
    [("a.txt", "one"), ("a/b", "two two two two two"), ("a/twin", "one"), ("empty", ""), ("gone", "-")];

fn version_2() -> Vec<u8> {
    let scratch = Scratch::default();
    scratch.read(scratch.pack("pack", &FILES))
}

fn every_kind() -> [Vec<u8>; 9] {
    let zip =
        |mut zip: Zip| FILES.iter().fold(&mut zip, |zip, (name, text)| zip.add(name, text)).link("link", "a").finish();
    let zips = [Zip { deflates: true, ..Zip::default() }, Zip { is_zip64: true, ..Zip::default() }].map(zip);
    [
        version_2(),
        include_bytes!("../golden/version-1.lpak").to_vec(),
        quake_pak(&FILES),
        zips[0].clone(),
        zips[1].clone(),
        grp(&FILES),
        hog2(&FILES),
        mvl(&FILES),
        wad(&FILES),
    ]
}

fn with_header_crc(mut pack: Vec<u8>) -> Vec<u8> {
    let crc = crc32fast::hash(&pack[..124]);
    pack[124..128].copy_from_slice(&crc.to_le_bytes());
    pack
}

#[test]
fn no_changed_byte_of_a_version_2_pack_gets_past_verify() {
    let good = version_2();
    for (at, change) in (0..good.len()).flat_map(|at| (1..=255).map(move |change| (at, change))) {
        let mut pack = good.clone();
        pack[at] ^= change;
        assert!(mounted(pack).and_then(|vfs| vfs.verify()).is_err(), "byte {at} ^ {change}");
    }
}

#[test]
fn a_changed_byte_in_the_padding_of_a_large_blob_is_found() {
    let scratch = Scratch::default();
    let good = scratch.read(scratch.pack("pack", &[("big", noise(1, 65_537))]));
    for at in [4095, 4096 + 65_537] {
        let mut pack = good.clone();
        pack[at] = 1;
        mentions(mounted(pack).unwrap().verify().unwrap_err(), &["padding"]);
    }
}

#[test]
fn a_large_blob_without_its_padding_is_found() {
    let scratch = Scratch::default();
    let mut pack = scratch.read(scratch.pack("pack", &[("big", noise(1, 65_537))]));
    let size = pack.len() - 4080;
    pack.truncate(size);
    pack[16..24].copy_from_slice(&(size as u64).to_le_bytes());
    mentions(mounted(with_header_crc(pack)).unwrap().verify().unwrap_err(), &["lacks its padding"]);
}

#[test]
fn every_truncation_fails_to_mount() {
    for (kind, whole) in every_kind().into_iter().enumerate() {
        // Version 1 does not record its size, so its last padding may go.
        for size in 0..whole.len() - if kind == 1 { 16 } else { 0 } {
            assert_eq!(
                mounted(whole[..size].to_vec()).unwrap_err().kind(),
                ErrorKind::Damaged,
                "kind {kind} at {size}"
            );
        }
    }
}

#[test]
fn altered_archives_neither_panic_nor_allocate_much() {
    let mut rng = Rng::with_seed(7);
    // A HOG that is cut between two files is a valid one, so it is not among the others.
    for (kind, good) in every_kind().into_iter().chain([hog(&FILES)]).enumerate() {
        for round in 0..3000 {
            let mut bytes = good.clone();
            for _ in 0..rng.u8(1..4) {
                let (at, value) = (rng.usize(..bytes.len()), [0, 0xff, 0x7f, rng.u8(..)][rng.usize(..4)]);
                bytes[at..].iter_mut().take(rng.usize(1..5)).for_each(|byte| *byte = value);
            }
            let Ok(vfs) = mounted_unchecked(if kind == 0 { with_header_crc(bytes) } else { bytes }) else { continue };
            let allocated = allocated_by(|| {
                _ = vfs.verify();
                let names = vfs.files("").unwrap_or_default();
                names
                    .iter()
                    .map(String::as_str)
                    .chain(["a", "a/b", "A.TXT"])
                    .for_each(|name| _ = (vfs.read(name), vfs.read_dir(name), vfs.which(name)));
            });
            assert!(allocated < 4 << 20, "kind {kind}, round {round}: {allocated} bytes");
        }
    }
}

#[test]
fn verify_names_each_damaged_file_and_a_read_refuses_it() {
    let mut pack = version_2();
    let at = pack.windows(3).rposition(|bytes| bytes == b"one").unwrap();
    pack[at] = b'0';
    mentions(Pack::from_bytes(pack.clone()).unwrap().verify().unwrap_err(), &["a.txt: damaged", "a/twin: damaged"]);
    let vfs = mounted(pack).unwrap();
    assert_eq!(vfs.read("a.txt").unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(vfs.read("a/b").unwrap().len(), 19);
}

#[test]
fn what_a_newer_lpak_made_is_refused_as_that_and_optional_features_are_not() {
    let with_byte = |at: usize, value: u8| {
        let mut pack = version_2();
        pack[at] = value;
        mounted_unchecked(with_header_crc(pack))
    };
    for (at, value) in [(4, 3), (8, 0x80)] {
        mentions(with_byte(at, value).unwrap_err(), &["newer lpak"]);
    }
    with_byte(12, 0x83).unwrap().verify().unwrap();
    let with_codec = with_byte(128 + 36, 9).unwrap();
    assert_eq!(with_codec.read("a.txt").unwrap_err().kind(), ErrorKind::Unsupported);
    assert!(with_codec.read("a/b").is_ok());
    mentions(with_byte(32 + 3, 2).unwrap_err(), &["limit of 16,777,216 entries"]);
}

#[test]
fn damage_across_two_blobs_names_both_files() {
    let scratch = Scratch::default();
    let mut pack = scratch.read(scratch.pack("p", &[("first", "1"), ("second", "2")]));
    let end = pack.len();
    pack[end - 36..].fill(9);
    mentions(Pack::from_bytes(pack).unwrap().verify().unwrap_err(), &["first", "second", "padding"]);
}

#[test]
fn a_changed_link_or_name_in_a_zip_is_found() {
    let zip = lpak_testing::Zip::default().add("t1", "1").add("t2", "2").link("hero", "./t1").finish();
    let changed = |text: &[u8]| {
        let mut zip = zip.clone();
        let at = zip.windows(4).rposition(|bytes| bytes == text).unwrap();
        zip[at + 3] += 1;
        Pack::from_bytes(zip).and_then(|pack| pack.verify()).unwrap_err()
    };
    mentions(changed(b"./t1"), &["hero", "checksum"]);
    mentions(changed(b"hero"), &["herp", "another name"]);
}
