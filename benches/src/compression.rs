//! Compressed packs, against a deflated zip and SquashFS with zstd.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::contender::{Contender, timed};
use crate::data::{self, Names, Tree, c_program, kept, mounted, scratch, sh, size_of};
use crate::first_pass::{ROLE, in_role};
use crate::race::{Target, Track, time_text, verdict};
use crate::reading::{physfs, rawzip, read_all_into, zip_crate};
use crate::shim::{ROOT, preloaded};

pub const SQUASHFS: &str = "-comp zstd -quiet -no-progress";

/// Runs a command that writes to `$out`, in the tree's folder.
pub fn made(tree: &Tree, suffix: &str, command: &str) -> PathBuf {
    kept(&format!("{}.{suffix}", tree.label), |out| {
        sh(&format!("out='{}'; cd '{}'; {command}", out.display(), tree.folder.display()));
    })
}

pub fn compressed(tree: &Tree, level: &str) -> PathBuf {
    made(tree, &format!("{level}.lpak"), &format!("lpak pack . --compress={level} -o \"$out\""))
}

pub fn deflated(tree: &Tree) -> PathBuf {
    made(tree, "deflated.zip", "zip -qr \"$out.zip\" .; mv \"$out.zip\" \"$out\"")
}

pub fn compare_sizes(track: &mut Track, work: &str, ours: u64, theirs: (&str, u64), most: f64) {
    track.compare_sizes(work, ours, theirs, verdict(format!("within {most}x"), ours as f64 <= theirs.1 as f64 * most));
}

pub fn sizes(track: &mut Track) {
    let size = |path: PathBuf| size_of(&path);
    let (mut default, mut max, mut squashfs) = (0, 0, 0);
    for tree in data::games() {
        let ours = size(compressed(&tree, "default"));
        compare_sizes(track, &format!("Size, {}", tree.label), ours, ("`zip -r`", size(deflated(&tree))), 1.0);
        default += ours;
        max += size(compressed(&tree, "max"));
        squashfs += size(made(&tree, "squashfs", &format!("mksquashfs . \"$out\" {SQUASHFS}")));
    }
    compare_sizes(track, "Size, all three", default, ("mksquashfs", squashfs), 1.05);
    compare_sizes(track, "Size, all three, `max`", max, ("mksquashfs", squashfs), 1.01);
}

pub fn packing(track: &mut Track) {
    for tree in data::games() {
        let (before, folder) = ("rm -f out; sync", tree.folder.display());
        let contenders = [
            Contender::script("lpak", before, format!("lpak pack -C {folder} . --compress -o out")),
            Contender::script("mksquashfs", before, format!("mksquashfs {folder} out {SQUASHFS}; sync out")),
        ];
        let work = format!("Compress {}", tree.label);
        let [lpak, squashfs] = track.race(&work, 1, contenders);
        track.compare(&work, lpak, squashfs, Target::Within(1.0));
    }
}

pub fn repacking(track: &mut Track) {
    sh(&format!("rm -rf edited; cp -rL '{}' edited", data::supertux().folder.display()));
    let pack_to = |out: &str| format!("lpak pack -C edited . --compress -o {out}");
    sh(&pack_to("repacked.lpak"));
    let contenders = [
        Contender::script("lpak", "echo >> edited/levels/world1/worldmap.stwm; sync", pack_to("repacked.lpak")),
        Contender::script("a fresh pack", "rm -f fresh.lpak; sync", pack_to("fresh.lpak")),
    ];
    let work = "Repack compressed SuperTux after one edit";
    let [again, fresh] = track.race(work, 1, contenders);
    sh("cmp repacked.lpak fresh.lpak");
    track.compare(work, again, fresh, Target::AtLeast(10.0));
}

pub fn reading(track: &mut Track) {
    for tree in data::games() {
        let (pack, names) = (compressed(&tree, "default"), &tree.names);
        let read_all = read_all_into(mounted(&pack), names);
        let mut load = preloaded(c_program("load"), &pack);
        let shim = Contender::program("lpak", load.arg("fopen").arg(&names.file).arg(ROOT));
        let work = format!("Read a compressed file, {}", tree.label);
        let zip = deflated(&tree);
        let contenders = [read_all, shim, physfs(&zip, names), zip_crate(&zip, names), rawzip(&zip, names)];
        let [lpak, shim, peers @ ..] = track.race(&work, names.all.len(), contenders);
        track.compare_all(&work, lpak, &peers, Target::AtLeast(1.0));
        track.compare_all(&format!("{work}, by the shim's `fopen`"), shim, &peers, Target::AtLeast(1.0));
    }
}

