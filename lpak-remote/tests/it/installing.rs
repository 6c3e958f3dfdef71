//! What installing a release does to a player's folder.

use lpak_remote::ErrorKind;
use lpak_testing::mentions;

use crate::{World, contents, patch};

fn update(world: &World, version: &str, files: &[(&str, &str)]) -> lpak_remote::Fetched {
    world.site().add(world.build(files), version).unwrap();
    world.client().fetch(&[]).unwrap()
}

fn with_manifest(world: &World, change: impl Fn(&mut serde_json::Value)) -> lpak_remote::Error {
    let whole = world.scratch.read("site/lpak-manifest.json");
    let mut manifest = serde_json::from_slice::<serde_json::Value>(&whole).unwrap();
    change(&mut manifest["release"]);
    world.scratch.write("site/lpak-manifest.json", manifest.to_string());
    let failure = world.client().fetch(&[]).unwrap_err();
    world.scratch.write("site/lpak-manifest.json", whole);
    failure
}

#[test]
fn it_removes_what_it_installed_and_nothing_else() {
    let world = World::new();
    update(&world, "1", &[("a/old", "1"), ("b/old", "1"), ("edited", "1"), ("settings", "1"), ("replaced", "1")]);
    ["b/save", "edited", "settings", "replaced", "new"]
        .iter()
        .for_each(|name| _ = world.scratch.write(format!("game/{name}"), "mine"));
    let fetched = update(&world, "2", &[("settings", "1"), ("replaced", "2"), ("new", "2")]);
    assert_eq!(fetched.removed, ["a/old", "b/old"]);
    assert_eq!(world.installed(), "b/save=mine edited=mine new=2 replaced=2 settings=mine");
    let kept = format!("game/.lpak-replaced/{}", world.scratch.list("game/.lpak-replaced")[0]);
    assert_eq!(["new", "replaced"].map(|name| world.scratch.text(&format!("{kept}/{name}"))), ["mine"; 2]);
    mentions(world.warnings(), &["edited is no longer part", ".lpak-replaced", "settings has been changed here"]);
    world.client().repair(true).fetch(&[]).unwrap();
    assert_eq!(world.scratch.text("game/settings"), "1");
}

