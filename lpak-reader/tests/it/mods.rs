use std::io::Write;

use lpak_format::{Entry, HEADER_SIZE};
use lpak_reader::{ErrorKind, Mount, Options, Vfs};
use lpak_testing::{Scratch, mentions, zip};
use lpak_writer::Writer;

use crate::{contents, from_index, text};

const BASE: [(&str, &str); 3] = [("maps/a", "base"), ("maps/deep/b", "base"), ("main.lua", "base")];

#[test]
fn a_mod_of_any_kind_provides_only_what_is_inside_its_prefixes() {
    let files =
        [("maps/a", "mod"), ("maps2/x", "mod"), ("main.lua", "mod"), ("art/skins/s", "mod"), ("art/logo", "mod")];
    let scratch = Scratch::default();
    scratch.pack("base", &BASE);
    scratch.pack("pkg/mod_1.lpak", &files);
    scratch.write("id1/mod.pk3", zip(&files));
    files.iter().for_each(|(name, text)| drop(scratch.write(format!("folder/{name}"), text)));
    for source in
        ["pkg/mod_1.lpak", "id1/mod.pk3", "folder", "gamedir id1", "gamedir folder", "packages pkg\npackage mod"]
    {
        let vfs = from_index(&scratch, format!("base\n{source}\nuntrusted maps/\nuntrusted art\\skins")).unwrap();
        assert_eq!(contents(&vfs), "art/skins/s=mod main.lua=base maps/a=mod maps/deep/b=base", "{source}");
        assert_eq!(
            Vec::from_iter(vfs.read_dir("").unwrap().iter().map(|entry| entry.name())),
            ["art", "main.lua", "maps"]
        );
        assert!(!vfs.exists("maps2") && !vfs.exists("art/logo"));
        assert_eq!(vfs.warnings().len(), 3);
        mentions(vfs.warnings().concat(), &["art/logo", "main.lua", "maps2/x", "outside"]);
    }
}

#[test]
fn a_mod_deletes_nothing_in_any_way_and_gives_no_native_code() {
    let scratch = Scratch::default();
    scratch.pack("base", &BASE);
    let mut marks = Writer::new(scratch.path("marks"));
    marks.add_deletion("maps").unwrap();
    marks.write().unwrap();
    scratch.write("empty", zip(&[("main.lua", "")]));
    scratch.pack("kinds", &[("maps/deep", "file"), ("main.lua/x", "folder")]);
    scratch.pack("case", &[("MAPS", "file"), ("Main.LUA/x", "folder")]);
    scratch.pack("code", &[("lib/libgame.so.1.2", "x"), ("lib/Game.DLL", "x")]);
    for (source, warnings) in [
        ("marks", 1),
        ("empty\nempty-deletes", 1),
        ("kinds", 2),
        ("ignorecase\ncase", 2),
        ("code", 2),
        ("kinds\nat main.lua", 2),
    ] {
        let vfs = from_index(&scratch, format!("base\n{source}\nuntrusted .")).unwrap();
        assert_eq!(contents(&vfs), "main.lua=base maps/a=base maps/deep/b=base", "{source}");
        assert_eq!(vfs.warnings().len(), warnings, "{:?}", vfs.warnings());
    }
}

#[test]
fn a_mod_never_shadows_home_or_blocks_a_save() {
    let files = [("saves/1.sav", "mod"), ("saves/2.sav", "mod"), ("config/x", "mod"), ("shots", "mod"), ("log", "mod")];
    for home in ["home ./home", "home ./home\nhome-first"] {
        let scratch = Scratch::with(&[("home/saves/1.sav", "mine")]);
        scratch.write("mod.zip", zip(&files));
        let vfs = from_index(&scratch, format!("mod.zip\nuntrusted .\n{home}")).unwrap();
        assert_eq!((text(&vfs, "saves/1.sav"), text(&vfs, "saves/2.sav")), ("mine".into(), "mod".into()));
        mentions(vfs.warnings().concat(), &["mod.zip", "saves/1.sav", "shadow home"]);
        for name in ["saves/1.sav", "saves/2.sav", "config", "shots/1", "new"] {
            vfs.save(name, "new").unwrap();
        }
        vfs.rename("new", "log").unwrap();
        assert_eq!(contents(&vfs), "config=new log=new saves/1.sav=new saves/2.sav=new shots/1=new");
    }
}

