use lpak_remote::ErrorKind;
use lpak_testing::server::Fault;
use lpak_testing::{mentions, zip};

use crate::{World, contents, patch};

#[test]
fn one_file_out_of_200_archives_costs_its_archive_and_its_dependencies() {
    let world = World::new();
    for number in 0..200 {
        let needs = if number == 7 { "map8\nmap9 1" } else { "" };
        world
            .scratch
            .write(format!("site/map{number}_1.pk3"), zip(&[("DEPS", needs), (&format!("maps/{number}"), "map")]));
    }
    world.publish();
    let remote = world.client().connect().unwrap();
    assert_eq!((remote.read_dir("maps").unwrap().len(), remote.glob("maps/19?").unwrap().len()), (200, 10));
    assert_eq!((remote.metadata("maps/7").unwrap().len(), remote.owner("maps/7").unwrap()), (3, "map7_1.pk3".into()));
    assert_eq!(remote.read("maps/200").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(world.server.log().len(), 2);
    std::thread::scope(|scope| {
        (0..8).for_each(|_| _ = scope.spawn(|| assert_eq!(*remote.read("maps/7").unwrap(), *b"map")))
    });
    assert_eq!(world.downloads(), ["map7_1.pk3", "map8_1.pk3", "map9_1.pk3"]);
}

#[test]
fn archives_take_their_published_place_whatever_order_they_come_in() {
    let world = World::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|name| _ = world.scratch.pack(&format!("site/{name}.lpak"), &[(*name, name), ("shared", name)]));
    world.publish();
    let remote = world.client().connect().unwrap();
    ["c", "a", "b"].iter().for_each(|name| _ = remote.open(name).unwrap());
    assert_eq!([contents(remote.vfs()), contents(&world.mounted())], ["a=a b=b c=c shared=c"; 2]);
    assert!(remote.vfs().mounts().is_sorted_by_key(|mounted| mounted.path().to_owned()));
}

#[test]
fn a_new_base_brings_the_patch_that_is_mounted_on_it() {
    let world = World::new();
    for (text, name) in [("1", "b"), ("2", "a")] {
        world.scratch.pack("site/base.lpak", &[("a", text)]);
        patch(&world.scratch, "site/patch.lpak", "site/base.lpak", "b", text);
        world.publish();
        world.client().connect().unwrap().require(name).unwrap();
        assert_eq!(contents(&world.mounted()), format!("a={text} b={text}"));
    }
}

#[test]
fn with_no_network_what_was_fetched_still_reads() {
    let world = World::with_one_pack();
    world.scratch.pack("site/dlc.lpak", &[("dlc", "dlc")]);
    world.publish();
    world.client().fetch(&["same"]).unwrap();
    world.server.misbehave(|_, _| Some(Fault::Status(503)));
    let remote = world.client().connect().unwrap();
    mentions(world.warnings(), &["503", "last copy"]);
    assert_eq!(remote.read("same").unwrap().len(), 200_000);
    assert_eq!(remote.read("dlc").unwrap_err().kind(), ErrorKind::Network);
    assert!(world.client().fetch(&[]).is_err() && world.mounted().exists("same"));
}
