//! Playing while it downloads.

use std::io::Read;
use std::time::{Duration, Instant};

use lpak_reader::{ErrorKind::NotDownloaded, Vfs};
use lpak_remote::{Client, ErrorKind, Extras, Update};
use lpak_testing::server::Fault;
use lpak_testing::{lines, mentions, noise};
use lpak_writer::{Compression, Writer};

use crate::{World, impatient};

const FILES: u64 = 40;
const FILE_SIZE: usize = 50_000;
const MUSIC_SIZE: usize = 3_000_000;

fn name_of(number: u64) -> String {
    format!("files/{number:02}")
}

/// Only one file differs between versions.
fn contents(version: u64, name: &str) -> Vec<u8> {
    match name.strip_prefix("files/") {
        Some("20") => noise(100 + version, FILE_SIZE),
        Some(number) => noise(number.parse().unwrap(), FILE_SIZE),
        None => noise(99, MUSIC_SIZE),
    }
}

impl World {
    /// About 5 MB, of which `files/39` is the start.
    fn write_game(&self, path: &str, version: u64, adjust: impl FnOnce(&mut Writer)) {
        let mut writer = Writer::new(self.scratch.path(path));
        for name in (0..FILES).map(name_of).chain(["music".into()]) {
            writer.add_bytes(&name, contents(version, &name)).unwrap();
        }
        adjust(writer.order([name_of(39)]));
        writer.write().unwrap();
    }

    fn with_game() -> World {
        let world = World::new();
        world.write_game("site/game.lpak", 1, |_| {});
        world.publish();
        world
    }

    /// Streams with the background download paused. The host is silent about the pack until it is.
    fn stream_paused(&self, client: Client) -> (Update, Vfs) {
        let (is_returned, seen) = (std::sync::Arc::new(std::sync::Mutex::new(())), std::thread::current().id());
        let (gate, _closed) = (is_returned.clone(), is_returned.lock().unwrap());
        let client = client.on_progress(move |_| {
            drop((std::thread::current().id() != seen).then(|| gate.lock()));
            std::ops::ControlFlow::Continue(())
        });
        let (download, vfs) = (client.stream().unwrap(), self.mounted());
        vfs.limit_download_rate(Some(0));
        (download, vfs)
    }

    /// Leaves only the start here, and no downloader.
    fn stream_start(&self) {
        self.stream_paused(self.client());
    }

    /// Windows cannot remove what the game has mapped, so there that is left to the next fetch.
    #[track_caller]
    fn assert_nothing_partial_outlasts(&self, game: Vfs) {
        let partial = self.scratch.path("game/.lpak-fetch/partial");
        assert!(cfg!(windows) || !partial.exists());
        drop(game);
        assert!(self.client().fetch(&[]).unwrap().updated.is_empty() && !partial.exists());
    }

    fn pack_size(&self) -> usize {
        self.scratch.read("site/game.lpak").len()
    }

    fn pack_bytes_asked_for(&self) -> usize {
        self.server.log().iter().filter(|seen| seen.name == "game.lpak").map(|seen| seen.body_size).sum()
    }
}

