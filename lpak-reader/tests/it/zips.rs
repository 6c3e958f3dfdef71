use std::io::{Read, Seek, SeekFrom};

use fastrand::Rng;
use lpak_reader::{ErrorKind, Mount};
use lpak_testing::{Scratch, Zip, mentions, noise, quake_pak, zip};

use crate::allocation::allocated_by;
use crate::{contents, mounted};

#[test]
fn every_mix_of_zip_features_reads_the_same() {
    for features in 0..128 {
        let [deflates, is_zip64, has_descriptors, is_padded, is_signed, has_prefix, has_suffix] =
            std::array::from_fn(|bit| features >> bit & 1 == 1);
        let mut zip =
            Zip { deflates, is_zip64, has_descriptors, padding: if is_padded { 3 } else { 0 }, ..Zip::default() };
        zip.add("a/", "").add("a/b", "one").add("empty", "").add("z", "two");
        zip.body.extend(if is_signed { &b"\0\0\0\0APK Sig Block 42"[..] } else { b"" });
        let around = |is_there: bool, bytes: &[u8]| if is_there { bytes.repeat(99) } else { Vec::new() };
        let vfs = mounted([around(has_prefix, b"\x7fELF"), zip.finish(), around(has_suffix, b"signed")].concat());
        let vfs = vfs.unwrap_or_else(|cause| panic!("{features:07b}: {cause}"));
        assert_eq!(contents(&vfs), "a/b=one empty= z=two", "{features:07b}");
        vfs.verify().unwrap();
    }
}

#[test]
fn a_wrapped_entry_count_is_read_past() {
    let mut zip = Zip::default();
    (0..65_540).for_each(|number| _ = zip.add(number.to_string(), ""));
    assert_eq!(mounted(zip.finish()).unwrap().files("").unwrap().len(), 65_540);
}

#[test]
fn names_are_adopted_and_those_that_leave_the_root_dropped() {
    let mut zip = Zip::default();
    zip.add("maps\\a", "slash").add(b"caf\x82", "cp437").add("same", "first").add("same", "last");
    let escapes = ["../up", "/../up", "a/../../up", "C:/up"];
    escapes.iter().for_each(|name| _ = zip.add(name, "bad"));
    zip.link("alias", "maps/a").link("more", "maps").link("out", "../x").link("loop", "loop");
    let vfs = mounted(zip.finish()).unwrap();
    assert_eq!(contents(&vfs), "alias=slash café=cp437 maps/a=slash more/a=slash same=last");
    mentions(vfs.warnings().join("\n"), &[&escapes[..], &["out", "loop"]].concat());
}

#[test]
fn an_entry_that_cannot_be_read_fails_alone() {
    let mut zip = Zip { flags: 1, ..Zip::default() };
    zip.add("secret", "x").flags = 0;
    zip.add("plain", "x").method = Some(98);
    let vfs = mounted(zip.add("ppmd", "x").finish()).unwrap();
    mentions(vfs.read("secret").unwrap_err(), &["secret", "encrypted"]);
    mentions(vfs.open("ppmd").unwrap_err(), &["ppmd", "method is 98"]);
    assert_eq!(*vfs.read("plain").unwrap(), *b"x");
}