#[test]
#[cfg(unix)]
fn a_mods_links_stay_inside_it_and_its_files_are_not_executable() {
    let scratch = Scratch::with(&[("secret", "x")]);
    scratch.write_executable("mod/tool", "x");
    scratch.link("mod/leak", "../secret");
    let vfs = from_index(&scratch, "mod\nuntrusted .").unwrap();
    assert_eq!((contents(&vfs), vfs.metadata("tool").unwrap().is_executable()), ("tool=x".into(), false));
}

#[test]
fn a_package_that_a_mod_needs_keeps_its_place_and_its_trust() {
    let scratch = Scratch::default();
    scratch.pack("pkg/game_1.lpak", &[("a", "old")]);
    scratch.pack("patch", &[("a", "patched")]);
    scratch.pack("pkg/map_1.lpak", &[("DEPS", "game"), ("b", "mod")]);
    let vfs = from_index(&scratch, "packages pkg\npackage game\npatch\npackage map\nuntrusted .").unwrap();
    assert_eq!((contents(&vfs), vfs.mounts().len()), ("DEPS=game a=patched b=mod".into(), 3));
}

#[test]
fn denials_among_many_mods_are_capped_and_lookups_agree() {
    let (vfs, names) = (Vfs::new(), Vec::from_iter((0..150).map(|number| format!("no/{number}"))));
    vfs.mount(Mount::bytes("base", zip(&[("no/0", "base")]))).unwrap();
    let files = Vec::from_iter(names.iter().map(|name| (name.as_str(), "mod")).chain([("yes", "mod")]));
    (0..5).for_each(|_| _ = vfs.mount(Mount::bytes("mod", zip(&files)).untrusted("yes")).unwrap());
    (0..100).for_each(|_| assert_eq!(contents(&vfs), "no/0=base yes=mod"));
    assert_eq!(
        (vfs.warnings().len(), &vfs.warnings()[100][..]),
        (505, "mod is untrusted, and 50 more of its names are ignored")
    );
}

