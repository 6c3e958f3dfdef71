use lpak_remote::{Client, ErrorKind};
use lpak_testing::mentions;
use lpak_testing::server::Fault;
use serde_json::Value;

use crate::World;

fn with_manifest(change: impl FnOnce(&mut Value)) -> World {
    let world = World::with_one_pack();
    let mut manifest = serde_json::from_slice(&world.scratch.read("site/lpak-manifest.json")).unwrap();
    change(&mut manifest);
    world.scratch.write("site/lpak-manifest.json", manifest.to_string());
    world
}

#[test]
fn a_name_or_option_cannot_leave_the_folder_or_its_line() {
    let names = [
        "../up",
        "/abs",
        "//host/a",
        "http://host/a",
        "a\\b",
        "C:a",
        "",
        ".bashrc",
        ".lpak-fetch/lock",
        "PACKS.index",
        "a\nhome /",
        "a ",
    ];
    let others = [("at", "a\nroot /"), ("group", "a\rhome x"), ("sha256", "../../up")];
    for (field, value) in names.map(|name| ("name", name)).into_iter().chain(others) {
        let world = with_manifest(|manifest| manifest["archives"][0][field] = value.into());
        mentions(world.client().fetch(&[]).unwrap_err(), &["refused"]);
        assert_eq!((world.downloads(), world.scratch.list("")), (vec![], vec!["site".into()]), "{value}");
    }
}

#[test]
#[cfg(unix)]
fn an_archive_replaces_no_program_and_follows_no_link() {
    for name in ["launcher", "linked/a.lpak"] {
        let world = with_manifest(|manifest| manifest["archives"][0]["name"] = name.into());
        world.scratch.write(format!("site/{name}"), world.scratch.read("site/base.lpak"));
        world.scratch.write("game/launcher", "mine");
        world.scratch.link("game/linked", world.scratch.folder("outside"));
        mentions(world.client().fetch(&[]).unwrap_err(), &[name]);
        assert_eq!((world.scratch.text("game/launcher"), world.scratch.list("outside")), ("mine".into(), vec![]));
    }
}

#[test]
fn metadata_that_is_endless_foreign_or_newer_is_refused() {
    for (fault, cause) in [(Fault::Endless, "more than"), (Fault::WebPage, "not lpak's metadata")] {
        let world = World::with_one_pack();
        world.server.misbehave(move |_, _| Some(fault.clone()));
        mentions(world.client().fetch(&[]).unwrap_err(), &["lpak-manifest.json", cause]);
    }
    mentions(with_manifest(|manifest| manifest["format"] = 3.into()).client().fetch(&[]).unwrap_err(), &["newer lpak"]);
    with_manifest(|manifest| manifest["archives"][0]["unknown"] = 1.into()).client().fetch(&[]).unwrap();
}

#[test]
fn a_url_is_taken_as_people_paste_it() {
    let world = World::with_one_pack();
    for ending in ["/", "/lpak-manifest.json", "/#top ", "/?token=a%20b"] {
        Client::new(&format!(" {}{ending}", world.server.url), world.scratch.path("game")).fetch(&[]).unwrap();
    }
    assert_eq!(world.server.log().last().unwrap().target, "/lpak-manifest.json?token=a%20b");
    for url in ["", "site", "ftp://host/site", "http://"] {
        assert_eq!(
            Client::new(url, world.scratch.path("game")).fetch(&[]).unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
    }
}
