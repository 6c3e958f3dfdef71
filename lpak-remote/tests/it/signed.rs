use lpak_remote::{ErrorKind, Extras, SigningKey, publish_with};
use lpak_testing::server::Fault;
use lpak_testing::{mentions, noise, zip};
use serde_json::json;
use sha2::{Digest, Sha256};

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

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn a_folder_that_trusts_a_key_takes_no_unsigned_byte_from_an_unsigned_manifest() {
    let world = World::new();
    let (scratch, key) = (&world.scratch, world.scratch.key("k"));
    lpak_writer::sign(scratch.pack("site/base.lpak", &[("a", noise(1, 200_000))]), &key).unwrap();
    scratch.write("game/mine.pk3", zip(&[("maps/a", "mine")]));
    scratch.write("game/packs.index", format!("trust {}\nmine.pk3\nuntrusted maps\n", key.public_key()));
    world.publish();
    world.client().fetch(&[]).unwrap();

    let (good, manifest) = (scratch.read("site/base.lpak"), scratch.text(MANIFEST));
    let mut altered = good.clone();
    altered[100_000] ^= 1;
    let cases = [
        ("scripts/init.lua", true, b"unsigned".to_vec()),
        ("scripts/init.lua", true, [&good[..], b"unsigned"].concat()),
        ("mine.pk3", false, zip(&[("maps/a", "unsigned")])),
        ("patch.lpak", false, altered),
    ];
    let index: serde_json::Value = serde_json::from_str(&scratch.text("site/lpak-index.json")).unwrap();
    for (name, on_demand, bytes) in cases {
        let (mut manifest, mut index) = (serde_json::from_str::<serde_json::Value>(&manifest).unwrap(), index.clone());
        let describe = |bytes: &[u8]| json!({"size": bytes.len(), "sha256": sha256(bytes)});
        let mut archive = describe(&bytes);
        (archive["name"], archive["on_demand"]) = (name.into(), on_demand.into());
        index["archives"][name] = index["archives"]["base.lpak"].clone();
        manifest["archives"].as_array_mut().unwrap().push(archive);
        manifest["index"] = describe(index.to_string().as_bytes());
        scratch.write(format!("site/{name}"), bytes);
        scratch.write("site/lpak-index.json", index.to_string());
        scratch.write(MANIFEST, manifest.to_string());

        let held = || std::fs::read(scratch.path("game").join(name)).ok();
        let before = held();
        mentions(world.client().fetch(&[]).unwrap_err(), &["nothing was changed", name, "refused"]);
        assert!(held() == before);
    }
}

#[test]
fn a_remote_that_has_outlived_its_release_does_not_take_the_folder_back() {
    for is_signed in [true, false] {
        let world = World::new();
        let key = world.scratch.key("k");
        let client = || if is_signed { world.client().trust(key.public_key()) } else { world.client() };
        world.scratch.pack("site/map.lpak", &[("map", "same")]);
        world.signed_release("one", &key);
        let remote = client().connect().unwrap();
        let old_pack = world.scratch.read("site/base.lpak");
        world.scratch.pack("site/patch.lpak", &[("fix", "new")]);
        world.signed_release("two", &key);
        client().fetch(&["a", "fix"]).unwrap();
        world.scratch.write("site/base.lpak", old_pack);
        mentions(remote.read("a").unwrap_err(), &["later release", "connect again"]);
        assert_eq!(*remote.read("map").unwrap(), *b"same");
        assert_eq!(contents(&world.mounted()), "a=two fix=new map=same");
    }
}

#[test]
fn a_slow_fetch_does_not_undo_a_quicker_one() {
    let (world, key) = World::trusting();
    let (site, mut quicker) = (world.scratch.path("site"), Some(world.client()));
    let patch = world.scratch.pack("patch.lpak", &[("a", "two")]);
    let slow = world.client().on_progress(move |progress| {
        if let Some(quicker) = quicker.take_if(|_| progress.name == "lpak-index.json" && progress.done > 0) {
            std::fs::rename(&patch, site.join("patch.lpak")).unwrap();
            publish_with(&site, &[], &Extras::new().sign(&key)).unwrap();
            quicker.fetch(&[]).unwrap();
        }
        std::ops::ControlFlow::Continue(())
    });
    slow.fetch(&["a"]).unwrap();
    assert_eq!(contents(&world.mounted()), "a=two");
}

#[test]
fn a_trust_line_covers_the_manifest_once_its_key_has_signed_one() {
    let world = World::new();
    let key = world.scratch.key("k");
    let release = |text: &str, extras: Extras| {
        lpak_writer::sign(world.scratch.pack("site/base.lpak", &[("a", text)]), &key).unwrap();
        publish_with(world.scratch.path("site"), &[], &extras).unwrap();
    };
    world.scratch.write("game/packs.index", format!("trust {}", key.public_key()));
    release("only the pack is signed", Extras::new());
    world.client().fetch(&[]).unwrap();
    release("one", Extras::new().sign(&key));
    let old = world.scratch.read_tree("site");
    release("two", Extras::new().sign(&key));
    world.client().fetch(&[]).unwrap();
    world.scratch.write_tree("site", &old);
    world.assert_refused("older");
    world.scratch.remove(SIGNATURE);
    world.assert_refused("unsigned");
}
