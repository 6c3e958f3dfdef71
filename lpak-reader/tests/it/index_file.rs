use lpak_reader::ErrorKind;
use lpak_testing::{Scratch, mentions, zip};

use crate::{contents, from_index, text};

fn sources() -> Scratch {
    let scratch = Scratch::default();
    scratch.pack("p/base.lpak", &[("a", "old"), ("b", "b"), ("Maps/DM1", "map")]);
    scratch.write("p/my #1 mod.zip", zip(&[("assets/a", "new"), ("assets/b", ""), ("other", "x")]));
    scratch
}

#[test]
fn an_index_reads_the_same_however_it_is_saved() {
    let clean =
        "# list\np/base.lpak\npack p/my #1 mod.zip\nfrom assets/\nempty-deletes\npack dlc\noptional\nsplash a b\n";
    let shouting = clean.replace("pack ", "PACK\t ").replace("from", "From").replace("optional", "OPTIONAL");
    let scratch = sources();
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace('\n', " \t\n\n  "),
        clean.replace('/', "\\"),
    ];
    for variant in variants.into_iter().chain([clean.into(), clean.trim().into(), shouting]) {
        assert_eq!(contents(&from_index(&scratch, &variant).unwrap()), "Maps/DM1=map a=new", "{variant:?}");
    }
}

#[test]
fn an_option_never_goes_to_a_source_across_another_line() {
    let scratch = sources();
    for between in [
        "home ./saves",
        "ignorecase",
        "#pack mods/ice.zip",
        "# mods/ice",
        "#ice.zip",
        "# gamedir id1",
        "#package ice 1.0",
        "#p",
        "#ice.zip # off",
        "#ice.zip (crashes)",
    ] {
        let failure = from_index(&scratch, format!("p/base.lpak\n{between}\n  untrusted maps")).unwrap_err();
        mentions(failure, &["packs.index:3: ", "follows line 2"]);
    }
    for between in ["", "# It may be absent.", "# pack this again soon", "# https://example.com/why"] {
        from_index(&scratch, format!("# old.lpak\nabsent.lpak\n{between}\n  optional")).unwrap();
    }
}

#[test]
fn a_home_that_was_made_under_a_tilde_stays_in_use() {
    let scratch = Scratch::with(&[("~/saves/1.sav", "level 3")]);
    assert_eq!(crate::text(&from_index(&scratch, "home ~/saves").unwrap(), "1.sav"), "level 3");
    mentions(from_index(&scratch, "home $HOME/game").unwrap_err(), &["not expanded", "\"home game\""]);
    mentions(from_index(&Scratch::default(), "home ~").unwrap_err(), &["not expanded"]);
    mentions(from_index(&Scratch::default(), "root ~/game").unwrap_err(), &["not expanded"]);
}

#[test]
fn a_bad_line_gives_its_place_and_cause() {
    let scratch = sources();
    scratch.write("broken", "LPAK\x02\0\0\0");
    let cases = [
        ("pack gone.lpak", "gone.lpak: no such file (add \"optional\""),
        ("p/my #1 mod.zip", "write \"pack p/my #1 mod.zip\""),
        ("pack", "needs a value"),
        ("verify please", "\"on\" or \"off\""),
        ("optional please", "takes no value"),
        ("trust", "needs a value"),
        ("pack broken\noptional", "damaged"),
        ("pack p/my #1 mod.zip\nfrom nowhere", "no folder nowhere"),
        ("pack p\nat ../up", "illegal"),
        ("home-first", "needs a \"home\""),
        ("package a b c", "NAME VERSION"),
    ];
    for (line, cause) in cases {
        mentions(from_index(&scratch, format!("p/base.lpak\r\n{line}")).unwrap_err(), &["packs.index:2: ", cause]);
    }
    mentions(from_index(&scratch, "optional").unwrap_err(), &["packs.index:1: ", "needs a source above it"]);
}

#[test]
fn utf_16_is_an_error_that_says_so() {
    let wide: Vec<u8> = "p/base.lpak\n".bytes().flat_map(|byte| [byte, 0]).collect();
    for bytes in [[b"\xff\xfe", &wide[..]].concat(), wide] {
        mentions(from_index(&sources(), bytes).unwrap_err(), &["packs.index", "UTF-16"]);
    }
}

#[test]
fn an_index_past_its_limits_is_refused() {
    for text in ["#".repeat((4 << 20) + 1), "a\n".repeat(16_385)] {
        assert_eq!(from_index(&sources(), text).unwrap_err().kind(), ErrorKind::TooLarge);
    }
}

#[test]
fn ignorecase_merges_folders_and_prefers_the_exact_name_within_a_source() {
    let scratch = sources();
    scratch.write("loose/maps/dm2", "loose");
    scratch.pack("twins", &[("AB", "upper"), ("Ab", "mixed"), ("ab", "lower")]);
    assert!(from_index(&scratch, "p/base.lpak").unwrap().read("maps/dm1").is_err());
    let vfs = from_index(&scratch, "p/base.lpak\nloose\ntwins\nignorecase").unwrap();
    assert_eq!(
        ["MAPS/dm1", "Maps/DM2", "ab", "Ab", "aB"].map(|name| text(&vfs, name)),
        ["map", "loose", "lower", "mixed", "upper"]
    );
    assert_eq!(vfs.read_dir("mAPS").unwrap().len(), 2);
    assert_eq!(vfs.glob("MAPS/dm?").unwrap().len(), 2);
}