fn on_cores<'a>(name: &'static str, cores: &str, mode: &str, names: &Names, pack: &Path) -> Contender<'a> {
    let (role, mut pinned) = (in_role("lpak", mode, names, pack), Command::new("taskset"));
    pinned.args(["-c", cores]).arg(role.get_program()).args(role.get_args()).env(ROLE, format!("lpak {mode}"));
    Contender::first_pass(name, pinned)
}

/// The large file is the first 60 MB of Neverball's stored pack, and the level is as many of its maps as make 40 MB.
pub fn two_cores(track: &mut Track) {
    let tree = data::neverball();
    sh(&format!("head -c 60000000 '{}' > large; lpak pack large --compress -o large.lpak", tree.pack.display()));
    let large = Names::shuffled(vec!["large".into()], "large.list");
    let reading = |name: &'static str, cores: &str| on_cores(name, cores, "read", &large, &scratch("large.lpak"));
    let work = "Read one compressed file of 60 MB";
    let [two, one] = track.race(work, 1, [reading("lpak", "0,1"), reading("one core", "0")]);
    track.compare(work, two, one, Target::AtLeast(1.8));

    let (pack, mut size) = (compressed(&tree, "default"), 0);
    let maps = mounted(&pack).glob("**/*.sol").unwrap().into_iter().take_while(|name| {
        size += size_of(&tree.folder.join(name));
        size < 40_000_000
    });
    let level = Names::shuffled(maps.collect(), "level.list");
    let contenders = [
        on_cores("lpak", "0,1", "prefetch", &level, &pack),
        on_cores("one core", "0", "read", &level, &pack),
        on_cores("two cores, with no prefetch", "0,1", "read", &level, &pack),
    ];
    let work = "Read a compressed level of 40 MB, with `begin_prefetch`";
    let [with, one, without] = track.race(work, 1, contenders);
    track.compare(work, with, one, Target::AtLeast(1.8));
    track.compare(work, with, without, Target::None);
}

/// The file is Neverball's stored pack, over and over.
pub fn seeking(track: &mut Track) {
    const SIZE: u64 = 1_000_000_000;
    const READS: usize = 1000;
    let stored = data::neverball().pack;
    let pack = kept("compressed-movie.lpak", |out| {
        let (stored, out) = (stored.display(), out.display());
        sh(&format!(
            "while cat '{stored}'; do :; done | head -c {SIZE} > movie; lpak pack movie --compress -o '{out}'; rm movie"
        ));
    });
    let (vfs, mut rng) = (mounted(&pack), fastrand::Rng::with_seed(1));
    let mut read = move || vfs.open("movie").unwrap().read_at(&mut [0; 4096], rng.u64(..SIZE - 4096)).unwrap();
    let work = "Open, and read 4 KiB at a random place in 1 GB";
    let pass = Contender::timing_itself("lpak", |_| timed(|| (0..READS).for_each(|_| assert_eq!(read(), 4096))));
    let [time] = track.race(work, READS, [pass]);
    let target = verdict("under 1 ms".into(), time.seconds < 0.001);
    track.rows.push([work.into(), time_text(time.seconds), String::new(), String::new(), target]);

    // `dd if=` moves its input to descriptor 0, which makes the shim copy the file.
    for (name, reader) in
        [("tail", "tail -c 4096 movie"), ("dd", "dd if=movie bs=4096 skip=200000 count=1 status=none")]
    {
        sh(&format!("lpak run --pack compressed-movie.lpak -- /usr/bin/time -f %M -o peak {reader} > /dev/null"));
        let megabytes = std::fs::read_to_string(scratch("peak")).unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6;
        let (work, target) =
            (format!("The same by `{name}` under the shim, memory"), verdict("under 20 MB".into(), megabytes < 20.0));
        track.rows.push([work, format!("{megabytes:.1} MB"), String::new(), String::new(), target]);
    }
}