#[test]
fn an_index_can_lower_the_size_cap_but_not_raise_it() {
    let scratch = Scratch::with(&[("folder/b", "12345")]);
    scratch.pack("p", &[("a", "12345")]);
    for (line, own, fits) in [(5, 9, true), (4, 9, false), (9, 4, false)] {
        let index = scratch.write("packs.index", format!("p\nfolder\nmax-file-size {line}"));
        let vfs = Vfs::from_index_with(index, Options::new().max_file_size(own)).unwrap();
        assert_eq!(
            ["a", "b"].map(|name| vfs.read(name).err().map(|error| error.kind())),
            [(!fits).then_some(ErrorKind::TooLarge); 2]
        );
    }
    for (line, cause) in [
        ("max-file-size 5 MB", "number of bytes"),
        ("p\nuntrusted", "needs a value"),
        ("trust k.pub", "not a public key"),
    ] {
        mentions(from_index(&scratch, line).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_mod_with_a_damaged_index_hides_nothing_and_blocks_no_save() {
    let scratch = Scratch::default();
    scratch.pack("base", &BASE);
    let mut pack = std::fs::read(scratch.pack("mod", &[("main.lua", "mod"), ("save", "mod")])).unwrap();
    for entry in 0..2 {
        pack[HEADER_SIZE + entry * size_of::<Entry>() + std::mem::offset_of!(Entry, kind)] = 9;
    }
    scratch.write("mod", pack);
    let index = "base\nmod\nuntrusted maps\nhome ./home";
    mentions(from_index(&scratch, index).unwrap_err(), &["mod", "the index's checksum"]);
    // As if its checksums were right.
    let vfs = from_index(&scratch, format!("{index}\nverify off")).unwrap();
    vfs.save("save", "mine").unwrap();
    assert_eq!(contents(&vfs), "main.lua=base maps/a=base maps/deep/b=base save=mine");
    mentions(vfs.warnings().concat(), &["cannot list", "mod"]);
}

#[test]
fn no_mode_size_or_damage_of_a_mods_file_blocks_a_save() {
    let scratch = Scratch::with(&[("loose/locked", "mod"), ("loose/huge", "too large")]);
    let mut damaged = std::fs::read(scratch.pack("pack", &[("damaged", "hello")])).unwrap();
    let blob = damaged.len() - 16;
    damaged[blob] ^= 1;
    scratch.write("pack", damaged);
    lpak_files::set_mode(&std::fs::File::open(scratch.path("loose/locked")).unwrap(), 0o555);
    let vfs = Vfs::with_options(Options::new().verify(true).max_file_size(8));
    ["loose", "pack"].iter().for_each(|name| _ = vfs.mount(Mount::new(scratch.path(name)).untrusted(".")).unwrap());
    vfs.set_home(scratch.path("home").to_str().unwrap()).unwrap();
    for name in ["locked", "huge", "damaged"] {
        vfs.append(name).unwrap().write_all(b"+").unwrap();
    }
    assert_eq!(contents(&vfs), "damaged=+ huge=+ locked=mod+");
    assert_eq!(lpak_files::mode_of(&scratch.path("home/locked").metadata().unwrap()), 0o644);
}

#[test]
fn a_folder_of_saves_can_be_moved_though_a_mod_has_one_of_its_name() {
    for home in ["home ./home", "home ./home\nhome-first"] {
        let scratch = Scratch::with(&[("home/slot/1", "old"), ("home/next/1", "new")]);
        scratch.write("mod.zip", zip(&[("slot/x", "mod"), ("backup/x", "mod")]));
        let vfs = from_index(&scratch, format!("mod.zip\nuntrusted .\n{home}")).unwrap();
        vfs.rename("slot", "backup").unwrap();
        vfs.rename("next", "slot").unwrap();
        assert_eq!(contents(&vfs), "backup/1=old backup/x=mod slot/1=new slot/x=mod");
    }
}

#[test]
#[cfg(unix)]
fn no_source_of_a_mods_gamedir_is_a_link_out_of_it() {
    let scratch = Scratch::with(&[("private/secret", "x"), ("mod/own", "mod")]);
    scratch.write("private.zip", zip(&[("other", "x")]));
    scratch.link("mod/a.pk3dir", "../private");
    scratch.link("mod/b.pk3", "../private.zip");
    let vfs = from_index(&scratch, "gamedir mod\nuntrusted .").unwrap();
    assert_eq!(contents(&vfs), "own=mod");
    mentions(vfs.warnings().concat(), &["a.pk3dir", "b.pk3", "leads out"]);
}

#[test]
#[cfg(unix)]
fn a_mods_links_to_folders_do_not_multiply_a_walk() {
    let scratch = Scratch::with(&[("mod/2/file", "mod"), ("mod/1/own", "mod")]);
    for (link, target) in [("mod/a", "1"), ("mod/b", "1"), ("mod/1/a", "../2"), ("mod/1/b", "../2")] {
        scratch.link(link, target);
    }
    let vfs = from_index(&scratch, "mod\nuntrusted maps").unwrap();
    assert_eq!(vfs.warnings().len(), 2);
}

#[test]
fn a_package_that_only_a_mod_still_needs_is_not_spared_a_later_key() {
    let scratch = Scratch::default();
    scratch.pack("pkg/game_1.lpak", &[("main.lua", "unsigned")]);
    scratch.pack("pkg/map_1.lpak", &[("DEPS", "game"), ("maps/a", "mod")]);
    let vfs = Vfs::new();
    vfs.add_packages(scratch.path("pkg")).unwrap();
    let game = vfs.mount(Mount::package("game", None)).unwrap();
    vfs.mount(Mount::package("map", None).untrusted("maps")).unwrap();
    assert!(vfs.unmount(game));
    vfs.trust(&[scratch.key("k").public_key()]).unwrap();
    assert_eq!(contents(&vfs), "maps/a=mod");
}
