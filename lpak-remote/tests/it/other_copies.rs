//! Updates to a copy of the game that came from a zip or a store, and so has no record of its version.

use lpak_testing::mentions;

use crate::World;

type Files<'a> = &'a [(&'a str, &'a str)];

fn publish(world: &World, versions: &[Files<'_>]) {
    for (number, files) in (1..).zip(versions) {
        world.site().keep(1).program("run").add(world.build(files), &format!("{number}")).unwrap();
    }
}

fn first_record(world: &World) -> String {
    let manifest: serde_json::Value = serde_json::from_slice(&world.scratch.read("site/lpak-manifest.json")).unwrap();
    format!("site/lpak-{}.blob", manifest["release"]["earlier"][0]["record"].as_str().unwrap())
}

fn unzip(world: &World, files: Files<'_>) {
    files.iter().for_each(|(name, text)| _ = world.scratch.write(format!("game/{name}"), text));
}

#[test]
fn it_loses_the_files_and_lines_of_its_version_and_keeps_the_players() {
    let (world, index) = (World::new(), "ignorecase\ngamedir extra\n  optional\n");
    let first = [("run", "1"), ("packs.index", index), ("extra/old", "1"), ("edited", "1")];
    publish(&world, &[&first, &[("run", "2"), ("second", "2")], &[("run", "3"), ("packs.index", "verify off\n")]]);
    unzip(&world, &first);
    unzip(&world, &[("edited", "mine"), ("second", "2"), ("packs.index", &format!("{index}pack mod\n  optional\n"))]);
    assert_eq!(world.client().dry_run(true).fetch(&[]).unwrap().removed, ["extra/old"]);
    assert!(!world.scratch.path("game/.lpak-fetch").exists());
    world.client().fetch(&[]).unwrap();
    assert_eq!(world.installed(), "edited=mine packs.index=verify off\npack mod\n  optional\n run=3 second=2");
}

#[test]
fn of_versions_with_one_program_the_one_that_fits_is_taken() {
    let versions: [Files<'_>; 3] =
        [&[("run", ""), ("a", "1")], &[("run", ""), ("b", "2"), ("c", "2")], &[("run", ""), ("d", "3")]];
    for (files, expected) in [(versions[0], "c=2 d=3 run="), (versions[1], "d=3 run="), (versions[2], "c=2 d=3 run=")] {
        let world = World::new();
        publish(&world, &versions);
        unzip(&world, files);
        unzip(&world, &[("c", "2")]);
        world.client().fetch(&[]).unwrap();
        assert_eq!(world.installed(), expected);
    }
}

#[test]
fn a_save_stays_although_an_earlier_version_shipped_the_same_by_mistake() {
    let world = World::new();
    publish(&world, &[&[("run", ""), ("save", "1")], &[("run", "")]]);
    unzip(&world, &[("run", ""), ("save", "1")]);
    world.client().fetch(&[]).unwrap();
    assert_eq!(world.installed(), "run= save=1");
}

#[test]
fn data_of_a_version_that_the_site_never_had_is_not_taken_for_the_players_edit() {
    let world = World::new();
    publish(&world, &[&[("run", ""), ("data", "1")]]);
    unzip(&world, &[("run", ""), ("data", "0")]);
    mentions(world.client().fetch(&[]).unwrap_err(), &["data is in the way"]);
}

#[test]
fn an_optional_group_that_it_came_with_is_kept_up_to_date_under_any_name() {
    let index = |name: &str| format!("{name}\n  optional\n  group de\n");
    for (name, index_here) in [("de.lpak", String::new()), ("german.lpak", index("german.lpak"))] {
        let world = World::new();
        let build = world.build(&[("packs.index", index("de.lpak"))]);
        world.scratch.pack("build/de.lpak", &[("a", "new")]);
        world.site().add(build, "2").unwrap();
        world.scratch.pack(&format!("game/{name}"), &[("a", "old")]);
        unzip(&world, &[("packs.index", &index_here)]);
        world.client().fetch(&[]).unwrap();
        assert_eq!(world.scratch.read("game/de.lpak"), world.scratch.read("build/de.lpak"));
    }
}

#[test]
fn files_that_a_zip_left_out_do_not_make_it_pass_for_an_older_version() {
    let world = World::new();
    let second = [("run", ""), ("patch", "2"), ("de", "2"), ("fr", "2")];
    publish(&world, &[&[("run", "")], &second, &[("run", "3")]]);
    unzip(&world, &second[..2]);
    world.client().fetch(&[]).unwrap();
    assert_eq!(world.installed(), "run=3");
}

#[test]
fn a_site_that_has_lost_a_record_no_longer_lists_it() {
    let world = World::new();
    publish(&world, &[&[("run", "1")], &[("run", "2")]]);
    world.scratch.remove(&first_record(&world));
    world.site().program("run").add(world.build(&[("run", "3")]), "3").unwrap();
    assert!(world.scratch.path(first_record(&world)).exists());
}

#[test]
fn a_record_that_is_altered_or_missing_stops_all_but_a_repair() {
    for is_missing in [false, true] {
        let world = World::new();
        publish(&world, &[&[("run", "1"), ("old", "same")], &[("run", "2")]]);
        let record = first_record(&world);
        world.scratch.write(&record, world.scratch.text(&record).replace("old", "save"));
        is_missing.then(|| world.scratch.remove(&record));
        unzip(&world, &[("run", "1"), ("old", "same"), ("save", "same")]);
        mentions(world.client().fetch(&[]).unwrap_err(), &["cannot fetch", ".blob"]);
        assert_eq!(world.installed(), "old=same run=1 save=same");
        world.client().repair(true).fetch(&[]).unwrap();
        assert_eq!(world.installed(), "old=same run=2 save=same");
    }
}
