//! Each command on a tree, and on one with ten times the entries or the bytes.

use std::path::{Path, PathBuf};

use lpak_testing::server::Server;

use crate::contender::Contender;
use crate::data::{self, scratch, sh};
use crate::race::{Target, Track, verdict};

/// A hundred files of random bytes.
fn bulky_folder(megabytes: usize) -> PathBuf {
    data::kept(&format!("bulk-{megabytes}"), |top| {
        std::fs::create_dir_all(top.join("assets")).unwrap();
        let (mut rng, mut bytes) = (fastrand::Rng::with_seed(1), vec![0; megabytes * 10_000]);
        for number in 0..100 {
            rng.fill(&mut bytes);
            std::fs::write(top.join(format!("assets/{number}")), &bytes).unwrap();
        }
    })
}

/// `TREE` stands for the folder. The first makes what the others read.
const COMMANDS: [(&str, &str); 5] = [
    ("Pack", "lpak pack -C TREE -o TREE.site/game.lpak"),
    ("List", "lpak ls TREE.site/game.lpak > /dev/null"),
    ("Verify", "lpak verify TREE.site/game.lpak"),
    ("Diff", "lpak diff TREE.site/game.lpak assets -C TREE -o TREE.patch"),
    ("Publish", "lpak publish TREE.site"),
];

fn on(tree: &Path, script: &str) -> String {
    script.replace("TREE", tree.file_name().unwrap().to_str().unwrap())
}

pub fn run(track: &mut Track) {
    let million = data::generated_folder(1_000_000);
    let pairs = [
        ("1000000 names", million.clone(), "100000 names", data::generated_folder(100_000)),
        ("1 GB", bulky_folder(1000), "100 MB", bulky_folder(100)),
    ];
    for (large_label, large, small_label, small) in pairs {
        [&large, &small].into_iter().for_each(|tree| _ = sh(&on(tree, "mkdir -p TREE.site")));
        for (command, script) in COMMANDS {
            let contenders = [("lpak", &large), (small_label, &small)]
                .map(|(label, tree)| Contender::script(label, "sync", on(tree, script)));
            let work = format!("{command}, {large_label}");
            let [large, small] = track.race(&work, 1, contenders);
            track.compare(&work, large, small, Target::Within(12.0));
        }
    }
    let peak = sh(&on(&million, &format!("/usr/bin/time -f %M -o peak {} > /dev/null; cat peak", COMMANDS[0].1)));
    let megabytes = peak.trim().parse::<u64>().unwrap() * 1024 / 1_000_000;
    let target = verdict("under 400 MB".into(), megabytes < 400);
    track.rows.push(["Pack, 1000000 names, memory".into(), format!("{megabytes} MB"), "".into(), "".into(), target]);
}

/// What runs untimed first, and the command. Each may need what those above it made.
const OTHER_COMMANDS: [(&str, &str, &str); 11] = [
    ("Compress", "rm -f TREE.z.lpak", "lpak pack -C TREE --compress=fast -o TREE.z.lpak"),
    ("Repack", "", "lpak pack -C TREE --compress=fast -o TREE.z.lpak --depfile TREE.d"),
    ("Pack in a trace's order", "", "lpak pack -C TREE --order TREE.trace -o TREE.ordered.lpak"),
    ("Size page", "", "lpak info TREE.z.lpak --trace TREE.trace --html TREE.html"),
    ("Sign", "", "lpak sign --key growth.key TREE.ordered.lpak"),
    ("Verify a signature", "", "lpak verify TREE.ordered.lpak --trust growth.pub"),
    ("Bundle in one file", "", "lpak bundle /bin/true -C TREE --single-file -o TREE.exe"),
    ("List a WAD", "", "lpak ls TREE.wad"),
    ("Delta patch", "", "lpak diff TREE.old/game.lpak TREE.new/game.lpak --delta -o TREE.patch"),
    (
        "Publish a delta",
        "find TREE.new -mindepth 1 ! -name game.lpak -delete",
        "lpak publish TREE.new --previous TREE.old",
    ),
    ("Fetch a delta", "rm -rf TREE.player; cp -r TREE.old TREE.player", "lpak fetch URLTREE.new -o TREE.player"),
];

/// Beside `tree`: a trace of every file, a WAD of as many, and two releases that differ by a byte in each tenth file.
fn make_inputs(tree: &Path) {
    let file = |suffix: &str| scratch(&on(tree, &format!("TREE.{suffix}")));
    sh(&on(tree, "mkdir -p TREE.old TREE.new; lpak pack -C TREE -o TREE.old/game.lpak; lpak publish TREE.old"));
    sh(&on(
        tree,
        "rm -f TREE.trace; lpak ls TREE.old/game.lpak | LPAK_TRACE=$PWD/TREE.trace lpak run --pack TREE.old/game.lpak -- xargs head -qc0",
    ));
    let old = data::mounted(&file("old/game.lpak"));
    let (names, mut new) = (old.files("").unwrap(), lpak_writer::Writer::new(file("new/game.lpak")));
    let mut wad = [*b"PWAD", (names.len() as u32).to_le_bytes(), 12u32.to_le_bytes()].concat();
    for (number, name) in names.iter().enumerate() {
        let mut bytes = old.read(name).unwrap().to_vec();
        bytes.extend((number % 10 == 0).then_some(b'!'));
        new.add_bytes(name, bytes).unwrap();
        wad.extend([0; 8].into_iter().chain(format!("{number:08}").bytes()));
    }
    new.write().unwrap();
    std::fs::write(file("wad"), wad).unwrap();
}

pub fn other_commands(track: &mut Track) {
    sh("rm -f growth.key growth.pub; LPAK_KEY_PASSWORD= lpak keygen -o growth");
    let server = Server::start(scratch(""));
    let pairs = [
        ("100000 names", data::generated_folder(100_000), "10000 names", data::generated_folder(10_000)),
        ("100 MB", bulky_folder(100), "10 MB", bulky_folder(10)),
    ];
    for (large_label, large, small_label, small) in pairs {
        [&large, &small].into_iter().for_each(|tree| make_inputs(tree));
        for (command, before, script) in OTHER_COMMANDS {
            let [before_large, before_small] = [&large, &small].map(|tree| on(tree, &format!("{before}\nsync")));
            let script = script.replace("URL", &format!("{}/", server.url.trim_end_matches('/')));
            let contenders = [("lpak", &before_large, &large), (small_label, &before_small, &small)]
                .map(|(label, before, tree)| Contender::script(label, before, on(tree, &script)));
            let work = format!("{command}, {large_label}");
            let [large, small] = track.race(&work, 1, contenders);
            track.compare(&work, large, small, Target::Within(12.0));
        }
    }
}
