//! Names and kinds of archive as other tools write them.

use lpak_reader::{ErrorKind, Mount, Vfs};
use lpak_testing::{Scratch, Zip, mentions, quake_pak, zip};

use crate::{contents, from_index, mounted};

/// ソ and 能 in Shift-JIS. Each ends in the byte of a backslash.
const SHIFT_JIS: &[u8] = b"\x83\x5c\x94\x5c";

fn unicode_path(raw: &[u8], name: &str) -> Vec<u8> {
    let size = (5 + name.len() as u16).to_le_bytes();
    [&[0x75, 0x70], &size[..], &[1], &crc32fast::hash(raw).to_le_bytes(), name.as_bytes()].concat()
}

fn pak_with_name(raw: &[u8]) -> Vec<u8> {
    let mut pak = quake_pak(&[("x", "one")]);
    let record = pak.len() - 64;
    pak[record..][..raw.len()].copy_from_slice(raw);
    pak
}

#[test]
fn an_encoding_applies_to_names_that_declare_none() {
    let mut zip = Zip::default();
    zip.add(SHIFT_JIS, "one").flags = 1 << 11;
    let scratch = Scratch::default();
    scratch.write("mod.zip", zip.add("é", "two").finish());
    scratch.write("mod.pak", pak_with_name(SHIFT_JIS));
    for label in ["shift_jis", "Shift-JIS", "CP932", "sjis"] {
        let vfs =
            from_index(&scratch, format!("mod.zip\nencoding {label}\nmod.pak\nat pak\nENCODING {label}")).unwrap();
        assert_eq!((contents(&vfs).as_str(), vfs.warnings()), ("pak/ソ能=one é=two ソ能=one", vec![]));
    }
    mentions(from_index(&scratch, "mod.zip\nencoding utf-16").unwrap_err(), &["packs.index:2", "unknown encoding"]);
}

#[test]
fn one_file_mounts_in_two_encodings() {
    let (scratch, vfs) = (Scratch::default(), Vfs::new());
    let path = scratch.write("mod.zip", Zip::default().add(b"\x9b", "one").finish());
    for label in ["cp850", "cp866"] {
        vfs.mount(Mount::new(&path).encoding(label)).unwrap();
    }
    assert_eq!(contents(&vfs), "ø=one Ы=one");
}

#[test]
fn without_an_encoding_names_are_cp437_with_one_warning_and_no_file_is_lost() {
    let zip = Zip::default().add(SHIFT_JIS, "one").add(b"\x81", "two").finish();
    for (archive, expected) in [(zip, "â/ö=one ü=two"), (pak_with_name(SHIFT_JIS), "â/ö=one")] {
        let vfs = mounted(archive).unwrap();
        assert_eq!((contents(&vfs).as_str(), vfs.warnings().len()), (expected, 1));
        mentions(&vfs.warnings()[0], &["CP437", "Mount::encoding"]);
    }
}

#[test]
fn the_unicode_path_field_names_an_entry_unless_it_is_stale() {
    let mut zip = Zip::default();
    for (raw, named_for, name) in [("??", "??", "攻撃"), ("??", "??", "防御"), ("renamed", "old", "古い")] {
        zip.extra = unicode_path(named_for.as_bytes(), name);
        zip.add(raw, name);
    }
    assert_eq!(contents(&mounted(zip.finish()).unwrap()), "renamed=古い 攻撃=攻撃 防御=防御");
}

#[test]
fn a_leading_slash_is_stripped_and_a_folder_attribute_makes_a_folder() {
    let mut zip = Zip::default();
    zip.add("/maps/a", "one").add("\\b", "two").add("/", "").mode = 0o40_755;
    let vfs = mounted(zip.add("saves", "").add("mislabelled", "three").finish()).unwrap();
    assert_eq!((contents(&vfs).as_str(), vfs.warnings()), ("b=two maps/a=one mislabelled=three", vec![]));
    assert!(vfs.metadata("saves").unwrap().is_dir());
}

#[test]
fn no_entrys_bytes_go_without_a_warning() {
    let losing: [&[(&str, &str)]; 4] =
        [&[("a", "1"), ("/a", "2")], &[("a", "1"), ("a/", "")], &[("a/", "1")], &[("a", "1"), ("a/b", "2")]];
    for files in losing {
        mentions(mounted(zip(files)).unwrap().warnings().concat(), &["dropped", " a"]);
    }
    mentions(mounted(quake_pak(losing[0])).unwrap().warnings().concat(), &["dropped a", "same name"]);
    assert_eq!(mounted(zip(&[("a", "1"), ("a", "1"), ("d/", ""), ("d/", "")])).unwrap().warnings(), [""; 0]);
}

#[test]
fn a_sound_archive_of_another_kind_is_named_and_not_called_damaged() {
    let inner = zip(&[("a", "one")]);
    let mut last_part = inner[34..].to_vec();
    let end = last_part.len() - 22;
    last_part[end + 4] = 1;
    last_part[end + 6] = 1;
    last_part[end + 16..][..4].fill(0);
    let daikatana = [b"PACK\x0c\0\0\0\x48\0\0\0", &[0; 72][..]].concat();
    let kinds = [
        ([b"7z\xbc\xaf\x27\x1c", &inner[..]].concat(), "7z"),
        ([b"Rar!\x1a\x07\x01\0", &inner[..]].concat(), "RAR"),
        ([b"PK\x07\x08", &inner[..34]].concat(), "split zip"),
        (last_part, "split zip"),
        ([&[0; 32_768][..], b"\x01CD001", &inner].concat(), "ISO 9660"),
        ([&[0x1a; 256][..], b"PSVDSC_V2.00\r\n\r\n", &inner].concat(), "VDF"),
        ([b"\0\0\0\0\x01\0\0\0\x0c\0\0\0\\", &[0; 71][..], &inner].concat(), "SLB"),
        (b"WAD2\0\0\0\0\x0c\0\0\0".to_vec(), "Quake WAD"),
        (daikatana, "another game's PAK"),
        ([&[0; 300][..], b"\xe1\x12\x6f\x5a", &[0; 40]].concat(), "Unreal"),
    ];
    for (archive, kind) in kinds {
        let refusal = mounted(archive).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Unsupported, "{refusal}");
        mentions(refusal, &[kind]);
    }
}

#[test]
fn a_part_of_a_split_zip_is_known_by_its_name() {
    let whole = zip(&[("a", "one")]);
    let mount = |name: &str, bytes: &[u8]| Vfs::new().mount(Mount::bytes(name, bytes.to_vec()));
    for (name, part) in [("mod.zip.001", &whole[..20]), ("mod.ZIP.002", &whole[20..40]), ("mod.z02", &whole[20..40])] {
        mentions(mount(name, part).unwrap_err(), &["split zip"]);
    }
    assert_eq!(mount("mod.zip.1", &whole[..20]).unwrap_err().kind(), ErrorKind::Damaged);
    mount("mod.zip.001", &whole).unwrap();
}

#[test]
#[cfg(unix)]
fn a_zip_past_4_gib_without_zip64_is_named() {
    use std::os::unix::fs::FileExt;
    let (scratch, mut zip) = (Scratch::default(), Zip::default());
    let bytes = zip.add("a", "one").finish();
    let path = scratch.write("big.zip", &zip.body);
    let sparse = std::fs::File::options().write(true).open(&path).unwrap();
    sparse.write_all_at(&bytes[zip.body.len()..], (1 << 32) + zip.body.len() as u64).unwrap();
    mentions(Vfs::new().mount(Mount::new(path)).unwrap_err(), &["without zip64"]);
}