#[test]
fn a_deflated_entry_streams_in_bounded_memory_and_seeks() {
    let (bytes, mut rng) = (noise(1, 1000).repeat(60_000), Rng::with_seed(1));
    let vfs = mounted(Zip { deflates: true, ..Zip::default() }.add("video", &bytes).finish()).unwrap();
    let (mut file, mut part) = (vfs.open("video").unwrap(), [0; 5000]);
    let allocated = allocated_by(|| (0..bytes.len() / 5000).for_each(|_| file.read_exact(&mut part).unwrap()));
    assert!(allocated < 20 << 20, "{allocated} bytes");
    for _ in 0..30 {
        let at = rng.usize(..bytes.len() - 5000);
        file.seek(SeekFrom::Start(at as u64)).and_then(|_| file.read_exact(&mut part)).unwrap();
        assert!(part == bytes[at..at + 5000], "at {at}");
    }
    file.seek(SeekFrom::End(10)).unwrap();
    assert_eq!(file.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_declared_size_is_checked_and_never_allocated() {
    for size in [2, 4, 1 << 30, 1 << 50] {
        let vfs = mounted(
            Zip { deflates: true, is_zip64: true, declared_size: Some(size), ..Zip::default() }
                .add("a", "abc")
                .finish(),
        )
        .unwrap();
        let allocated = allocated_by(|| {
            assert_eq!(
                vfs.read("a").unwrap_err().kind(),
                if size > 1 << 31 { ErrorKind::TooLarge } else { ErrorKind::Damaged }
            );
            assert!(vfs.open("a").unwrap().read_to_end(&mut Vec::new()).is_err());
        });
        assert!(allocated < 1 << 20, "{allocated} bytes for {size}");
    }
}

#[test]
fn a_wrong_crc_of_a_deflated_entry_is_an_error() {
    let mut zip = Zip { deflates: true, ..Zip::default() };
    zip.add("a", "abc").directory[16] ^= 1;
    let vfs = mounted(zip.finish()).unwrap();
    mentions(vfs.read("a").unwrap_err(), &["checksum"]);
    mentions(vfs.open("a").unwrap().read(&mut [0; 3]).unwrap_err(), &["checksum"]);
}

#[test]
fn half_a_zip_is_not_taken_for_the_zip_inside_it() {
    let whole = zip(&[("inner.zip", zip(&[("a", "a")])), ("rest", vec![0; 999])]);
    mentions(mounted(whole[..whole.len() / 2].to_vec()).unwrap_err(), &["cut short"]);
}

#[test]
fn a_pack_inside_an_apk_mounts_with_no_copy() {
    let scratch = Scratch::default();
    let vfs = mounted(zip(&[("assets/game.lpak", scratch.read(scratch.pack("pack", &[("hero", "pixels")])))])).unwrap();
    let inner = vfs.read("assets/game.lpak").unwrap();
    vfs.mount(Mount::bytes("game.lpak", inner.clone())).unwrap();
    assert!(inner.as_ptr_range().contains(&vfs.read("hero").unwrap().as_ptr()));
}

#[test]
fn of_two_equal_names_in_a_pak_the_first_wins_as_in_quake() {
    assert_eq!(contents(&mounted(quake_pak(&[("a", "first"), ("a", "last")])).unwrap()), "a=first");
}

#[test]
fn a_zstd_entry_is_read() {
    // A frame of one block that repeats a byte 1,000 times.
    let (frame, bytes) = (b"\x28\xb5\x2f\xfd\0\0\x43\x1f\0z", [b'z'; 1000]);
    let mut zip = Zip { method: Some(93), declared_size: Some(1000), ..Zip::default() };
    zip.add("a", frame).directory[16..20].copy_from_slice(&crc32fast::hash(&bytes).to_le_bytes());
    assert_eq!(*mounted(zip.finish()).unwrap().read("a").unwrap(), bytes);
}

#[test]
fn noise_in_any_codec_is_damage() {
    for (method, seed) in [8, 9, 12, 14, 93].into_iter().flat_map(|method| (0..200).map(move |seed| (method, seed))) {
        let start: &[u8] = match method {
            12 => b"BZh91AY&SY",
            14 => b"\x09\x14\x05\0\x5d\xff\xff\xff\xff\0",
            93 => b"\x28\xb5\x2f\xfd\0\0",
            _ => b"",
        };
        let mut zip = Zip { method: Some(method), declared_size: Some(1 << 30), ..Zip::default() };
        let vfs = mounted(zip.add("a", [start, &noise(seed, 200)].concat()).finish()).unwrap();
        let allocated = allocated_by(|| assert_eq!(vfs.read("a").unwrap_err().kind(), ErrorKind::Damaged));
        assert!(allocated < 8 << 20, "{allocated} bytes for method {method}");
    }
}
