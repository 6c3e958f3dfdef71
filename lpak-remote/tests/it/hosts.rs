//! Hosts as they really are.

use std::io::Write;
use std::ops::ControlFlow;

use lpak_remote::{Client, ErrorKind};
use lpak_testing::mentions;
use lpak_testing::server::Fault;

use crate::World;

fn for_the_pack(world: &World, fault: Fault) {
    world.server.misbehave(move |name, _| (name == "base.lpak").then(|| fault.clone()));
}

fn gzip(bytes: &[u8]) -> Fault {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    Fault::Gzip(encoder.finish().unwrap())
}

#[test]
fn an_old_archive_in_a_cache_is_got_past_with_ranges_still() {
    let world = World::one_release_behind();
    for_the_pack(&world, Fault::Cached(world.scratch.read("game/base.lpak")));
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
    assert!(world.downloaded_bytes() < 102_000, "{}", world.downloaded_bytes());
    assert!(world.server.downloads().pop().unwrap().head.contains(&"cache-control: no-cache".into()));
}

#[test]
fn an_old_manifest_in_a_cache_is_got_past() {
    let world = World::with_one_pack();
    let old = Fault::Cached(world.scratch.read("site/lpak-manifest.json"));
    world.release(2);
    world.server.misbehave(move |name, _| (name == "lpak-manifest.json").then(|| old.clone()));
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
}

#[test]
fn a_host_that_refuses_an_added_query_is_asked_without_it() {
    let world = World::with_one_pack();
    world.server.misbehave(|name, earlier| match earlier {
        0 => (name == "base.lpak").then_some(Fault::WrongByte),
        _ => Some(Fault::RefuseQuery(403)),
    });
    world.client().fetch(&[]).unwrap();
    assert_eq!(Vec::from_iter(world.server.downloads().iter().map(|seen| seen.status)), [200, 403, 200]);
}

#[test]
fn a_cache_that_cannot_be_got_past_is_named() {
    let world = World::one_release_behind();
    world.scratch.write("site/base.lpak", world.scratch.read("game/base.lpak"));
    mentions(world.client().fetch(&[]).unwrap_err(), &["base.lpak", "cache or CDN holds an old copy"]);
}

#[test]
fn retry_after_is_waited_for_as_seconds_or_a_date() {
    let date = "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: Sun, 06 Nov 1994 08:51:37 GMT";
    for (file, header) in [("base.lpak", "Retry-After: 120"), ("lpak-manifest.json", date), ("lpak-index.json", date)] {
        let world = World::with_one_pack();
        world.server.misbehave(move |name, _| (name == file).then_some(Fault::Answer(429, header)));
        let (warnings, mut ticks) = (world.warnings.clone(), 0);
        let client = world.client().on_progress(move |_| {
            ticks += usize::from(!warnings.lock().unwrap().is_empty());
            if ticks < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        assert_eq!(client.fetch(&["same"]).unwrap_err().kind(), ErrorKind::Cancelled);
        mentions(world.warnings(), &["429", "waiting 120 s"]);
        assert_eq!(world.server.log().iter().filter(|seen| seen.name == file).count(), 1);
    }
}

#[test]
fn a_host_that_says_when_gets_more_attempts_but_not_a_day() {
    let world = World::with_one_pack();
    for_the_pack(&world, Fault::Answer(503, "Retry-After: 86400"));
    mentions(world.client().fetch(&[]).unwrap_err(), &["503", "again in 86400 s"]);
    world.server.misbehave(|name, earlier| {
        (name == "base.lpak" && earlier < 4).then_some(Fault::Answer(429, "Retry-After: 0"))
    });
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
}

#[test]
fn refused_or_shortened_ranges_still_give_the_pack() {
    for (fault, requests) in
        [(Fault::RefuseRange(403), 2), (Fault::RefuseRange(501), 2), (Fault::ShortRange(30_000), 7)]
    {
        let world = World::one_release_behind();
        for_the_pack(&world, fault);
        world.client().fetch(&[]).unwrap();
        world.assert_has("base.lpak");
        assert_eq!(world.downloads().len(), requests);
    }
}

#[test]
fn a_403_from_s3_is_a_missing_file() {
    for (header, kind) in [("Server: AmazonS3", ErrorKind::NotFound), ("Server: nginx", ErrorKind::Refused)] {
        let world = World::with_one_pack();
        for_the_pack(&world, Fault::Answer(403, header));
        let error = world.client().fetch(&[]).unwrap_err();
        assert_eq!((error.kind(), world.downloads().len()), (kind, 1));
        mentions(error, &["403", "missing"]);
    }
}

#[test]
fn gzip_is_taken_for_metadata_within_its_limit_and_named_for_an_archive() {
    let world = World::with_one_pack();
    let site = world.scratch.path("site");
    world
        .server
        .misbehave(move |name, _| name.ends_with(".json").then(|| gzip(&std::fs::read(site.join(name)).unwrap())));
    world.client().fetch(&["same"]).unwrap();
    assert_eq!(world.warnings(), "");

    world.release(2);
    for_the_pack(&world, gzip(&world.scratch.read("site/base.lpak")));
    mentions(world.client().fetch(&[]).unwrap_err(), &["base.lpak", "gzip"]);

    let bomb = gzip(&vec![b' '; 65 << 20]);
    world.server.misbehave(move |_, _| Some(bomb.clone()));
    mentions(world.client().fetch(&[]).unwrap_err(), &["more than the 67108864 bytes"]);
}

#[test]
fn a_password_is_decoded_and_never_shown() {
    let world = World::with_one_pack();
    for_the_pack(&world, Fault::Status(401));
    let url = world.server.url.replace("//", "//me%40home:p%3Aw%2F@");
    let error = Client::new(&url, world.scratch.path("game")).fetch(&[]).unwrap_err().to_string();
    assert_eq!(error, format!("cannot fetch {}/base.lpak: the server answered 401 Unauthorized", world.server.url));
    let header = String::from("authorization: Basic bWVAaG9tZTpwOncv");
    assert!(world.server.log().iter().all(|seen| seen.head.contains(&header)));
}

#[test]
fn a_download_that_keeps_getting_further_is_not_given_up() {
    let world = World::with_one_pack();
    for_the_pack(&world, Fault::Cut(20_000));
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
    assert_eq!(world.downloads().len(), 16);
}
