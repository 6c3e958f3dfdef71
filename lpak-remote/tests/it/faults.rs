use std::ops::ControlFlow;
use std::time::Duration;

use lpak_remote::{Deadlines, ErrorKind};
use lpak_testing::mentions;
use lpak_testing::server::Fault;

use crate::World;

fn range_starts(world: &World) -> Vec<Option<usize>> {
    world.server.downloads().iter().map(|seen| seen.range_start).collect()
}

/// The first requests for the pack meet these faults.
fn world_with(faults: Vec<Fault>) -> World {
    let world = World::with_one_pack();
    world.server.misbehave(move |name, earlier| faults.get(earlier).filter(|_| name == "base.lpak").cloned());
    world
}

#[test]
fn a_cut_body_resumes_and_wrong_bytes_start_over() {
    let cases = [
        (vec![Fault::Cut(1000), Fault::Cut(500)], vec![None, Some(1000), Some(1500)]),
        (vec![Fault::Cut(1000), Fault::IgnoreRange], vec![None, Some(1000)]),
        (vec![Fault::WrongByte, Fault::Status(503)], vec![None; 3]),
        (vec![Fault::Redirect("/base.lpak?moved".into())], vec![None; 2]),
        (vec![Fault::Cut(1000), Fault::Redirect("/base.lpak?moved".into())], vec![None, Some(1000), Some(1000)]),
    ];
    for (faults, starts) in cases {
        let world = world_with(faults);
        world.client().fetch(&[]).unwrap();
        world.assert_has("base.lpak");
        assert_eq!(range_starts(&world), starts);
    }
}

#[test]
fn after_two_retries_the_last_cause_is_given_and_nothing_is_mounted() {
    let cases = [
        (Fault::WrongByte, "hash"),
        (Fault::Status(502), "502"),
        (Fault::WebPage, "web page"),
        (Fault::Endless, "more than"),
        (Fault::Cut(5), "broke off"),
    ];
    for (last, cause) in cases {
        let world = world_with(vec![Fault::Status(500), Fault::Status(500), last]);
        mentions(world.client().fetch(&[]).unwrap_err(), &["base.lpak", cause]);
        assert_eq!((world.downloads().len(), world.scratch.list("game")), (3, vec![".lpak-fetch".into()]));
    }
}

#[test]
fn a_404_is_not_retried() {
    let world = world_with(vec![Fault::Status(404)]);
    assert_eq!(world.client().fetch(&[]).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(world.downloads().len(), 1);
}

#[test]
fn each_deadline_ends_its_own_kind_of_wait() {
    type Field = fn(&mut Deadlines) -> &mut Duration;
    let cases: [(Field, &str, Fault, &str); 5] = [
        (|all| &mut all.headers, "lpak-manifest.json", Fault::Silence, "no answer"),
        (|all| &mut all.metadata_idle, "lpak-manifest.json", Fault::Stall(5), "no data"),
        (|all| &mut all.metadata_total, "lpak-manifest.json", Fault::Trickle, "not finished"),
        (|all| &mut all.archive_idle, "base.lpak", Fault::Stall(5), "no data"),
        (|all| &mut all.archive_total, "base.lpak", Fault::Trickle, "not finished"),
    ];
    for (field, file, fault, cause) in cases {
        let (world, mut deadlines) = (World::with_one_pack(), crate::impatient());
        *field(&mut deadlines) = Duration::from_millis(150);
        world.server.misbehave(move |name, _| (name == file).then(|| fault.clone()));
        let error = world.client().deadlines(deadlines).fetch(&[]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
        mentions(error, &[file, cause]);
    }
}

#[test]
fn a_stalled_download_can_be_cancelled_and_resumes_next_time() {
    let world = world_with(vec![Fault::Stall(5000)]);
    let client = world
        .client()
        .on_progress(|progress| if progress.done == 5000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
    assert_eq!(client.fetch(&[]).unwrap_err().kind(), ErrorKind::Cancelled);
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
    assert_eq!(range_starts(&world), [None, Some(5000)]);
}

#[test]
fn a_republish_in_mid_download_ends_with_the_new_release() {
    let (world, next) = (World::with_one_pack(), World::new());
    next.release(2);
    let site = world.scratch.path("site");
    world.server.misbehave(move |name, earlier| {
        if (name, earlier) == ("base.lpak", 1) {
            next.scratch
                .list("site")
                .iter()
                .for_each(|file| std::fs::rename(next.scratch.path("site").join(file), site.join(file)).unwrap());
        }
        ((name, earlier) == ("base.lpak", 0)).then_some(Fault::Cut(50_000))
    });
    world.client().fetch(&[]).unwrap();
    world.assert_has("base.lpak");
    mentions(world.warnings(), &["published again"]);
}
