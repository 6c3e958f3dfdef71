//! What checking by default costs, against `verify off`.

use std::path::{Path, PathBuf};

use lpak_reader::{Mount, Options, Vfs};

use crate::contender::{Contender, timed};
use crate::data::{self, kept, mounted, sh};
use crate::first_pass;
use crate::race::{Target, Track};

pub fn unchecked(archive: &Path) -> Vfs {
    let vfs = Vfs::with_options(Options::new().verify(false));
    vfs.mount(Mount::new(archive)).unwrap();
    vfs
}

/// A stored pack whose one file, `movie`, has 2 GB.
pub fn movie() -> PathBuf {
    kept("movie.lpak", |out| {
        sh(&format!("head -c 2000000000 /dev/urandom > movie; lpak pack movie -o '{}'; rm movie", out.display()));
    })
}

pub fn read_start_of_movie(vfs: &Vfs) {
    assert_eq!(vfs.open("movie").unwrap().read_at(&mut [0; 4096], 0).unwrap(), 4096);
}

pub fn run(track: &mut Track) {
    for tree in data::games() {
        data::evict(&tree.pack);
        let contenders = ["lpak", "unchecked"]
            .map(|name| Contender::first_pass(name, first_pass::in_role(name, "read", &tree.names, &tree.pack)));
        let work = format!("First pass, {}, stored", tree.label);
        let [lpak, unchecked] = track.race(&work, tree.names.all.len(), contenders);
        track.compare(&work, lpak, unchecked, if tree.label == "Pingus" { Target::Within(1.15) } else { Target::None });
    }

    let (work, pack) = ("Mount SuperTux", data::supertux().pack);
    let contenders = [
        Contender::timing_itself("lpak", |_| timed(|| mounted(&pack))),
        Contender::timing_itself("unchecked", |_| timed(|| unchecked(&pack))),
    ];
    let [lpak, without] = track.race(work, 1, contenders);
    track.compare(work, lpak, without, Target::None);

    let (work, movie) = ("Mount, and read the first 4 KiB of 2 GB", movie());
    let contenders = [
        Contender::of("lpak", |_| read_start_of_movie(&mounted(&movie))),
        Contender::of("unchecked", |_| read_start_of_movie(&unchecked(&movie))),
    ];
    let [lpak, without] = track.race(work, 1, contenders);
    track.compare(work, lpak, without, Target::None);
}
