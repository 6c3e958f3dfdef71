//! An unmodified C program, on loose files and under the shim.

use std::process::Command;

use crate::contender::Contender;
use crate::data::{self, built, c_program, scratch};
use crate::race::{Target, Track, time_text, verdict};

/// As deep and as long as Pingus's own folder, and not on disk, so nothing can fall through to loose files.
const ROOT: &str = "/usr/share/games/packed/";

fn preloaded(mut command: Command) -> Command {
    command.env("LD_PRELOAD", scratch("liblpak_preload.so")).env("LPAK_INDEX", scratch("shim.index"));
    command
}

pub fn run(track: &mut Track) {
    let tree = data::pingus();
    // A copy, as users install it. The linker's own output is cached in small pages, and takes longer to load.
    std::fs::copy(built("lpak-shim"), scratch("liblpak_preload.so")).unwrap();
    std::fs::write(scratch("shim.index"), format!("Pingus.lpak\nroot {ROOT}")).unwrap();
    let calls = [
        ("fopen", "`fopen`, `fread`, `fclose`", 3.5),
        ("open", "`open`, `fstat`, `read`, `close`", 1.8),
        ("stat", "`stat`", 5.0),
    ];
    for (mode, calls, target) in calls {
        let load = |label: &'static str, mut command: Command, prefix: &str| {
            Contender::program(label, command.arg(mode).arg(&tree.names.file).arg(prefix))
        };
        let contenders = [
            load("lpak", preloaded(c_program("load")), ROOT),
            load("loose", c_program("load"), &tree.prefix()),
            load("lpak", preloaded(c_program("load")), &tree.prefix()),
        ];
        let work = format!("Shim: {calls}");
        let [packed, loose, outside] = track.race(&work, tree.names.all.len(), contenders);
        track.compare(&work, packed, loose, Target::AtLeast(target));
        track.compare(&format!("{work}, outside every root"), outside, loose, Target::Within(1.05));
    }

    let starting = |label: &'static str, mut command: Command| {
        // Cargo sets it, and the loader would search it for each library.
        command.env_remove("LD_LIBRARY_PATH");
        Contender::of(label, move |_| assert!(command.status().unwrap().success()))
    };
    let work = "Shim: start a process";
    let contenders =
        [starting("lpak", preloaded(Command::new("/bin/true"))), starting("no shim", Command::new("/bin/true"))];
    let [with, without] = track.race(work, 1, contenders);
    let (added, against) = (with.seconds - without.seconds, format!("no shim: {}", time_text(without.seconds)));
    let target = verdict("500 µs more".into(), added <= 0.0005);
    track.rows.push([work.into(), time_text(with.seconds), against, format!("{} more", time_text(added)), target]);
}
