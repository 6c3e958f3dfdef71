use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use lpak_remote::Way;
use lpak_testing::{mentions, noise};
use lpak_writer::{Compression, Writer};

use crate::World;

/// Ten files of about 20 kB in the pack.
fn fetched(level: Option<Compression>) -> World {
    let world = World::new();
    let mut writer = Writer::new(world.scratch.path("site/base.lpak"));
    level.map(|level| writer.compress(level));
    for number in 0..10 {
        let zeros = vec![0; if level.is_some() { 20_000 } else { 0 }];
        writer.add_bytes(&number.to_string(), [noise(number, 20_000), zeros].concat()).unwrap();
    }
    writer.write().unwrap();
    world.publish();
    world.client().fetch(&[]).unwrap();
    world.server.behave();
    world
}

fn overwrite(mut pack: &File, bytes: &[u8], offset: u64) -> std::io::Result<()> {
    pack.seek(SeekFrom::Start(offset))?;
    pack.write_all(bytes)
}

#[test]
fn repair_downloads_only_what_is_damaged() {
    type Damage = fn(&File) -> std::io::Result<()>;
    let cases: [(Damage, usize); 5] = [
        (|_| Ok(()), 0),
        (|pack| overwrite(pack, b"rot", 90_000), 22_000),
        (|pack| overwrite(pack, b"rot", 0), 1000),
        (|pack| overwrite(pack, &[0xff; 300], 130), 1000),
        (|pack| pack.set_len(170_000), 42_000),
    ];
    for (level, (damage, most)) in
        [None, Some(Compression::Fast)].into_iter().flat_map(|level| cases.map(|case| (level, case)))
    {
        let world = fetched(level);
        let pack = File::options().write(true).open(world.scratch.path("game/base.lpak")).unwrap();
        let modified = pack.metadata().and_then(|found| found.modified()).unwrap();
        damage(&pack).and_then(|()| pack.set_modified(modified)).unwrap();
        world.client().repair(true).fetch(&[]).unwrap();
        world.assert_has("base.lpak");
        assert!(world.downloaded_bytes() <= most, "{} bytes for {most}", world.downloaded_bytes());
    }
}

#[test]
fn a_dry_run_says_what_the_fetch_then_downloads_and_writes_nothing() {
    for (world, way) in [(World::with_one_pack(), Way::Whole), (World::one_release_behind(), Way::Ranges)] {
        let state = || {
            ["game/base.lpak", "game/.lpak-fetch/lpak-manifest.cache"]
                .map(|name| std::fs::read(world.scratch.path(name)).ok())
        };
        let before = (world.scratch.list(""), state());
        let [planned] = &world.client().dry_run(true).fetch(&["same"]).unwrap().planned[..] else { panic!() };
        assert!(before == (world.scratch.list(""), state()) && world.downloaded_bytes() < 1000);
        world.server.behave();
        world.client().fetch(&[]).unwrap();
        assert_eq!(
            (&planned.name[..], planned.way, planned.bytes),
            ("base.lpak", way, world.downloaded_bytes() as u64)
        );
        assert!(world.client().dry_run(true).fetch(&[]).unwrap().planned.is_empty());
    }
}

#[test]
fn damage_in_a_fetched_folder_names_the_way_to_repair_it() {
    for offset in [0, 130, 90_000] {
        let world = fetched(None);
        let pack = File::options().write(true).open(world.scratch.path("game/base.lpak")).unwrap();
        overwrite(&pack, b"rot", offset).unwrap();
        let read = |index: &str| lpak_reader::Vfs::from_index(world.scratch.path(index))?.read("4");
        mentions(read("game/packs.index").unwrap_err(), &["base.lpak", "fetch --repair"]);

        world.scratch.write("copy/base.lpak", world.scratch.read("game/base.lpak"));
        world.scratch.write("copy/packs.index", "base.lpak");
        assert!(!read("copy/packs.index").unwrap_err().to_string().contains("--repair"));
    }
}
