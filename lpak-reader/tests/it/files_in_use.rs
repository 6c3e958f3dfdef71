//! What Unix simply allows, and Windows has to be talked into.

use std::io::read_to_string;

use lpak_reader::{Mount, Vfs};
use lpak_testing::Scratch;

use crate::{contents, from_index, text};

#[test]
fn a_mounted_pack_is_replaced_under_its_readers() {
    let (scratch, vfs) = (Scratch::default(), Vfs::new());
    let id = vfs.mount(Mount::new(scratch.pack("game.lpak", &[("a", "one")]))).unwrap();
    let first = vfs.read("a").unwrap();
    for version in ["two", "three"] {
        scratch.pack("game.lpak", &[("a", version)]);
        vfs.refresh(id).unwrap();
        assert_eq!((&*first, text(&vfs, "a")), (&b"one"[..], version.into()));
    }
    drop((first, vfs));
    scratch.pack("game.lpak", &[("a", "four")]);
    assert_eq!(scratch.list(""), ["game.lpak"]);
}

#[test]
fn a_save_with_a_long_path_is_replaced_renamed_and_removed_while_it_is_open() {
    let scratch = Scratch::default();
    let vfs = from_index(&scratch, "home ./home").unwrap();
    let [name, other] = ["slot", "other"].map(|own| format!("{}{own}", "a folder of some length/".repeat(15)));
    vfs.save(&name, "old").unwrap();
    vfs.save(&other, "other").unwrap();
    let streams = [&name, &other].map(|name| vfs.open(name).unwrap());
    vfs.save(&name, "new").unwrap();
    vfs.rename(&name, &other).unwrap();
    assert_eq!(contents(&vfs), format!("{other}=new"));
    let _open = vfs.open(&other).unwrap();
    vfs.remove(&other).unwrap();
    assert_eq!(contents(&vfs), "");
    assert_eq!(streams.map(|stream| read_to_string(stream).unwrap()), ["old", "other"]);
}

#[test]
#[cfg(windows)]
fn a_writer_that_was_killed_between_its_two_renames_loses_nothing() {
    for looks_first in [false, true] {
        let scratch = Scratch::with(&[
            ("home/.lpak-aside.tmp/slot", "old"),
            ("home/.lpak-aside.tmp/replaced", "old"),
            ("home/replaced", "new"),
            (".lpak-aside.tmp/packs.index", "game.lpak\nhome ./home"),
        ]);
        scratch.pack(".lpak-aside.tmp/game.lpak", &[("a", "packed")]);
        let vfs = Vfs::from_index(scratch.path("packs.index")).unwrap();
        assert!(!looks_first || vfs.exists("slot"));
        assert_eq!(contents(&vfs), "a=packed replaced=new slot=old");
        assert_eq!(scratch.list("home"), ["replaced", "slot"]);
    }
}

#[test]
#[cfg(windows)]
fn names_that_windows_cannot_hold_are_read_from_a_pack_and_never_written() {
    use lpak_testing::mentions;
    let scratch = Scratch::with(&[("folder/plain", "loose")]);
    scratch.pack("game.lpak", &[("Hero", "big"), ("hero", "small"), ("aux.txt", "packed"), ("dot.", "packed")]);
    let vfs = from_index(&scratch, "game.lpak\nfolder\nhome ./home\nhome-first").unwrap();
    assert_eq!([text(&vfs, "aux.txt"), text(&vfs, "dot.")], ["packed", "packed"]);
    for name in ["nul", "plain.", "plain:stream"] {
        assert!(!vfs.exists(name), "{name}");
        mentions(vfs.save(name, "lost").unwrap_err(), &["Windows cannot hold"]);
    }
    mentions(vfs.extract(["Hero", "hero"], scratch.path("out")).unwrap_err(), &["hero", "overwrite Hero"]);
    mentions(vfs.extract(["dot."], scratch.path("out")).unwrap_err(), &["ends in a dot"]);
    assert_eq!((scratch.list("out"), scratch.text("out/Hero")), (vec!["Hero".into()], "big".into()));
}
