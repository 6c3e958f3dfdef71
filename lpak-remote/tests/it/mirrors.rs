use lpak_testing::mentions;
use lpak_testing::server::Fault;

use crate::World;

#[test]
fn a_good_mirror_gives_the_archives_but_never_the_list_of_them() {
    let (world, mirror) = (World::with_one_pack(), World::new());
    mirror.scratch.pack("site/extra.lpak", &[("extra", "x")]);
    mirror.release(1);
    assert_eq!(world.client().mirror(&mirror.server.url).fetch(&[]).unwrap().archives, ["base.lpak"]);
    assert_eq!((world.downloads().len(), mirror.server.log().len(), world.warnings()), (0, 1, String::new()));
}

#[test]
fn a_bad_mirror_is_a_warning_and_is_not_retried() {
    for (fault, cause) in [
        (Fault::Status(404), "404"),
        (Fault::WrongByte, "hash"),
        (Fault::WebPage, "web page"),
        (Fault::Cut(999), "broke off"),
    ] {
        let (world, mirror) = (World::with_one_pack(), World::with_one_pack());
        mirror.server.misbehave(move |_, _| Some(fault.clone()));
        world.client().mirror(&mirror.server.url).fetch(&[]).unwrap();
        world.assert_has("base.lpak");
        mentions(world.warnings(), &["mirror", cause]);
        assert_eq!((world.downloads().len(), mirror.downloads().len()), (1, 1));
    }
}

#[test]
fn a_mirror_that_never_answers_is_waited_for_once() {
    let (world, mirror) = (World::with_one_pack(), World::new());
    world.scratch.pack("site/dlc.lpak", &[("dlc", "x")]);
    world.publish();
    mirror.server.misbehave(|_, _| Some(Fault::Silence));
    let mut deadlines = crate::impatient();
    deadlines.headers = std::time::Duration::from_secs(1);
    assert_eq!(world.client().mirror(&mirror.server.url).deadlines(deadlines).fetch(&[]).unwrap().updated.len(), 2);
    assert_eq!(mirror.downloads().len(), 1);
}
