use lpak_remote::publish;
use lpak_testing::{Scratch, mentions, zip};

use crate::{World, patch};

fn metadata(scratch: &Scratch) -> [Vec<u8>; 2] {
    ["lpak-manifest.json", "lpak-index.json"].map(|name| scratch.read(name))
}

fn two_archives() -> Scratch {
    let scratch = Scratch::default();
    scratch.pack("b.lpak", &[("b", "bytes of b")]);
    scratch.write("A.zip", zip(&[("a", "a")]));
    scratch
}

#[test]
fn the_same_archives_give_the_same_metadata_anywhere() {
    let (first, second) = (two_archives(), two_archives());
    assert_eq!(publish(&first.root, &[]).unwrap().archives, ["A.zip", "b.lpak"]);
    publish(&second.root, &[]).unwrap();
    assert_eq!(metadata(&first), metadata(&second));
}

#[test]
fn a_damaged_archive_leaves_the_published_files_alone_unless_only_others_are_named() {
    let scratch = two_archives();
    publish(&scratch.root, &[]).unwrap();
    let (before, mut pack) = (metadata(&scratch), scratch.read("b.lpak"));
    *pack.iter_mut().rfind(|byte| **byte == b'b').unwrap() = b'c';
    scratch.write("b.lpak", pack);
    scratch.write("A.zip", zip(&[("newer", "a")]));
    mentions(publish(&scratch.root, &[]).unwrap_err(), &["b.lpak", "checksum"]);
    assert_eq!((metadata(&scratch), scratch.list("").len()), (before, 4));

    scratch.write("c.zip", zip(&[("c", "c")]));
    mentions(publish(&scratch.root, &["A.zip"]).unwrap().warnings.concat(), &["c.zip is new"]);
    mentions(scratch.text("lpak-index.json"), &["newer", "b.lpak"]);
    mentions(publish(&scratch.root, &["d.zip"]).unwrap_err(), &["d.zip"]);
}

#[test]
fn an_archive_that_changes_meanwhile_fails() {
    let scratch = Scratch::default();
    let file = std::fs::File::open(scratch.pack("big.lpak", &[("a", vec![1; 40 << 20])])).unwrap();
    let outcome = std::thread::scope(|scope| {
        let publishing = scope.spawn(|| publish(&scratch.root, &[]));
        for second in (0..).take_while(|_| !publishing.is_finished()) {
            file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(second)).unwrap();
        }
        publishing.join().unwrap()
    });
    mentions(outcome.unwrap_err(), &["big.lpak changed"]);
    assert_eq!(scratch.list(""), ["big.lpak"]);
}

#[test]
fn the_index_gives_the_order_and_what_it_leaves_out_is_named() {
    let scratch = two_archives();
    patch(&scratch, "b-patch.lpak", "b.lpak", "b", "new");
    mentions(publish(&scratch.root, &[]).unwrap_err(), &["b-patch.lpak is a patch for b.lpak", "packs.index"]);
    scratch.folder("loose");
    scratch.write("packs.index", "b.lpak\nb-patch.lpak\nloose\ngone.lpak\noptional");
    let published = publish(&scratch.root, &[]).unwrap();
    assert_eq!(published.archives, ["b.lpak", "b-patch.lpak"]);
    mentions(published.warnings.concat(), &["loose is a folder", "A.zip is not in packs.index"]);
    scratch.write("packs.index", "../elsewhere.lpak");
    mentions(publish(&scratch.root, &[]).unwrap_err(), &["elsewhere.lpak", "inside the folder"]);
}

#[test]
fn a_quick_republish_gets_a_later_second_so_that_etags_differ() {
    let scratch = two_archives();
    let second_of_publishing = || {
        publish(&scratch.root, &[]).unwrap();
        let modified = scratch.path("lpak-manifest.json").metadata().unwrap().modified().unwrap();
        modified.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs()
    };
    let first = second_of_publishing();
    assert_eq!(second_of_publishing(), first);
    scratch.write("A.zip", zip(&[("a", "b")]));
    assert!(second_of_publishing() > first);
}

#[test]
fn loose_files_of_a_gamedir_and_a_rebuild_that_was_not_named_get_warnings() {
    let scratch = Scratch::with(&[("packs.index", "gamedir ."), ("default.cfg", "")]);
    let pack = scratch.pack("a.lpak", &[("a", "1")]);
    scratch.pack("b.lpak", &[("b", "1")]);
    mentions(publish(&scratch.root, &[]).unwrap().warnings.concat(), &["default.cfg"]);
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
    std::fs::File::open(pack).unwrap().set_modified(later).unwrap();
    mentions(publish(&scratch.root, &["b.lpak"]).unwrap().warnings.concat(), &["a.lpak has changed"]);
}

#[test]
fn a_folder_with_no_archive_is_neither_published_nor_fetched() {
    let world = World::with_one_pack();
    world.client().fetch(&[]).unwrap();
    world.scratch.remove("site/base.lpak");
    let before = world.scratch.read_tree("site");
    mentions(lpak_remote::publish(world.scratch.path("site"), &[]).unwrap_err(), &["no archive to publish"]);
    assert_eq!(world.scratch.read_tree("site"), before);

    let empty = r#"{"format": 1, "index": {"size": 0, "sha256": ""}, "archives": []}"#;
    world.scratch.write("site/lpak-manifest.json", empty);
    mentions(world.client().fetch(&[]).unwrap_err(), &["lists no archive"]);
    assert!(world.mounted().exists("same"));
}

#[test]
fn what_a_killed_run_left_on_the_site_is_cleared_by_the_next() {
    let world = World::with_one_pack();
    let clean = world.scratch.list("site");
    for litter in [".lpak-recipe/unnamed", ".lpak-recipeX7pQ2a/recipe", ".lpak-0123abcd.tmp"] {
        world.scratch.write(format!("site/{litter}"), "half");
    }
    world.publish();
    assert_eq!(world.scratch.list("site"), clean);
}

#[test]
fn a_withdrawn_pack_is_not_left_for_a_gamedir_to_mount() {
    let world = World::new();
    world.scratch.pack("site/base.lpak", &[("a", "old")]);
    world.scratch.pack("site/hotfix.lpak", &[("a", "hotfix")]);
    world.publish();
    world.client().fetch(&[]).unwrap();
    world.scratch.remove("site/hotfix.lpak");
    world.scratch.pack("site/base.lpak", &[("a", "new")]);
    world.publish();
    world.client().fetch(&[]).unwrap();
    let vfs = lpak_reader::Vfs::new();
    vfs.mount(lpak_reader::Mount::gamedir(world.scratch.path("game"))).unwrap();
    assert_eq!(*vfs.read("a").unwrap(), *b"new");
    assert_eq!(world.scratch.list("game/.lpak-fetch/withdrawn"), ["hotfix.lpak"]);
}