#[test]
fn a_file_and_a_folder_can_change_places_and_a_moved_file_is_not_downloaded() {
    let world = World::new();
    update(&world, "1", &[("a", "first"), ("b/c/d", "second")]);
    world.server.behave();
    update(&world, "2", &[("a/c/d", "first"), ("b", "second")]);
    assert_eq!(
        (world.installed(), world.downloads().len(), world.warnings()),
        ("a/c/d=first b=second".into(), 0, String::new())
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_changes_case_does_not_cost_the_player_a_file_of_the_new_spelling() {
    let world = World::new();
    update(&world, "1", &[("Settings", "1")]);
    world.scratch.write("game/settings", "mine");
    update(&world, "2", &[("settings", "2")]);
    let kept = format!("game/.lpak-replaced/{}/settings", world.scratch.list("game/.lpak-replaced")[0]);
    assert_eq!((world.installed(), world.scratch.text(&kept)), ("settings=2".into(), "mine".into()));
}

#[test]
fn a_folder_that_is_not_the_games_is_left_alone() {
    let world = World::new();
    world.scratch.write("game/notes", "mine");
    world.site().add(world.build(&[("notes", "theirs")]), "1").unwrap();
    mentions(world.client().fetch(&[]).unwrap_err(), &["notes is in the way"]);
    assert_eq!(world.installed(), "notes=mine");
}

#[test]
#[cfg(unix)]
fn executable_bits_and_links_are_kept_and_no_link_is_followed() {
    let world = World::new();
    let build = world.build(&[("lib/libx.so.1", "x"), ("data/a", "a")]);
    world.scratch.write_executable("build/game", "#!/bin/sh");
    [("lib/libx.so", "./libx.so.1"), ("data/lib", "../lib")]
        .iter()
        .for_each(|(name, target)| world.scratch.link(&format!("build/{name}"), target));
    world.site().add(&build, "1").unwrap();
    assert_eq!(world.client().fetch(&[]).unwrap().program, "game");
    assert!(world.scratch.read_tree("build").iter().all(|(name, node)| world.scratch.read_tree("game")[name] == *node));
    assert_eq!(world.scratch.path("game/data/lib").read_link().unwrap().to_str(), Some("../lib"));

    std::fs::rename(world.scratch.path("game/data"), world.scratch.path("outside")).unwrap();
    world.scratch.link("game/data", "../outside");
    mentions(world.client().fetch(&[]).unwrap_err(), &["data is a file or a link"]);
    update(&world, "2", &[("game", "2")]);
    assert_eq!(world.scratch.list("outside"), ["a", "lib"]);
    world.scratch.link("build/out", "../outside");
    mentions(world.site().add(&build, "3").unwrap_err(), &["leads out"]);
}

#[test]
fn no_name_in_a_manifest_leads_out_of_the_folder() {
    let world = World::new();
    world.site().add(world.build(&[("a", "")]), "1").unwrap();
    for name in ["../x", "/x", "b/../../x", "b\\x", ".lpak-trust", ".LPAK-fetch/switch", "a/x", "x\ty"] {
        mentions(
            with_manifest(&world, |release| release["files"][name] = release["files"]["a"].clone()),
            &["is refused"],
        );
    }
    for target in ["..", "../x", "/etc", "a/../..", ".lpak-trust", ""] {
        mentions(with_manifest(&world, |release| release["links"]["link"] = target.into()), &["lead out"]);
    }
    mentions(with_manifest(&world, |release| release["program"] = "/bin/sh".into()), &["not one of its files"]);
}

#[test]
fn it_checks_for_room_before_it_downloads() {
    let world = World::new();
    world.site().add(world.build(&[("a", "")]), "1").unwrap();
    let failure = with_manifest(&world, |release| release["files"]["a"]["size"] = (1u64 << 44).into());
    assert_eq!((failure.kind().code(), world.downloads().len()), ("no-room", 0));
}

#[test]
fn a_group_comes_when_asked_for_with_its_patches_and_stays_until_dropped() {
    let world = World::new();
    let build = world.build(&[(
        "packs.index",
        "game.lpak\nde.lpak\n optional\n group de\nde-fix.lpak\nhd.lpak\n optional\n group hd\n",
    )]);
    world.scratch.pack("build/game.lpak", &[("art", "low")]);
    world.scratch.pack("build/de.lpak", &[("text", "Halo")]);
    patch(&world.scratch, "build/de-fix.lpak", "build/de.lpak", "text", "Hallo");
    patch(&world.scratch, "build/hd.lpak", "build/game.lpak", "art", "high");
    world.site().add(build, "1").unwrap();
    for (group, is_wanted, expected) in [
        ("hd", false, "art=low"),
        ("de", true, "art=low text=Hallo"),
        ("hd", true, "art=high text=Hallo"),
        ("de", false, "art=high"),
    ] {
        world.client().group(group, is_wanted).fetch(&[]).unwrap();
        assert_eq!(world.client().fetch(&[]).unwrap().updated, [""; 0]);
        assert_eq!(contents(&world.mounted()), expected);
    }
    assert!(!world.scratch.path("game/de.lpak").exists() && !world.scratch.path("game/de-fix.lpak").exists());
    mentions(world.client().group("fr", true).fetch(&[]).unwrap_err(), &["no optional group fr", "de, hd"]);
}

#[test]
fn the_index_keeps_the_players_lines_and_its_home() {
    let world = World::new();
    update(&world, "1", &[("packs.index", "pack a\n  optional\nignorecase\nhome game\n")]);
    world
        .scratch
        .write("game/packs.index", world.scratch.text("game/packs.index") + "# mine\r\npack mod\r\n  optional\r\n");
    for version in ["2", "3"] {
        update(&world, version, &[("packs.index", "pack b\n  optional\n"), ("version", version)]);
        assert_eq!(
            world.scratch.text("game/packs.index"),
            "pack b\n  optional\n# mine\npack mod\n  optional\nhome game\n"
        );
    }
    update(&world, "4", &[("packs.index", "home moved\n")]);
    assert_eq!(world.scratch.text("game/packs.index").matches("home ").count(), 1);
}

#[test]
fn a_folder_whose_index_trusts_a_key_takes_no_unsigned_release() {
    let world = World::new();
    world.scratch.write("game/packs.index", format!("trust {}", world.scratch.key("key").public_key()));
    world.site().add(world.build(&[("game", "")]), "1").unwrap();
    assert_eq!(world.client().fetch(&[]).unwrap_err().kind(), ErrorKind::NotTrusted);
}

#[test]
fn a_pack_that_is_fetched_by_glob_brings_its_patches() {
    let world = World::new();
    world.scratch.pack("site/a.lpak", &[("a", "1"), ("b", "1")]);
    patch(&world.scratch, "site/b.lpak", "site/a.lpak", "b", "2");
    world.publish();
    world.client().fetch(&["a"]).unwrap();
    assert_eq!(contents(&world.mounted()), "a=1 b=2");
}
