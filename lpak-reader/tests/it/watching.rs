//! Hot reload. Each change is followed by one to a marker, so that a test knows when all of it has been reported.

use std::fs;
use std::time::{Duration, Instant};

use lpak_reader::{Mount, Vfs};
use lpak_testing::{Scratch, mentions};

use crate::{from_index, text};

struct Watched {
    /// First, since Windows may not remove a folder that is watched.
    vfs: Vfs,
    scratch: Scratch,
}

impl Watched {
    fn new(scratch: Scratch, index: &str) -> Watched {
        scratch.folder("markers");
        let vfs = from_index(&scratch, format!("{index}\nmarkers")).unwrap();
        assert_eq!(vfs.watch().unwrap(), [""; 0]);
        Watched { scratch, vfs }
    }

    /// Every name and error that is reported, as often as it is.
    fn reports(&self) -> Vec<String> {
        let (mut all, began) = (Vec::new(), Instant::now());
        // The second marker comes after anything that was reported beside the first.
        for _ in 0..2 {
            fs::write(self.scratch.path("markers/marker"), "x").unwrap();
            while !all.iter().any(|name| name == "marker") {
                assert!(began.elapsed() < Duration::from_secs(60), "only {all:?}");
                std::thread::sleep(Duration::from_millis(5));
                all.extend(self.vfs.watch().unwrap_or_else(|cause| vec![cause.to_string()]));
            }
            all.retain(|name| name != "marker");
        }
        all.sort();
        all
    }
}

#[test]
fn a_save_is_reported_once_however_an_editor_makes_it() {
    let files = ["in_place", "by_rename", "with_backup", "gone", "untouched"].map(|name| format!("art/data/{name}"));
    let scratch = Scratch::with(&files.each_ref().map(|name| (&**name, "old")));
    let game = Watched::new(scratch, "art\nfrom data\nat assets");
    let path = |name: &str| game.scratch.path("art/data").join(name);
    (0..20).for_each(|_| fs::write(path("in_place"), "new").unwrap());
    fs::write(path("by_rename.tmp"), "new").unwrap();
    fs::rename(path("by_rename.tmp"), path("by_rename")).unwrap();
    fs::rename(path("with_backup"), path("with_backup~")).unwrap();
    fs::write(path("with_backup"), "new").unwrap();
    fs::remove_file(path("with_backup~")).unwrap();
    fs::remove_file(path("gone")).unwrap();
    game.scratch.write("art/data/new/deep/file", "new");
    game.scratch.write("art/outside", "new");
    let expected = ["by_rename", "gone", "in_place", "new/deep/file", "with_backup"];
    assert_eq!(game.reports(), expected.map(|name| format!("assets/{name}")));

    game.vfs.read("assets/untouched").unwrap();
    fs::rename(path("new"), path("moved")).unwrap();
    assert_eq!(game.reports(), ["assets/moved/deep/file", "assets/new/deep/file"]);
}

#[test]
fn a_change_that_is_shadowed_is_left_out() {
    let scratch = Scratch::with(&[("low/a", "1"), ("low/b", "1"), ("low/c", "1"), ("high/a", "2")]);
    scratch.pack("patch.lpak", &[("b", "-")]);
    let game = Watched::new(scratch, "low\npatch.lpak\nhigh");
    ["low/a", "low/b", "low/c"].iter().for_each(|name| _ = game.scratch.write(name, "3"));
    assert_eq!(game.reports(), ["c"]);
    game.scratch.remove("high/a");
    assert_eq!((game.reports(), text(&game.vfs, "a")), (vec!["a".into()], "3".into()));
}

#[test]
fn a_replaced_pack_gives_only_the_files_that_differ_and_a_damaged_one_an_error() {
    let scratch = Scratch::with(&[("high/shadowed", "loose")]);
    scratch.pack("game.lpak", &[("same", "1"), ("changed", "1"), ("gone", "1"), ("shadowed", "1")]);
    let game = Watched::new(scratch, "game.lpak\nhigh");
    game.scratch.pack("game.lpak", &[("same", "1"), ("changed", "2"), ("new", "2"), ("shadowed", "2")]);
    assert_eq!(game.reports(), ["changed", "gone", "new"]);

    game.scratch.write("game.lpak", &game.scratch.read("game.lpak")[..200]);
    let [failure] = &game.reports()[..] else { panic!("expected one error") };
    mentions(failure, &["game.lpak", "cut short"]);
    assert_eq!(text(&game.vfs, "changed"), "2");
    game.scratch.pack("game.lpak", &[("same", "1"), ("changed", "3"), ("new", "2")]);
    assert_eq!((game.reports(), text(&game.vfs, "changed")), (vec!["changed".into()], "3".into()));
}

