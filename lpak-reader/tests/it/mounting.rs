use lpak_reader::{Mount, Vfs};
use lpak_testing::{Scratch, mentions, quake_pak, zip};

use crate::{contents, from_index, text};

#[test]
fn mounting_or_unmounting_twice_does_nothing() {
    let (scratch, vfs) = (Scratch::default(), Vfs::new());
    let base = vfs.mount(Mount::new(scratch.pack("base", &[("a", "base")]))).unwrap();
    vfs.mount(Mount::new(scratch.pack("mod", &[("a", "mod")]))).unwrap();
    assert_eq!(vfs.mount(Mount::new(scratch.path("./base"))).unwrap(), base);
    assert_eq!((vfs.mounts().len(), text(&vfs, "a")), (2, "mod".into()));
    let kept = vfs.read("a").unwrap();
    assert!(vfs.unmount_path(scratch.path("mod")) && !vfs.unmount_path(scratch.path("mod")));
    assert!(vfs.unmount(base) && !vfs.unmount(base));
    assert_eq!(*kept, *b"mod");
    mentions(vfs.read("a").unwrap_err(), &["nothing is mounted"]);
}

#[test]
fn a_group_can_be_read_and_unmounted_alone() {
    let (scratch, vfs) = (Scratch::default(), Vfs::new());
    vfs.mount(Mount::new(scratch.pack("dlc", &[("a", "dlc"), ("b", "b")])).group("dlc")).unwrap();
    vfs.mount(Mount::new(scratch.pack("mod", &[("a", "mod")]))).unwrap();
    assert_eq!(contents(&vfs.group("dlc")), "a=dlc b=b");
    assert!(vfs.unmount_group("dlc"));
    assert_eq!(contents(&vfs), "a=mod");
}

#[test]
fn refresh_keeps_the_place_in_the_order_and_the_old_source_on_failure() {
    let (scratch, vfs) = (Scratch::default(), Vfs::new());
    let base = vfs.mount(Mount::new(scratch.path("base")).optional()).unwrap();
    vfs.mount(Mount::new(scratch.pack("mod", &[("a", "mod")]))).unwrap();
    scratch.pack("base", &[("a", "base"), ("b", "1")]);
    vfs.refresh(base).unwrap();
    scratch.write("base", "half a download");
    assert!(vfs.refresh(base).is_err());
    assert_eq!(contents(&vfs), "a=mod b=1");
    scratch.pack("base", &[("b", "2")]);
    vfs.refresh(base).unwrap();
    assert_eq!(contents(&vfs), "a=mod b=2");
}

#[test]
fn a_gamedir_is_ordered_as_quake_does_and_refreshes_only_what_changed() {
    let (scratch, vfs) =
        (Scratch::with(&[("id1/q.pk3dir/4", "dir"), ("id1/q.pk3dir/5", "dir"), ("id1/5", "loose")]), Vfs::new());
    scratch.write("id1/ZZ.PAK", quake_pak(&[("1", "pak"), ("2", "pak")]));
    scratch.write("id1/pak10.pk3", zip(&[("2", "ten"), ("3", "ten")]));
    scratch.write("id1/Pak2.PK3", zip(&[("3", "two"), ("4", "two")]));
    scratch.write("id1/broken.pk3", "PK\x03\x04");
    let id = vfs.mount(Mount::gamedir(scratch.path("id1"))).unwrap();
    assert_eq!(contents(&vfs), "1=pak 2=ten 3=two 4=dir 5=loose");
    mentions(vfs.warnings().concat(), &["skipped", "broken.pk3"]);

    let before = vfs.read("1").unwrap();
    scratch.pack("id1/z.lpak", &[("2", "new")]);
    scratch.remove("id1/Pak2.PK3");
    vfs.refresh(id).unwrap();
    assert_eq!(contents(&vfs), "1=pak 2=new 3=ten 4=dir 5=loose");
    assert_eq!(vfs.read("1").unwrap().as_ptr(), before.as_ptr());
}

#[test]
fn a_folder_is_live() {
    let (scratch, vfs) = (Scratch::with(&[("a", "old")]), Vfs::new());
    vfs.mount(Mount::new(&scratch.root)).unwrap();
    let old = vfs.read("a").unwrap();
    std::fs::write(scratch.path("a"), "").unwrap();
    scratch.write("b", "new");
    assert_eq!((&*old, &*contents(&vfs)), (&b"old"[..], "a= b=new"));
}

#[test]
fn a_hard_link_is_a_source_of_its_own() {
    let scratch = Scratch::with(&[("packs.index", "1\n2\n3")]);
    std::fs::hard_link(scratch.pack("1", &[("f", "good")]), scratch.path("3")).unwrap();
    scratch.pack("2", &[("f", "bad")]);
    let vfs = Vfs::from_index(scratch.path("packs.index")).unwrap();
    assert_eq!(&*vfs.read("f").unwrap(), b"good");
    assert!(vfs.unmount_path(scratch.path("3")) && vfs.mounts().len() == 2);
}

#[test]
fn a_mount_beneath_is_shadowed_by_all_the_others_and_keeps_its_place() {
    let scratch = Scratch::default();
    let vfs = Vfs::new();
    let first = scratch.pack("first", &[("a", "1")]);
    let id = vfs.mount(Mount::new(&first)).unwrap();
    let second = vfs.mount(Mount::new(scratch.pack("second", &[("a", "2"), ("b", "2")])).beneath()).unwrap();
    let third = vfs.mount(Mount::new(scratch.pack("third", &[("b", "3"), ("c", "3")])).beneath()).unwrap();
    assert_eq!(vfs.mount(Mount::new(first).beneath()).unwrap(), id);
    vfs.refresh(second).unwrap();
    assert_eq!(contents(&vfs), "a=1 b=2 c=3");
    assert_eq!(Vec::from_iter(vfs.mounts().iter().map(|mount| mount.id())), [third, second, id]);
}

#[test]
fn a_mount_beneath_stays_there_when_an_update_replaces_the_index() {
    let scratch = Scratch::default();
    scratch.folder(lpak_files::FETCH_FOLDER);
    scratch.pack("game", &[("a", "old")]);
    scratch.pack("update", &[("a", "new")]);
    let vfs = from_index(&scratch, "game").unwrap();
    let game = vfs.mounts()[0].id();
    vfs.mount(Mount::new(scratch.pack("defaults", &[("a", "default"), ("b", "default")])).beneath()).unwrap();
    std::fs::rename(scratch.write("next", "game\nupdate"), scratch.path("packs.index")).unwrap();
    vfs.refresh(game).unwrap();
    assert_eq!(contents(&vfs), "a=new b=default");
}

#[test]
fn advice_is_in_the_words_of_whoever_mounted() {
    let scratch = Scratch::default();
    mentions(Vfs::new().mount(Mount::new(scratch.path("dlc"))).unwrap_err(), &["use Mount::optional"]);
    mentions(Vfs::new().mount(Mount::package("map", None)).unwrap_err(), &["Vfs::add_packages"]);
    mentions(crate::from_index(&scratch, "dlc").unwrap_err(), &["add \"optional\""]);
}
