//! Packing SuperTux with a warm cache. Each contender's output is flushed to disk.

use crate::contender::Contender;
use crate::race::{Target, Track};

pub fn run(track: &mut Track) {
    let (before, folder) = ("rm -f out; sync", "/usr/share/games/supertux2");
    let squashfs = "-noI -noD -noF -noX -no-xattrs -quiet -no-progress";
    let contenders = [
        Contender::script("lpak", before, format!("lpak pack -C {folder} . -o out")),
        Contender::script("tar", before, format!("tar -C {folder} -chf out .; sync out")),
        Contender::script("mksquashfs", before, format!("mksquashfs {folder} out {squashfs}; sync out")),
    ];
    let [lpak, tar, squashfs] = track.race("Pack SuperTux", 1, contenders);
    [tar, squashfs].into_iter().for_each(|peer| track.compare("Pack SuperTux", lpak, peer, Target::AtLeast(1.2)));
}
