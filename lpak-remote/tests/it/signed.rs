use lpak_remote::{ErrorKind, Extras, SigningKey, publish_with};
use lpak_testing::mentions;
use lpak_testing::server::Fault;

use crate::{World, contents};

const MANIFEST: &str = "site/lpak-manifest.json";
const SIGNATURE: &str = "site/lpak-manifest.json.minisig";

impl World {
    fn signed_release(&self, text: &str, key: &SigningKey) {
        self.scratch.pack("site/base.lpak", &[("a", text)]);
        publish_with(self.scratch.path("site"), &[], &Extras::new().sign(key)).unwrap();
    }

    /// The first release has been fetched with this key, which no later client is given.
    fn trusting() -> (World, SigningKey) {
        let world = World::new();
        let key = world.scratch.key("k");
        world.signed_release("one", &key);
        world.client().trust(key.public_key()).fetch(&[]).unwrap();
        std::fs::remove_dir_all(world.scratch.path("game/.lpak-fetch")).unwrap();
        (world, key)
    }

    #[track_caller]
    fn assert_refused(&self, why: &str) {
        let before = contents(&self.mounted());
        let error = self.client().fetch(&[]).unwrap_err();
        assert_eq!((error.kind(), contents(&self.mounted())), (ErrorKind::NotTrusted, before));
        mentions(error, &["lpak-manifest.json", why]);
    }
}

#[test]
fn a_manifest_that_is_unsigned_altered_or_signed_by_another_key_is_refused() {
    type Change = fn(&World);
    let cases: [(Change, &str); 3] = [
        (|world| world.scratch.remove(SIGNATURE), "unsigned"),
        (
            |world| {
                drop(
                    world
                        .scratch
                        .write(MANIFEST, world.scratch.text(MANIFEST).replace("\"name\"", "\"at\": \"x\", \"name\"")),
                )
            },
            "altered",
        ),
        (|world| world.signed_release("three", &world.scratch.key("other")), "another key"),
    ];
    std::thread::scope(|scope| {
        for (change, why) in cases {
            scope.spawn(move || {
                let (world, key) = World::trusting();
                world.signed_release("two", &key);
                change(&world);
                world.assert_refused(why);
            });
        }
    });
}

#[test]
fn an_older_manifest_is_refused_until_it_is_signed_again() {
    let (world, key) = World::trusting();
    let old = [MANIFEST, SIGNATURE, "site/base.lpak"].map(|name| (name, world.scratch.read(name)));
    world.signed_release("two", &key);
    world.client().fetch(&[]).unwrap();
    old.iter().for_each(|(name, bytes)| drop(world.scratch.write(name, bytes)));
    world.assert_refused("older");
    world.signed_release("one", &key);
    world.client().fetch(&[]).unwrap();
    assert_eq!(contents(&world.mounted()), "a=one");
}

#[test]
fn the_manifest_and_its_signature_may_arrive_in_either_order() {
    for late in [MANIFEST, SIGNATURE] {
        let (world, key) = World::trusting();
        let old = world.scratch.read(late);
        world.signed_release("two", &key);
        let (new, path) = (world.scratch.read(late), world.scratch.write(late, old));
        world.server.misbehave(move |name, earlier| {
            if path.ends_with(name) && earlier == 2 {
                std::fs::write(&path, &new).unwrap();
            }
            None
        });
        world.client().fetch(&[]).unwrap();
        assert_eq!(contents(&world.mounted()), "a=two");
    }
}

#[test]
fn new_keys_take_the_place_of_the_old() {
    let (world, old) = World::trusting();
    let new = world.scratch.key("new");
    world.client().trust(old.public_key()).trust(new.public_key()).fetch(&[]).unwrap();
    world.signed_release("two", &new);
    world.client().fetch(&[]).unwrap();
    world.client().trust(new.public_key()).fetch(&[]).unwrap();
    world.signed_release("three", &old);
    world.assert_refused("another key");
}

#[test]
fn only_what_is_signed_guides_a_search_online_or_off() {
    let (world, _) = World::trusting();
    world.client().connect().unwrap();
    world.server.misbehave(|name, _| (name == "lpak-index.json").then_some(Fault::Status(404)));
    mentions(world.client().fetch(&["a"]).unwrap_err(), &["lpak-index.json"]);
    world.server.misbehave(|_, _| Some(Fault::Status(503)));
    assert_eq!(&*world.client().connect().unwrap().read("a").unwrap(), b"one");
    assert!(world.client().trust(world.scratch.key("other").public_key()).connect().is_err());
}

#[test]
fn a_host_can_neither_free_a_mod_nor_pass_one_by_a_trusted_key() {
    let world = World::new();
    let key = world.scratch.key("k");
    world.scratch.pack("site/mod.lpak", &[("maps/a", "mod"), ("main.lua", "mod")]);
    let update = |index: &str| {
        world.scratch.write("site/packs.index", index);
        world.publish();
        world.client().fetch(&[]).map(|_| contents(&world.mounted()))
    };
    assert_eq!(update("mod.lpak\nuntrusted maps").unwrap(), "maps/a=mod");
    assert_eq!(update("mod.lpak").unwrap(), "main.lua=mod maps/a=mod");

    world.scratch.write("game/packs.index", world.scratch.text("game/packs.index") + "untrusted maps\n");
    for index in ["mod.lpak\ngroup g", "mod.lpak\nuntrusted .", "mod.lpak"] {
        assert_eq!(update(index).unwrap(), "maps/a=mod");
    }
    world.scratch.write("game/packs.index", format!("trust {}\n", key.public_key()));
    mentions(update("mod.lpak\nuntrusted .").unwrap_err(), &["mod.lpak", "published as untrusted"]);
    mentions(update("mod.lpak").unwrap_err(), &["unsigned"]);
}
