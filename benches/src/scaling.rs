//! Each command on a tree, and on one with ten times the entries or the bytes.

use std::path::{Path, PathBuf};

use crate::contender::Contender;
use crate::data::{self, sh};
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
