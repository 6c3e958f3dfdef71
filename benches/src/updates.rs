//! Updates between real releases, against xdelta3.

use std::path::{Path, PathBuf};

use lpak_reader::Mount;
use lpak_testing::server::Server;

use crate::compression::deflated;
use crate::data::{Tree, kept, mounted, scratch, sh, size_of};
use crate::race::{Target, Track, size_text, verdict};
use crate::reading::{physfs, read_all_into};

const PAIRS: [(&str, &str, &str); 3] = [
    ("freeciv-data", "bookworm", "trixie"),
    ("xmoto-data", "bookworm", "trixie"),
    ("supertux-data", "bullseye", "bookworm"),
];

fn release(package: &str, suite: &str) -> Tree {
    let label = format!("{package}-{suite}");
    let unpack = |out: &Path| {
        sh(&format!("'{}/debian-release' {package} {suite} '{}'", env!("CARGO_MANIFEST_DIR"), out.display()));
    };
    Tree::of(&label, kept(&label, unpack))
}

fn xdelta(old: &Tree, new: &Tree) -> PathBuf {
    let tar = |tree: &Tree| format!("tar --sort=name --mtime=@0 --owner=0 --group=0 -C {0} -cf {0}.tar .", tree.label);
    kept(&format!("{}.xdelta", new.label), |out| {
        // With a window that holds all of the old version, which is its best.
        let encode = format!("xdelta3 -9 -B 1073741824 -s {}.tar {}.tar '{}'", old.label, new.label, out.display());
        sh(&format!("{}; {}; {encode}; rm *.tar", tar(old), tar(new)));
    })
}

/// The bytes that bring `player` up to date with `site`.
fn fetched(site: &str, player: &str) -> u64 {
    let url = Server::start(scratch(site)).url;
    let report = sh(&format!("lpak fetch {url} -o {player} --json; cmp {site}/game.lpak {player}/game.lpak"));
    serde_json::from_str::<serde_json::Value>(&report).unwrap()["received_bytes"].as_u64().unwrap()
}

pub fn run(track: &mut Track) {
    for (package, old, new) in PAIRS {
        let (old, new) = (release(package, old), release(package, new));
        let theirs = size_of(&xdelta(&old, &new));
        for (kind, flag) in [("stored", ""), ("compressed", "--compress")] {
            sh(&format!(
                "rm -rf old new player newcomer; mkdir old new
                lpak pack -C {} . {flag} -o old/game.lpak; lpak publish old; cp -r old player
                lpak pack -C {} . {flag} -o new/game.lpak; lpak publish new --previous old --compress
                lpak diff old/game.lpak new/game.lpak --delta -o patch.lpak",
                old.label, new.label
            ));
            for (what, ours) in
                [("Delta patch", size_of(&scratch("patch.lpak"))), ("Fetch an update", fetched("new", "player"))]
            {
                let target = verdict("within 1.15x + 200 KB".into(), ours <= theirs * 115 / 100 + 200_000);
                track.compare_sizes(&format!("{what}, {package}, {kind}"), ours, ("xdelta3", theirs), target);
            }
            if flag.is_empty() {
                let (ours, zip) = (fetched("new", "newcomer"), size_of(&deflated(&new)));
                let target = verdict("within 1x".into(), ours <= zip);
                track.compare_sizes(&format!("First download, {package}, stored"), ours, ("`zip -r`", zip), target);
            }
            let vfs = mounted(&scratch("old/game.lpak"));
            vfs.mount(Mount::new(scratch("patch.lpak"))).unwrap();
            let (work, names) = (format!("Read a file through a delta patch, {package}, {kind}"), &new.names);
            let [lpak, physfs] =
                track.race(&work, names.all.len(), [read_all_into(vfs, names), physfs(&deflated(&new), names)]);
            track.compare(&work, lpak, physfs, Target::Within(1.0));
        }
    }
}

/// Heap is capped with `ulimit -d`, which leaves out mappings that are only read.
pub fn huge_file(track: &mut Track) {
    sh("rm -rf before after; mkdir before after; head -c 2000000000 /dev/urandom > before/movie
        { head -c 700000001 before/movie; head -c 4096 /dev/urandom; tail -c +700000002 before/movie; } > after/movie
        lpak pack -C before . -o base.lpak; lpak pack -C after . -o next.lpak
        printf 'base.lpak\\npatch.lpak\\n' > huge.index
        (ulimit -d 488000; lpak diff base.lpak next.lpak --delta -o patch.lpak; lpak cat huge.index movie | cmp - after/movie)
        rm -r before after base.lpak next.lpak");
    let size = size_of(&scratch("patch.lpak"));
    let (work, target) =
        ("Delta patch, 4 KB put into 2 GB, in 500 MB of heap", verdict("under 1 MB".into(), size < 1_000_000));
    track.rows.push([work.into(), size_text(size), String::new(), String::new(), target]);
}
