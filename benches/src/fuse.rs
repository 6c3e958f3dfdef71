//! The mount, against SquashFS's and against loose files.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::contender::{Contender, Sink, timed};
use crate::data::{self, Names, built, c_program, kept, scratch, sh};
use crate::race::{Target, Track, time_text, verdict};

/// Unmounts its folder when it is dropped.
struct Mounted(&'static str, Option<std::process::Child>);

impl Drop for Mounted {
    fn drop(&mut self) {
        sh(&format!("fusermount3 -u {}", self.0));
        self.1.as_mut().map(|server| server.wait().unwrap());
    }
}

fn lpak(pack: &Path) -> Mounted {
    let mut command = Command::new(built("lpak"));
    let mut server = command.arg("mount").args([pack, &scratch("on-lpak")]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Mounted("on-lpak", Some(server))
}

fn squashfuse(image: &Path) -> Mounted {
    sh(&format!("squashfuse_ll '{}' on-squashfs", image.display()));
    Mounted("on-squashfs", None)
}

/// Each pass has a new mount, of which the kernel has nothing cached.
fn first_read<'a>(name: &'static str, mount: impl Fn() -> Mounted + 'a, names: &'a Names) -> Contender<'a> {
    Contender::timing_itself(name, move |sink: &mut Sink| {
        let mounted = mount();
        let folder = scratch(mounted.0);
        timed(|| names.all.iter().for_each(|name| sink.take(&std::fs::read(folder.join(name)).unwrap())))
    })
}

pub fn run(track: &mut Track) {
    let tree = data::pingus();
    let (names, count) = (&tree.names, tree.names.all.len());
    sh("mkdir -p on-lpak on-squashfs on-run");
    let image = kept("Pingus.stored.squashfs", |out| {
        sh(&format!("mksquashfs '{}' '{}' -noI -noD -noF -quiet -no-progress", tree.folder.display(), out.display()));
    });
    let work = "Mount: a file's first read";
    let contenders =
        [first_read("lpak", || lpak(&tree.pack), names), first_read("squashfuse_ll", || squashfuse(&image), names)];
    let [ours, theirs] = track.race(work, count, contenders);
    track.compare(work, ours, theirs, Target::AtLeast(1.5));

    let _mounted = lpak(&tree.pack);
    let load = |name: &'static str, mut command: Command, folder: &Path| {
        Contender::program(name, command.arg("open").arg(&names.file).arg(format!("{}/", folder.display())))
    };
    let mut in_run = Command::new(built("lpak"));
    in_run
        .args(["run", "--mount", "--pack"])
        .arg(&tree.pack)
        .arg("--root")
        .arg(scratch("on-run"))
        .arg(c_program("load").get_program());
    let contenders = [
        load("lpak", c_program("load"), &scratch("on-lpak")),
        load("lpak", in_run, &scratch("on-run")),
        load("loose", c_program("load"), &tree.folder),
    ];
    let [read_only, writable, loose] = track.race("Mount: later reads", count, contenders);
    track.compare("Mount: later reads, `lpak mount`", read_only, loose, Target::Within(1.15));
    track.compare("Mount: later reads, `lpak run --mount`", writable, loose, Target::Within(1.15));

    let start = Contender::script(
        "lpak",
        "",
        format!("lpak run --mount --pack '{}' --root on-run -- test -d on-run/data", tree.pack.display()),
    );
    let work = "Mount: start a program";
    let [time] = track.race(work, 1, [start]);
    let target = verdict("under 15 ms".into(), time.seconds < 0.015);
    track.rows.push([work.into(), time_text(time.seconds), String::new(), String::new(), target]);
}
