use lpak_testing::{Scratch, mentions};

use crate::{names, pack};

#[test]
#[cfg(unix)]
fn each_doubtful_path_is_named_and_strict_refuses_it() {
    let files = ["t/Hero.png", "t/hero.png", "t/cafe\u{301}", "outside/sky"];
    let scratch = Scratch::with(&files.map(|name| (name, "x")));
    scratch.link("t/linked", "../outside");
    scratch.link("t/dangling", "nowhere");
    scratch.link("t/loop", ".");
    scratch.folder("music");
    lpak_testing::run(scratch.command("mkfifo").arg("t/pipe")).ok();

    assert_eq!(
        pack(&scratch, &["t"], |writer| _ = writer.strict(true)).unwrap_err().kind(),
        lpak_writer::ErrorKind::Strict
    );
    assert!(!scratch.path("out.lpak").exists());
    let warnings = pack(&scratch, &["t", "music"], |_| {}).unwrap().warnings;
    assert_eq!(warnings.len(), 6, "{warnings:?}");
    let expected = [
        "t/dangling is a dangling link",
        "t/loop is a link loop",
        "t/pipe is a special file",
        "music contributes no files",
    ];
    mentions(format!("{warnings:?}"), &expected);
    mentions(format!("{warnings:?}"), &["t/Hero.png and t/hero.png differ only in case", "NFC"]);
    assert_eq!(names(&scratch), ["t/Hero.png", "t/cafe\u{301}", "t/hero.png", "t/linked/sky"]);
}

#[test]
fn a_root_from_outside_is_stored_under_its_last_component() {
    let (scratch, other) = (Scratch::default(), Scratch::with(&[("art/a", "a"), ("sound/b", "b")]));
    let climbing = format!("../{}/sound", other.root.file_name().unwrap().display());
    let summary = pack(&scratch, &[other.path("art").to_str().unwrap(), &climbing], |_| {}).unwrap();
    assert_eq!(Vec::from_iter(summary.renamed_roots.iter().map(|(_, name)| name)), ["art", "sound"]);
    assert_eq!(names(&scratch), ["art/a", "sound/b"]);
}

#[test]
fn a_pack_never_holds_itself() {
    let scratch = Scratch::with(&[("a", "a")]);
    for _ in 0..2 {
        pack(&scratch, &["."], |_| {}).unwrap();
        assert_eq!(names(&scratch), ["a"]);
    }
}

#[test]
fn overlapping_roots_pack_each_file_once() {
    let scratch = Scratch::with(&[("t/a/x", "x")]);
    assert_eq!(pack(&scratch, &["t", "t/a", "t/a/x"], |_| {}).unwrap().files, 1);
}

#[test]
fn names_that_windows_cannot_hold_are_warned_of_and_fail_strict() {
    let odd = ["aux.txt", "x/a:b", "q?", "dot.", "space ", "Com1.tar.gz", "nul /inside", "lpt²", "bell\x07"];
    let summary = pack(&Scratch::default(), &[], |writer| {
        for name in odd.iter().chain(&["auxiliary", "com10", "x/.con", "nul /other"]) {
            writer.add_bytes(name, "").unwrap();
        }
    });
    let strict = pack(&Scratch::default(), &[], |writer| _ = writer.strict(true).add_bytes("aux.txt", "").unwrap());
    mentions(strict.unwrap_err(), &["strict", "aux.txt", "Windows"]);
    let warnings = Vec::from_iter(summary.unwrap().warnings.iter().map(ToString::to_string));
    assert_eq!(warnings.len(), odd.len(), "{warnings:?}");
    mentions(warnings.concat(), &odd.map(|name| name.trim_end_matches("/inside")));
}
