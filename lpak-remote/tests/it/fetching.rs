use lpak_reader::Vfs;
use lpak_remote::ErrorKind;
use lpak_testing::server::Fault;
use lpak_testing::{Zip, mentions, noise, quake_pak, zip};

use crate::{World, contents, patch};

#[test]
fn the_fetched_folder_shows_the_published_tree() {
    let world = World::new();
    world.scratch.pack("site/base.lpak", &[("a", "old"), ("Gone", "x")]);
    let odd = if cfg!(windows) { "mods/50% #1 é.apk" } else { "mods/50% #1 é?.apk" };
    world.scratch.write(format!("site/{odd}"), zip(&[("assets/a", "new"), ("assets/gone", "")]));
    world.scratch.write("site/pkg/tex_1.pk3", zip(&[("tex", "t")]));
    world.scratch.write("site/pkg/map_1.pk3", zip(&[("map", "m")]));
    let index =
        format!("ignorecase\nbase.lpak\npack {odd}\nfrom assets/\nempty-deletes\npackages pkg\npackage tex\nat t");
    let origin = Vfs::from_index(world.scratch.write("site/packs.index", index)).unwrap();
    world.publish();
    assert_eq!(world.client().fetch(&[]).unwrap().updated.len(), 4);
    assert_eq!([contents(&world.mounted()), contents(&origin)], ["a=new t/tex=t"; 2]);
    world.server.behave();
    world.client().fetch(&["MAP"]).unwrap();
    assert_eq!((contents(&world.mounted()), world.downloads()), ("a=new map=m t/tex=t".into(), vec![]));
}

#[test]
fn a_second_fetch_only_revalidates_and_a_damaged_copy_is_repaired() {
    let world = World::with_one_pack();
    world.client().fetch(&["same"]).unwrap();
    world.server.behave();
    assert_eq!(world.client().fetch(&["same"]).unwrap().received_bytes, 0);
    assert_eq!(Vec::from_iter(world.server.log().iter().map(|seen| seen.status)), [304, 304]);

    let mut pack = world.scratch.read("game/base.lpak");
    pack[10_000] ^= 1;
    world.scratch.write("game/base.lpak", pack);
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
}

fn world_of_every_kind() -> World {
    let world = World::new();
    let bulk = noise(1, 600_000);
    let mut map = Zip { deflates: true, ..Zip::default() };
    map.add("bulk/1", &bulk).add("DEPS", "tex\n").add("bulk/2", &bulk).add("maps/dm1", "map").add("maps/old", "x");
    world.scratch.write("site/map_1.pk3", map.finish());
    world.scratch.pack("site/tex_1.lpak", &[("tex/a", "tex")]);
    world.scratch.pack("site/tex_0.lpak", &[("tex/a", &b"older"[..]), ("bulk/3", &bulk)]);
    world.scratch.write("site/sounds.pak", quake_pak(&[("bulk/4", &bulk)]));
    world.scratch.pack("site/z.lpak", &[("maps/old", "-")]);
    world.publish();
    world
}

