//! What a bundle's launcher adds to the start of a program that does nothing.

use std::process::Command;

use crate::contender::Contender;
use crate::data::{self, built, scratch, sh, size_of};
use crate::race::{Track, size_text, time_text, verdict};

const MOST_SECONDS: f64 = 0.003;
const MOST_BYTES: u64 = 6_000_000;

pub fn run(track: &mut Track) {
    let bundle = format!("lpak bundle /bin/true --from '{}' --mods .", data::supertux().pack.display());
    sh(&format!("rm -rf bundled; {bundle} -o bundled; {bundle} --single-file -o bundled/one"));
    let start = |name: &'static str, program: std::path::PathBuf| {
        Contender::of(name, move |_| {
            assert!(Command::new(&program).env_remove("LD_LIBRARY_PATH").status().unwrap().success())
        })
    };
    let contenders = [
        start("lpak", scratch("bundled/true")),
        start("lpak", scratch("bundled/one")),
        start("unbundled", "/bin/true".into()),
    ];
    let [folder, one_file, alone] = track.race("Start a bundle", 1, contenders);
    for (form, time) in [("a bundle", folder), ("a game in one file", one_file)] {
        let added = time.seconds - alone.seconds;
        track.rows.push([
            format!("Start {form}, with SuperTux's assets"),
            time_text(time.seconds),
            format!("unbundled: {}", time_text(alone.seconds)),
            format!("{} more", time_text(added)),
            verdict("under 3 ms more".into(), added < MOST_SECONDS),
        ]);
    }
    for (form, path) in
        [("in a release archive", "../launcher/lpak-launcher"), ("from `cargo install`", "lpak-launcher")]
    {
        let size = size_of(&built(path));
        let target = verdict("under 6 MB".into(), size < MOST_BYTES);
        track.rows.push([format!("The launcher, {form}"), size_text(size), String::new(), String::new(), target]);
    }
}
