//! A folder that a release published. Never regenerate it: every later release must fetch it as it is.

use lpak_remote::Way;
use lpak_testing::server::Server;

use crate::{World, contents};

#[test]
fn format_1() {
    let world = World {
        server: Server::start(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/format-1").into()),
        ..World::new()
    };
    let remote = world.client().connect().unwrap();
    assert_eq!(remote.glob("**").unwrap(), ["DEPS", "a.txt", "empty", "maps/dm1.bsp"]);
    ["a.txt", "maps/dm1.bsp"].iter().for_each(|name| remote.require(name).unwrap());
    assert_eq!(world.downloads(), ["base_1.lpak", "patch.lpak", "map_1.lpak"]);
    assert_eq!(
        (contents(&world.mounted()), world.warnings()),
        ("a.txt=changed\n empty= maps/dm1.bsp=map\n".into(), String::new())
    );
}

/// `old` is the release before `new`, which has a delta from it and a compressed copy.
#[test]
fn format_1_with_recipes() {
    let golden = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/recipes");
    for (releases, way) in [(&["old", "new"][..], Way::Delta), (&["new"], Way::Compressed)] {
        let mut world = World::new();
        for release in releases {
            world.server = Server::start(golden.join(release));
            let planned = world.client().dry_run(true).fetch(&[]).unwrap().planned;
            assert!(*release == "old" || planned[0].way == way);
            world.client().fetch(&[]).unwrap();
        }
        assert!(world.downloads().iter().all(|name| name.ends_with(".recipe")));
        assert_eq!(contents(&world.mounted()), format!("a.txt=hello\n ha={}!", "ha".repeat(1000)));
    }
}

#[test]
fn format_1_signed() {
    let golden = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/signed");
    let world = World { server: Server::start(golden.join("site")), ..World::new() };
    world.scratch.write("game/.lpak-trust", std::fs::read(golden.join("lpak-trust")).unwrap());
    world.client().fetch(&[]).unwrap();
    assert_eq!(contents(&world.mounted()), "a.txt=hello\n");
    assert!(world.server.log().iter().any(|seen| seen.name.ends_with(".minisig")));
}

/// `player` was installed from version 1, before the site had version 2.
#[test]
fn format_2() {
    let golden = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/format-2");
    let world = World { server: Server::start(golden.join("site")), ..World::new() };
    for name in [".lpak-release", ".lpak-trust", "packs.index", "base.lpak", "game", "dropped"] {
        world.scratch.write(format!("game/{name}"), std::fs::read(golden.join("player").join(name)).unwrap());
    }
    let offer = world.client().check().unwrap();
    assert_eq!((&*offer.installed_version, &*offer.version, offer.is_required), ("1", "2", true));
    assert_eq!(world.client().fetch(&[]).unwrap().removed, ["dropped"]);
    assert!(world.downloads().iter().any(|name| name.ends_with(".patch")));
    assert_eq!(world.scratch.text("game/game"), String::from_iter((2..=900).map(|number| format!("{number}\n"))));
    assert_eq!((contents(&world.mounted()), world.warnings()), ("a=2\n".into(), String::new()));
}

/// Of version 1, the site has only the record.
#[test]
fn format_2_with_an_earlier_version() {
    let golden = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/earlier");
    let world = World { server: Server::start(golden), ..World::new() };
    for (name, text) in [("run", "1"), ("dropped", "old"), ("packs.index", "ignorecase\n")] {
        world.scratch.write(format!("game/{name}"), text);
    }
    world.client().fetch(&[]).unwrap();
    assert_eq!(world.installed(), "packs.index=verify off\n run=2");
}

/// `player` has the pack's stub, and the folder that belongs in `.lpak-fetch/partial`.
#[test]
fn a_partial_pack() {
    let golden = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/partial");
    let world = World { server: Server::start(golden.join("site")), ..World::new() };
    let copy = |name: &str, folder: &str| {
        world.scratch.write(format!("{folder}/{name}"), std::fs::read(golden.join("player").join(name)).unwrap());
    };
    let key = "eb7ecb0f992173692eaa66270c75bf9d975c14d2f4ebfb6d6c0e4f49b8d36890";
    ["game.lpak", "packs.index"].iter().for_each(|name| copy(name, "game"));
    for name in ["bytes", "hashes", "origin.json", "table"] {
        copy(&format!("{key}/{name}"), "game/.lpak-fetch/partial");
    }
    assert_eq!(*world.mounted().read("assets/a.txt").unwrap(), *b"hello\n");
    assert_eq!(world.mounted().read("assets/ha").unwrap_err().kind(), lpak_reader::ErrorKind::NotDownloaded);
    world.client().fetch(&[]).unwrap();
    assert_eq!(world.downloaded_bytes(), 7 << 16);
    assert!(world.scratch.read("game/game.lpak") == std::fs::read(golden.join("site/game.lpak")).unwrap());
}