#[test]
fn globs_get_their_owners_and_what_those_need_and_add_up() {
    let world = world_of_every_kind();
    assert_eq!(world.client().fetch(&["maps/*"]).unwrap().archives, ["map_1.pk3", "tex_1.lpak", "z.lpak"]);
    assert_eq!(world.downloads().len(), 3);
    assert!(!world.mounted().exists("maps/old"));
    assert_eq!(
        world.client().fetch(&["bulk/4"]).unwrap().archives,
        ["sounds.pak", "map_1.pk3", "tex_1.lpak", "z.lpak"]
    );
    assert_eq!(world.client().fetch(&["nothing/*"]).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn without_a_usable_index_the_archives_own_tables_are_read() {
    for fault in [Fault::Status(404), Fault::WrongByte] {
        let world = world_of_every_kind();
        world.server.misbehave(move |name, _| (name == "lpak-index.json").then(|| fault.clone()));
        let remote = world.client().connect().unwrap();
        assert!(world.downloaded_bytes() < 150_000, "{}", world.downloaded_bytes());
        assert_eq!(remote.glob("*/*").unwrap(), ["bulk/1", "bulk/2", "bulk/3", "bulk/4", "maps/dm1", "tex/a"]);
        mentions(world.warnings(), &["lpak-index.json"]);
        remote.require("maps/dm1").unwrap();
        assert_eq!(remote.vfs().mounts().len(), 2);
    }
    let world = world_of_every_kind();
    world
        .server
        .misbehave(|name, _| Some(if name == "lpak-index.json" { Fault::Status(404) } else { Fault::IgnoreRange }));
    assert_eq!(world.client().fetch(&["tex"]).unwrap().archives, ["tex_1.lpak"]);
}

#[test]
fn the_users_own_lines_stay_and_a_withdrawn_patch_goes() {
    let world = World::new();
    world.scratch.pack("site/base.lpak", &[("a", "1")]);
    patch(&world.scratch, "site/patch.lpak", "site/base.lpak", "a", "2");
    world.publish();
    world.scratch.write("game/mod/b", "mod");
    world.scratch.write("game/packs.index", "# mine\r\npack base.lpak\r\n  optional\r\nmod\r\nhome ./saves");
    world.client().fetch(&[]).unwrap();
    let index = world.scratch.text("game/packs.index");
    let lines = Vec::from_iter(index.lines().filter(|line| !line.starts_with("# added by lpak fetch")));
    assert_eq!(lines, ["# mine", "pack base.lpak", "pack patch.lpak", "mod", "home ./saves"]);

    let running = world.mounted();
    world.scratch.remove("site/patch.lpak");
    world.scratch.pack("site/base.lpak", &[("a", "3")]);
    world.publish();
    world.client().fetch(&[]).unwrap();
    assert_eq!([contents(&running), contents(&world.mounted())], ["a=2 b=mod", "a=3 b=mod"]);
    mentions(world.warnings(), &["patch.lpak is no longer published"]);
    assert_eq!(world.scratch.list("game/.lpak-fetch"), ["lock", "lpak-manifest.cache", "state.json", "withdrawn"]);
}

#[test]
fn a_base_is_not_replaced_until_its_patch_is_here_too() {
    let world = World::new();
    let release = |text: &str| {
        world.scratch.pack("site/base.lpak", &[("a", text)]);
        patch(&world.scratch, "site/patch.lpak", "site/base.lpak", "b", text);
        world.publish();
    };
    release("1");
    world.client().fetch(&[]).unwrap();
    release("2");
    world.server.misbehave(|name, _| (name == "patch.lpak").then_some(Fault::Status(403)));
    assert_eq!(world.client().fetch(&[]).unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(contents(&world.mounted()), "a=1 b=1");
    world.server.behave();
    world.client().fetch(&[]).unwrap();
    assert_eq!(contents(&world.mounted()), "a=2 b=2");
    assert!(!world.downloads().contains(&"base.lpak".into()));
}

#[test]
fn a_copy_of_an_earlier_archive_rolls_a_change_back() {
    let world = World::new();
    for (number, text) in [(1, "good"), (2, "bad"), (3, "good")] {
        world.scratch.pack(&format!("site/pak{number}.lpak"), &[("f", text)]);
    }
    world.publish();
    world.client().fetch(&[]).unwrap();
    assert_eq!(contents(&world.mounted()), "f=good");
}

#[test]
fn a_glob_brings_the_patch_that_deletes_a_folder_of_matches() {
    let world = World::new();
    world.scratch.pack("site/1.lpak", &[("maps/old/a.bsp", "a"), ("maps/new/b.bsp", "b"), ("other", "c")]);
    world.scratch.pack("site/2.lpak", &[("maps/old", "-")]);
    world.scratch.pack("site/3.lpak", &[("other", "-")]);
    world.publish();
    assert_eq!(world.client().fetch(&["**/*.bsp"]).unwrap().archives, ["1.lpak", "2.lpak"]);
}

#[test]
fn a_package_on_demand_shadows_what_it_needs_and_an_old_version_owns_nothing() {
    let world = World::new();
    world.scratch.pack("site/map_1.lpak", &[("DEPS", "tex"), ("a/map", "1"), ("sky", "map")]);
    world.scratch.pack("site/tex_1.lpak", &[("sky", "tex")]);
    world.scratch.pack("site/game_1.lpak", &[("a/removed", "1"), ("a/kept", "1")]);
    world.scratch.pack("site/game_2.lpak", &[("a/kept", "2")]);
    world.scratch.write("site/packs.index", "packages .\npackage game");
    world.publish();
    world.client().fetch(&["a"]).unwrap();
    assert_eq!(contents(&world.mounted()), "a/kept=2 a/map=1 sky=map");
}

#[test]
fn what_is_withdrawn_goes_even_from_a_folder_shipped_without_its_state() {
    let world = World::new();
    world.scratch.pack("site/base.lpak", &[("f", "old")]);
    patch(&world.scratch, "site/patch.lpak", "site/base.lpak", "f", "patched");
    world.scratch.write("site/packs.index", "base.lpak\npatch.lpak\nignorecase");
    world.publish();
    world.client().fetch(&[]).unwrap();
    assert!(world.mounted().exists("F"));
    world.scratch.remove("game/.lpak-fetch");

    world.scratch.pack("site/base.lpak", &[("f", "new")]);
    mentions(lpak_remote::publish(world.scratch.path("site"), &[]).unwrap_err(), &["patch.lpak", "base rebuilt"]);
    world.scratch.write("site/packs.index", "base.lpak");
    world.publish();
    world.client().fetch(&[]).unwrap();
    assert_eq!((contents(&world.mounted()).as_str(), world.mounted().exists("F")), ("f=new", false));
}

#[test]
fn a_password_is_not_shown() {
    let world = World::new();
    let url = world.server.url.replace("//", "//user:secret@");
    let message = lpak_remote::Client::new(&url, world.scratch.path("game")).fetch(&[]).unwrap_err().to_string();
    assert!(message.contains(&world.server.url) && !message.contains("secret"), "{message}");
}
