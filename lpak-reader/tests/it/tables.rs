//! GRP, HOG, HOG2, MVL and WAD.

use lpak_reader::{ErrorKind, Mount, Options, Vfs};
use lpak_testing::{Scratch, grp, hog, hog2, mentions, mvl, wad, zip};

use crate::allocation::allocated_by;
use crate::{contents, from_index, mounted};

fn in_every_format(files: &[(&str, impl AsRef<[u8]>)]) -> [Vec<u8>; 5] {
    [grp(files), hog(files), hog2(files), mvl(files), wad(files)]
}

#[test]
fn each_is_known_by_its_content_and_reads_from_a_path_or_on_request() {
    for archive in in_every_format(&[("B.MAP", "one"), ("EMPTY", ""), ("a.pcx", "three")]) {
        let scratch = Scratch::default();
        let file = std::fs::File::open(scratch.write("data.bin", &archive)).unwrap();
        let on_request = Vfs::new();
        on_request.mount(Mount::file_range("range", file, 0..archive.len() as u64)).unwrap();
        for vfs in [from_index(&scratch, "data.bin\nverify").unwrap(), on_request] {
            assert_eq!((contents(&vfs).as_str(), vfs.warnings()), ("B.MAP=one EMPTY= a.pcx=three", vec![]));
            vfs.verify().unwrap();
        }
    }
}

#[test]
fn one_with_no_files_is_intact_and_one_that_holds_a_zip_is_not_that_zip() {
    for archive in in_every_format(&[("", ""); 0]) {
        assert_eq!(contents(&mounted(archive).unwrap()), "");
    }
    for archive in in_every_format(&[("MOD.ZIP", zip(&[("inner", "one")]))]) {
        assert_eq!(mounted(archive).unwrap().files("").unwrap(), ["MOD.ZIP"]);
    }
}

#[test]
fn case_counts_unless_the_tree_ignores_it() {
    for archive in in_every_format(&[("GAME.CON", "one")]) {
        assert!(!mounted(archive.clone()).unwrap().exists("game.con"));
        let vfs = Vfs::with_options(Options::new().ignore_case(true));
        vfs.mount(Mount::bytes("archive", archive)).unwrap();
        assert!(vfs.exists("game.con"));
    }
}

#[test]
fn the_last_of_equal_names_wins_and_lost_bytes_get_one_warning_for_the_name() {
    let maps = [("E1M1", ""), ("THINGS", "1"), ("E1M2", ""), ("THINGS", "2"), ("E1M2", ""), ("THINGS", "3")];
    for archive in in_every_format(&maps) {
        let vfs = mounted(archive).unwrap();
        assert_eq!(contents(&vfs), "E1M1= E1M2= THINGS=3");
        assert_eq!(vfs.warnings(), ["archive: dropped THINGS: another entry has the same name"]);
    }
    mentions(mounted(wad(&[("A", "bytes"), ("A", "")])).unwrap().warnings().concat(), &["dropped A"]);
}

#[test]
fn names_follow_the_rules_of_other_archives() {
    for archive in in_every_format(&[("../up", "1"), ("", "2"), ("VILE\\1", "3"), ("\u{e9}\0junk", "4")]) {
        let vfs = mounted(archive.clone()).unwrap();
        let expected = if archive[1..].starts_with(b"WAD") { "VILE^1=3 \u{e9}=4" } else { "VILE/1=3 \u{e9}=4" };
        assert_eq!((contents(&vfs).as_str(), vfs.warnings().len()), (expected, 2));
        let vfs = Vfs::new();
        vfs.mount(Mount::bytes("archive", archive).encoding("cp437")).unwrap();
        assert!(vfs.exists("\u{251c}\u{2310}"));
    }
}

#[test]
fn a_name_may_fill_its_field_and_in_a_grp_a_space_ends_it() {
    let long = "ABCDEFGH.IJKLMNOPQRSTUVWXYZ0123456789";
    for (archive, size) in in_every_format(&[(long, "one")]).into_iter().zip([12, 12, 36, 12, 8]) {
        assert_eq!(mounted(archive).unwrap().files("").unwrap(), [&long[..size]]);
    }
    assert_eq!(contents(&mounted(grp(&[("A.MAP       ", "one")])).unwrap()), "A.MAP=one");
}

#[test]
fn a_marker_may_point_anywhere_and_a_lump_may_not() {
    let with_wild_offset = |text: &str| {
        let mut archive = wad(&[("S_START", text)]);
        archive[0] = b'I';
        archive[12 + text.len()..][..4].fill(0xff);
        mounted(archive)
    };
    assert_eq!(contents(&with_wild_offset("").unwrap()), "S_START=");
    assert_eq!(with_wild_offset("one").unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_hog_that_is_cut_inside_a_file_or_its_record_is_damaged() {
    let whole = hog(&[("A", "one")]);
    for size in 4..whole.len() {
        assert_eq!(mounted(whole[..size].to_vec()).unwrap_err().kind(), ErrorKind::Damaged, "at {size}");
    }
}

#[test]
fn a_declared_count_is_not_trusted() {
    let files = [("A", "one")];
    for (archive, at) in [(grp(&files), 12), (hog2(&files), 4), (mvl(&files), 4), (wad(&files), 4)] {
        for (count, kind) in [(1 << 24, ErrorKind::Damaged), (u32::MAX, ErrorKind::TooLarge)] {
            let mut archive = archive.clone();
            archive[at..][..4].copy_from_slice(&count.to_le_bytes());
            assert!(allocated_by(|| assert_eq!(mounted(archive).unwrap_err().kind(), kind)) < 1 << 20);
        }
    }
}
