use lpak_reader::{Mount, Vfs};
use lpak_testing::{Scratch, mentions, zip};

use crate::{contents, from_index};

const INDEX: &str = "base\nmods mods\n  untrusted assets/maps";

fn game() -> Scratch {
    let scratch = Scratch::default();
    scratch.pack("base", &[("assets/maps/a", "base"), ("assets/main.lua", "base")]);
    scratch
}

/// The first warning for a mod that has only this file.
fn warning(index: &str, name: &str) -> String {
    let scratch = game();
    scratch.write("mods/m.zip", zip(&[(name, "mod")]));
    let vfs = from_index(&scratch, index).unwrap();
    assert_eq!(crate::text(&vfs, "assets/maps/a"), "base");
    vfs.warnings().remove(0)
}

#[test]
fn the_folder_may_be_absent_and_its_mods_of_every_kind_go_in_name_order() {
    let scratch = game();
    assert!(from_index(&scratch, INDEX).unwrap().warnings().is_empty());
    scratch.write("mods/a.zip", zip(&[("assets/maps/a", "a"), ("assets/maps/b", "a"), ("assets/maps/c", "a")]));
    scratch.pack("mods/B.lpak", &[("assets/maps/b", "B"), ("assets/maps/c", "B")]);
    scratch.write("mods/c/assets/maps/c", "c");
    scratch.write("mods/d.zip.OFF", zip(&[("assets/maps/a", "off")]));
    scratch.write("mods/e.off/assets/maps/a", "off");
    ["mods/README.txt", "mods/.DS_Store", "mods/desktop.ini"].iter().for_each(|name| _ = scratch.write(name, "?"));
    let by_call = Vfs::new();
    by_call.mount(Mount::new(scratch.path("base"))).unwrap();
    by_call.mount(Mount::mods(scratch.path("mods")).untrusted("assets/maps")).unwrap();
    for vfs in [from_index(&scratch, INDEX).unwrap(), by_call] {
        assert_eq!(contents(&vfs), "assets/main.lua=base assets/maps/a=a assets/maps/b=B assets/maps/c=c");
        assert_eq!(vfs.warnings(), [""; 0]);
    }
}

#[test]
fn with_no_prefix_a_mod_is_still_untrusted() {
    let scratch = game();
    scratch.write("mods/m.zip", zip(&[("assets/main.lua", "mod"), ("assets/hook.so", "code")]));
    let vfs = from_index(&scratch, "base\nmods mods").unwrap();
    assert_eq!(contents(&vfs), "assets/main.lua=mod assets/maps/a=base");
    mentions(vfs.trust(&[include_str!("../golden/signed.pub")]).unwrap_err(), &["\"mods\""]);
}

#[test]
fn a_mod_that_will_not_mount_is_skipped_with_a_warning() {
    let scratch = game();
    let whole = zip(&[("assets/maps/a", "mod")]);
    scratch.write("mods/cut.zip", &whole[..whole.len() - 9]);
    scratch.write("mods/patch.lpak", include_bytes!("../golden/version-2-patch.lpak"));
    scratch.write("mods/whole.zip", whole);
    let vfs = from_index(&scratch, INDEX).unwrap();
    assert_eq!(crate::text(&vfs, "assets/maps/a"), "mod");
    mentions(vfs.warnings().concat(), &["skipped the mod", "cut.zip", "patch.lpak: it is a patch for another version"]);
}

#[test]
fn a_mod_is_mounted_from_inside_its_only_folder() {
    let scratch = game();
    scratch.write("mods/a.zip", zip(&[("Ice 1.0/assets/maps/a", "ice"), ("__MACOSX/Ice 1.0/._assets", "")]));
    scratch.write("mods/b/b/assets/maps/b", "b");
    let vfs = from_index(&scratch, INDEX).unwrap();
    assert_eq!(contents(&vfs), "assets/main.lua=base assets/maps/a=ice assets/maps/b=b");
    assert_eq!(vfs.warnings(), [""; 0]);
}

#[test]
fn a_mod_that_does_nothing_is_told_why() {
    mentions(warning(INDEX, "x/y/assets/maps/a"), &["does nothing", "top folder x/y"]);
    mentions(warning("base\nmods mods", "x/assets/maps/a"), &["does nothing", "top folder x;"]);
    mentions(warning(INDEX, "assets/maps/A"), &["assets/maps/A", "the game's assets/maps/a", "letter case"]);
    mentions(warning(INDEX, "Assets/Maps/new/b"), &["the game's assets/maps ", "letter case"]);
    mentions(warning(INDEX, "maps/a"), &["does nothing", "maps/a", "prefixes for mods (assets/maps)"]);
}

#[test]
fn a_refresh_finds_a_new_mod() {
    let (scratch, vfs) = (game(), Vfs::new());
    let id = vfs.mount(Mount::mods(scratch.path("mods"))).unwrap();
    scratch.write("mods/m.zip", zip(&[("new", "mod")]));
    vfs.refresh(id).unwrap();
    assert_eq!(contents(&vfs), "new=mod");
}
