use lpak_reader::{ErrorKind, Mount, Options, Vfs};
use lpak_testing::{Scratch, mentions};

use crate::{contents, from_index, text};

#[test]
fn any_spelling_finds_the_top_file_in_archives_and_folders() {
    let scratch = Scratch::with(&[("loose/ÉTÉ/Шаг.wav", "loose")]);
    scratch.pack("base", &[("été/шаг.wav", "base"), ("été/Öl.png", "base"), ("straße", "base"), ("a/k", "base")]);
    scratch.pack("mod", &[("Été/öl.PNG", "mod")]);
    let fillers = ["1", "2", "3"].map(|name| format!("{}\n", scratch.pack(name, &[(name, "")]).display())).concat();
    let vfs = from_index(&scratch, format!("base\nmod\n{fillers}loose\nNames Windows")).unwrap();
    // The later rounds use the merged directory.
    for _ in 0..10 {
        let found = ["été\\ÖL.png", "Été/шаг.WAV", "STRAßE", ".\\A\\x\\..\\K"].map(|name| text(&vfs, name));
        assert_eq!(found, ["mod", "loose", "base", "base"]);
        assert!(vfs.exists("a\\k") && !vfs.exists("STRASSE") && !vfs.exists("a/\u{212a}"));
        assert_eq!(vfs.read_dir("éTé\\").unwrap().len(), 2);
        assert_eq!(vfs.which("ÉTÉ\\ÖL.PNG").unwrap().len(), 2);
    }
    assert_eq!(vfs.glob("*/ÖL.*").unwrap(), ["ÉTÉ/öl.PNG"]);
    assert_eq!(vfs.read("..\\x").unwrap_err().kind(), ErrorKind::InvalidName);
    mentions(from_index(&scratch, "names dos").unwrap_err(), &["takes only \"windows\""]);
}

#[test]
fn ignorecase_alone_stays_within_ascii() {
    let (scratch, vfs) = (Scratch::with(&[("loose/ö", "")]), Vfs::with_options(Options::new().ignore_case(true)));
    vfs.mount(Mount::new(scratch.pack("base", &[("a/é", "")]))).unwrap();
    vfs.mount(Mount::new(scratch.path("loose"))).unwrap();
    // A real folder has its filesystem's rules too.
    assert_eq!(["A/é", "a/É", "a\\é", "Ö"].map(|name| vfs.exists(name)), [true, false, false, cfg!(windows)]);
}

#[test]
fn a_save_in_another_spelling_replaces_the_first() {
    let scratch = Scratch::default();
    let vfs = from_index(&scratch, "home ./home\nnames windows").unwrap();
    vfs.save("Saves\\Émile", b"one").unwrap();
    vfs.save("saves/émile", b"two").unwrap();
    assert_eq!(contents(&vfs), "Saves/Émile=two");
}