#[track_caller]
fn assert_reads(vfs: &Vfs, version: u64, name: &str) {
    assert!(*vfs.read(name).unwrap() == *contents(version, name), "{name} differs");
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn the_game_starts_with_its_start_and_gets_the_rest_as_it_asks() {
    let world = World::with_game();
    let (download, vfs) = world.stream_paused(world.client());
    assert!(vfs.is_downloaded("files/39").unwrap() && !vfs.is_downloaded("files").unwrap());
    assert_eq!((vfs.files("").unwrap().len(), vfs.metadata("music").unwrap().len()), (41, MUSIC_SIZE as u64));
    assert_reads(&vfs, 1, "files/20");
    assert!(!vfs.is_downloaded("files/30").unwrap() && world.pack_bytes_asked_for() < 700_000);

    let mut music = vfs.open("music").unwrap();
    music.read_exact(&mut [0; 4096]).unwrap();
    eventually(|| vfs.download_progress().0 > 1_200_000);
    assert!(!music.is_downloaded());
    vfs.begin_prefetch(["files"]).unwrap().wait().unwrap();
    assert!(vfs.is_downloaded("files").unwrap() && !download.is_finished());

    let time = vfs.metadata("music").unwrap().modified();
    vfs.limit_download_rate(None);
    eventually(|| download.is_finished());
    assert_eq!(
        (download.progress(), vfs.download_progress()),
        ((world.pack_size() as u64, world.pack_size() as u64), download.progress())
    );
    world.assert_has("game.lpak");
    assert_reads(&vfs, 1, "music");
    assert_eq!(world.mounted().metadata("music").unwrap().modified(), time);
    assert_eq!(world.pack_bytes_asked_for(), world.pack_size());
    drop((download, music));
    world.assert_nothing_partial_outlasts(vfs);
}

#[test]
fn with_no_downloader_what_is_missing_is_an_error_and_never_zeros() {
    let world = World::with_game();
    world.stream_start();
    world.scratch.write("game/packs.index", world.scratch.text("game/packs.index") + "verify off\n");
    let vfs = world.mounted();
    assert_reads(&vfs, 1, "files/39");
    let failure = vfs.read("files/20").unwrap_err();
    assert_eq!(failure.kind(), NotDownloaded);
    mentions(failure, &["files/20", "game.lpak", "nothing is downloading", "lpak fetch"]);
    assert!(vfs.open("music").unwrap().read_at(&mut [0; 9], 1_000_000).is_err());
    mentions(vfs.verify().unwrap_err(), &["not downloaded"]);
    mentions(lpak_remote::publish(world.scratch.path("game"), &[]).unwrap_err(), &["still being downloaded"]);

    drop(vfs);
    world.scratch.remove("game/.lpak-fetch");
    mentions(Vfs::from_index(world.scratch.path("game/packs.index")).unwrap_err(), &["is gone", "lpak fetch"]);
    world.client().stream().unwrap().wait().unwrap();
    world.assert_has("game.lpak");
}

#[test]
fn with_no_network_a_read_waits_and_tells_and_fails_and_later_works_again() {
    let world = World::with_game();
    world.stream_start();
    world.server.misbehave(|_, _| Some(Fault::Status(503)));
    let mut deadlines = impatient();
    deadlines.blocked_read = Duration::from_secs(7);
    let (_download, vfs) = world.stream_paused(world.client().deadlines(deadlines));
    mentions(world.warnings(), &["cannot update", "503"]);
    mentions(vfs.read("files/20").unwrap_err(), &["nothing has come from the host for 7s", "503"]);
    mentions(world.warnings(), &["the game is waiting", "game.lpak", "503"]);
    mentions(vfs.read("files/10").unwrap_err(), &["700ms"]);
    world.server.behave();
    eventually(|| vfs.is_downloaded("files/20").unwrap());
    assert_reads(&vfs, 1, "files/10");
}

#[test]
fn no_byte_comes_twice_whoever_goes_on() {
    let finishes: [fn(&World); 3] = [
        |world| drop(world.client().stream().unwrap().wait().unwrap()),
        |world| assert_eq!(world.client().fetch(&[]).unwrap().updated, ["game.lpak"]),
        |world| world.client().connect().unwrap().require("music").unwrap(),
    ];
    for finish in finishes {
        let world = World::with_game();
        // Short answers end inside blocks.
        world.server.misbehave(|name, _| (name == "game.lpak").then_some(Fault::ShortRange(100_000)));
        world.stream_start();
        finish(&world);
        world.assert_has("game.lpak");
        // The background download may have sent one request before it was paused.
        assert!(world.pack_bytes_asked_for() <= world.pack_size() + 100_000);
    }
}

#[test]
fn a_stream_takes_over_what_a_plain_fetch_had_got() {
    let world = World::with_game();
    world.server.misbehave(|name, earlier| {
        (name == "game.lpak").then_some(if earlier == 0 { Fault::Cut(3_000_000) } else { Fault::Status(404) })
    });
    world.client().fetch(&[]).unwrap_err();
    world.server.behave();
    world.client().stream().unwrap().wait().unwrap();
    world.assert_has("game.lpak");
    assert_eq!(world.pack_bytes_asked_for(), world.pack_size() - 3_000_000);
}

#[test]
fn a_host_without_ranges_or_without_the_hashes_gives_the_whole_pack() {
    for fault in [Fault::IgnoreRange, Fault::RefuseRange(501), Fault::Status(404)] {
        let (world, suffix) = (World::with_game(), if matches!(fault, Fault::Status(_)) { ".hashes" } else { ".lpak" });
        world.server.misbehave(move |name, _| name.ends_with(suffix).then(|| fault.clone()));
        let download = world.client().stream().unwrap();
        assert_reads(&world.mounted(), 1, "music");
        download.wait().unwrap();
        world.assert_has("game.lpak");
    }
}

#[test]
fn a_game_never_gets_bytes_of_a_version_that_is_published_meanwhile() {
    let world = World::with_game();
    let mut deadlines = impatient();
    deadlines.blocked_read = Duration::from_secs(1);
    let (download, vfs) = world.stream_paused(world.client().deadlines(deadlines));
    vfs.begin_prefetch(["music"]).unwrap().wait().unwrap();
    world.write_game("site/game.lpak", 2, |_| {});
    world.publish();
    mentions(vfs.read("files/20").unwrap_err(), &["not downloaded", "newer version"]);
    drop(download);

    world.server.behave();
    world.client().stream().unwrap().wait().unwrap();
    world.assert_has("game.lpak");
    assert!(world.pack_bytes_asked_for() < world.pack_size() - MUSIC_SIZE + 200_000);
    assert_eq!(vfs.read("files/20").unwrap_err().kind(), NotDownloaded);
    world.assert_nothing_partial_outlasts(vfs);
}

#[test]
fn on_a_site_with_versions_a_running_game_stays_on_its_own_through_an_update() {
    let world = World::new();
    let release = |version: u64| {
        let build = world.build(&[("packs.index", "game.lpak\n")]);
        world.write_game("build/game.lpak", version, |_| {});
        world.site().add(build, &version.to_string()).unwrap();
    };
    release(1);
    let (download, vfs) = world.stream_paused(world.client());
    release(2);
    assert_eq!(world.client().fetch(&[]).unwrap().version, "2");
    assert_reads(&vfs, 1, "files/20");
    download.wait().unwrap();
    assert_reads(&world.mounted(), 2, "files/20");
    assert!(!world.client().check().unwrap().is_update && !world.scratch.path("game/.lpak-replaced").exists());
}

#[test]
fn a_forged_block_is_refused_although_its_checksums_are_right() {
    let world = World::new();
    let key = world.scratch.key("k");
    world.write_game("site/game.lpak", 1, |_| {});
    lpak_remote::publish_with(world.scratch.path("site"), &[], &Extras::new().sign(&key)).unwrap();
    let (_download, vfs) = world.stream_paused(world.client().trust(key.public_key()));
    // Adding CRC-32's own polynomial changes no CRC.
    let mut pack = world.scratch.read("site/game.lpak");
    let original = contents(1, "files/20");
    let at = pack.windows(16).position(|bytes| bytes == &original[..16]).unwrap() + 1000;
    pack[at..].iter_mut().zip([0x41, 0x06, 0x71, 0xdb, 0x01]).for_each(|(byte, change)| *byte ^= change);
    let forged = world.scratch.write("site/game.lpak", pack);
    lpak_reader::Pack::open(forged).unwrap().verify().unwrap();
    mentions(vfs.read("files/20").unwrap_err(), &["other bytes"]);
    assert_reads(&vfs, 1, "files/10");
}

#[test]
fn compressed_signed_and_delta_packs_stream() {
    let world = World::new();
    let key = world.scratch.key("k");
    let text = |version: u64, number: u64| {
        [lines(400_000), noise(50 + number, 200_000), noise(version * 10 + number, 400_000)].concat()
    };
    for (version, folder) in [(1, "old"), (2, "new")] {
        (0..6).for_each(|number| _ = world.scratch.write(format!("{folder}/{number}"), text(version, number)));
    }
    let mut base = Writer::new(world.scratch.path("site/base.lpak"));
    base.compress(Compression::Default).sign(&key).add_root(world.scratch.path("old"), ".").unwrap();
    base.write().unwrap();
    lpak_writer::sign(world.scratch.delta("site/patch.lpak", "site/base.lpak", "new"), &key).unwrap();
    world.scratch.write("site/packs.index", "base.lpak\npatch.lpak\n");
    lpak_remote::publish_with(world.scratch.path("site"), &[], &Extras::new().sign(&key)).unwrap();
    let (download, _) = world.stream_paused(world.client().trust(key.public_key()));
    let options = lpak_reader::Options::new().trust(key.public_key()).unwrap();
    let vfs = Vfs::from_index_with(world.scratch.path("game/packs.index"), options).unwrap();
    assert!(!vfs.is_downloaded("3").unwrap() && *vfs.read("3").unwrap() == *text(2, 3));
    vfs.begin_prefetch(["4"]).unwrap().wait().unwrap();
    assert!(vfs.is_downloaded("4").unwrap() && !vfs.is_downloaded("").unwrap());
    download.wait().unwrap();
    ["base.lpak", "patch.lpak"].iter().for_each(|name| world.assert_has(name));
}

#[test]
fn a_second_downloader_stands_by_and_takes_over() {
    let world = World::with_game();
    let (first, vfs) = world.stream_paused(world.client());
    let second = world.client().stream().unwrap();
    assert_reads(&vfs, 1, "files/20");
    drop(first);
    assert_reads(&vfs, 1, "music");
    second.wait().unwrap();
    world.assert_has("game.lpak");
}

#[test]
fn blocks_that_the_disk_has_lost_are_never_given_and_come_again() {
    let world = World::with_game();
    world.stream_start();
    let partial = std::fs::read_dir(world.scratch.path("game/.lpak-fetch/partial")).unwrap().next().unwrap().unwrap();
    let mut bytes = std::fs::read(partial.path().join("bytes")).unwrap();
    bytes[30_000..34_096].fill(0);
    std::fs::write(partial.path().join("bytes"), bytes).unwrap();
    assert!(world.mounted().read("files/39").is_err());
    let download = world.client().stream().unwrap();
    assert_reads(&world.mounted(), 1, "files/39");
    download.wait().unwrap();
    world.assert_has("game.lpak");
}

#[test]
fn a_first_use_waits_for_its_file_and_not_for_its_pack() {
    let world = World::with_game();
    let is_cancelling = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let seen = is_cancelling.clone();
    let client = world.client().on_progress(move |progress| {
        match progress.done > 1_000_000 && seen.load(std::sync::atomic::Ordering::Relaxed) {
            true => std::ops::ControlFlow::Break(()),
            false => std::ops::ControlFlow::Continue(()),
        }
    });
    world.server.misbehave(|name, _| (name == "game.lpak").then_some(Fault::ShortRange(100_000)));
    let remote = client.connect().unwrap();
    assert!(*remote.read("files/20").unwrap() == *contents(1, "files/20"));
    assert_eq!(remote.read("music").unwrap_err().kind(), ErrorKind::Cancelled);
    is_cancelling.store(false, std::sync::atomic::Ordering::Relaxed);
    assert!(*remote.read("music").unwrap() == *contents(1, "music"));
    eventually(|| world.scratch.read("game/game.lpak").len() == world.pack_size());
}