#[test]
fn sources_that_come_later_are_watched_too() {
    let scratch = Scratch::with(&[("id1/loose", "1"), ("extra/e", "1")]);
    let game = Watched::new(scratch, "gamedir id1\ndlc/one.lpak\noptional\nmods\noptional\nhome ./home");
    game.scratch.pack("id1/pak1.lpak", &[("map", "1")]);
    game.scratch.pack("dlc/one.lpak", &[("dlc", "1")]);
    game.scratch.write("mods/mod", "1");
    game.vfs.save("save", "1").unwrap();
    game.vfs.mount(Mount::new(game.scratch.path("extra"))).unwrap();
    assert_eq!(game.reports(), ["dlc", "e", "map", "mod", "save"]);
    ["mods/mod", "extra/e"].iter().for_each(|name| _ = game.scratch.write(name, "2"));
    assert_eq!(game.reports(), ["e", "mod"]);
}

#[test]
#[cfg(unix)]
fn links_and_the_folders_above_a_source_are_followed() {
    let scratch = Scratch::with(&[("art/sub/x", "1"), ("one/f", "1"), ("two/f", "2")]);
    scratch.link("art/alias", "sub");
    scratch.link("art/loop", ".");
    scratch.link("art/later", "../later");
    scratch.pack("build/out/game.lpak", &[("packed", "1")]);
    let game = Watched::new(scratch, "build/out/game.lpak\nart");
    game.scratch.link("art/link", "../one");
    assert_eq!(game.reports(), ["link/f"]);
    ["one/f", "art/sub/x", "later"].iter().for_each(|name| _ = game.scratch.write(name, "3"));
    assert_eq!(game.reports(), ["alias/x", "later", "link/f", "sub/x"]);
    fs::rename(game.scratch.path("build"), game.scratch.path("old")).unwrap();
    game.scratch.pack("build/out/game.lpak", &[("packed", "2")]);
    assert_eq!(game.reports(), ["packed"]);
}

#[test]
#[cfg(unix)]
fn a_pack_that_is_slowly_copied_over_is_reloaded_once_it_is_whole() {
    use std::io::Write;
    let scratch = Scratch::default();
    scratch.pack("game.lpak", &[("same", "1"), ("changed", "1")]);
    let new = scratch.read(scratch.pack("new.lpak", &[("same", "1"), ("changed", "2")]));
    let game = Watched::new(scratch, "game.lpak");
    let mut copy = fs::File::create(game.scratch.path("game.lpak")).unwrap();
    for part in new.chunks(new.len().div_ceil(3)) {
        let began = Instant::now();
        // Longer than a file must be left alone to be reported.
        while began.elapsed() < Duration::from_millis(300) {
            assert_eq!(game.vfs.watch().unwrap_or_default(), [""; 0]);
            mentions(game.vfs.read("changed").unwrap_err(), &["game.lpak", "overwritten"]);
            std::thread::sleep(Duration::from_millis(20));
        }
        copy.write_all(part).unwrap();
    }
    assert_eq!((game.reports(), text(&game.vfs, "changed")), (vec!["changed".into()], "2".into()));
}

#[test]
#[cfg(unix)]
fn a_folder_that_is_swapped_for_one_with_the_same_sizes_and_times_is_reported_and_watched() {
    let names = ["v1/art/sub/a", "v2/art/sub/a", "spare/a"];
    let scratch = Scratch::with(&[(names[0], "1"), (names[1], "2"), (names[2], "3")]);
    for name in names {
        fs::File::open(scratch.path(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    scratch.link("current", "v1");
    scratch.link("next", "v2");
    let game = Watched::new(scratch, "current/art");
    let rename = |from: &str, to: &str| fs::rename(game.scratch.path(from), game.scratch.path(to)).unwrap();
    rename("next", "current");
    assert_eq!(game.reports(), ["sub/a"]);
    rename("v2/art/sub", "gone");
    rename("spare", "v2/art/sub");
    assert_eq!(game.reports(), ["sub/a"]);
    fs::write(game.scratch.path("v2/art/sub/a"), "4").unwrap();
    assert_eq!(game.reports(), ["sub/a"]);
}
