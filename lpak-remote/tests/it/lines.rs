//! Lines as players have them.

use std::ops::ControlFlow;
use std::sync::{Arc, Barrier, Mutex};
use std::time::{Duration, Instant};

use lpak_remote::{Deadlines, ErrorKind};
use lpak_testing::noise;
use lpak_testing::server::Fault;

use crate::World;

#[test]
fn an_outage_is_waited_out_but_not_for_ever() {
    for fault in [Fault::Cut(0), Fault::Status(503)] {
        let (world, once) = (World::with_one_pack(), fault.clone());
        world.server.misbehave(move |name, earlier| (name == "base.lpak" && earlier < 6).then(|| once.clone()));
        world.client().deadlines(Deadlines::default()).fetch(&[]).unwrap();
        world.assert_has("base.lpak");

        let (world, mut deadlines, began) = (World::with_one_pack(), Deadlines::default(), Instant::now());
        deadlines.outage = Some(Duration::from_secs(1));
        world.server.misbehave(move |name, _| (name == "base.lpak").then(|| fault.clone()));
        assert_eq!(world.client().deadlines(deadlines).fetch(&[]).unwrap_err().kind(), ErrorKind::Network);
        assert!(began.elapsed() >= Duration::from_secs(1) && world.downloads().len() < 12);
    }
}

#[test]
fn a_download_that_cannot_be_resumed_is_not_restarted_while_it_progresses() {
    let (world, mut deadlines) = (World::with_one_pack(), crate::impatient());
    deadlines.archive_total = Duration::from_millis(500);
    world.server.misbehave(|name, _| (name == "base.lpak").then_some(Fault::SlowWithoutRanges));
    world.client().deadlines(deadlines).fetch(&[]).unwrap();
    assert_eq!(world.downloads(), ["base.lpak"]);
}

#[test]
fn small_files_are_asked_for_together_and_one_progress_covers_all() {
    let (world, seen, barrier) = (World::new(), Arc::new(Mutex::new(Vec::new())), Arc::new(Barrier::new(3)));
    world
        .site()
        .add(world.build(&[("a", noise(1, 1000)), ("b", noise(2, 2000)), ("c", noise(3, 90_000))]), "1")
        .unwrap();
    world.server.misbehave(move |name, _| name.ends_with(".blob").then(|| Fault::Meet(barrier.clone())));
    let noted = seen.clone();
    let client = world.client().on_progress(move |progress| {
        noted.lock().unwrap().push((progress.overall_done, progress.overall_total));
        ControlFlow::Continue(())
    });
    client.fetch(&[]).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.is_sorted() && seen.last() == Some(&(93_000, 93_000)) && world.downloads().len() == 3, "{seen:?}");
}
