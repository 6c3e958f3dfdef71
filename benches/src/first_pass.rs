//! What a game does: it reads each file once, in a new process, whole or in small pieces. The files are in the page cache.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use crate::checking::unchecked;
use crate::compression::{compressed, deflated};
use crate::contender::{Contender, Sink, timed};
use crate::data::{self, Names, c_program, mounted};
use crate::mapped_zip::MappedZip;
use crate::race::{Target, Track};
use crate::reading::buffer;

const PIECE: usize = 4096;
/// Makes this program one of its own contenders: `LIBRARY MODE`, with the list and the archive as arguments.
pub const ROLE: &str = "CONTENDER";

fn deliver(mut file: impl Read, size: usize, in_pieces: bool, buffer: &mut [u8], sink: &mut Sink) {
    if !in_pieces {
        file.read_exact(&mut buffer[..size]).unwrap();
        return sink.take(&buffer[..size]);
    }
    while let count @ 1.. = file.read(&mut buffer[..PIECE]).unwrap() {
        sink.take(&buffer[..count]);
    }
}

/// Answers as `serve` in `c/contender.h` does.
pub fn play(role: &str) {
    let (library, mode) = role.split_once(' ').unwrap();
    let [_, list, archive] = &Vec::from_iter(std::env::args())[..] else { panic!("expected a list and an archive") };
    let (list, mut buffer, in_pieces) = (std::fs::read_to_string(list).unwrap(), buffer(), mode == "pieces");
    let (names, mut sink) = (Vec::from_iter(list.lines()), Sink(std::env::var_os("FIRST_PASS").is_none().then_some(0)));
    buffer.fill(1);
    let time = if library == "rawzip" {
        let zip = MappedZip::open(archive.as_ref());
        timed(|| {
            for name in names {
                zip.with(name, |file, size| deliver(file, size, in_pieces, &mut buffer, &mut sink));
            }
        })
    } else if library != "zip" {
        let vfs = if library == "lpak" { mounted(archive.as_ref()) } else { unchecked(archive.as_ref()) };
        timed(|| {
            let _prefetch = (mode == "prefetch").then(|| vfs.begin_prefetch(&names).unwrap());
            for name in names {
                if in_pieces {
                    deliver(vfs.open(name).unwrap(), 0, true, &mut buffer, &mut sink);
                } else {
                    let size = vfs.read_into(name, &mut buffer).unwrap();
                    sink.take(&buffer[..size]);
                }
            }
        })
    } else {
        let mut zip = data::open_zip(archive.as_ref());
        timed(|| {
            for name in names {
                let file = zip.by_name(name).unwrap();
                let size = file.size() as usize;
                deliver(file, size, in_pieces, &mut buffer, &mut sink);
            }
        })
    };
    println!("{}", sink.0.unwrap_or(time.as_nanos() as u64));
}

/// This program, as the contender `lpak`, `unchecked`, `zip` or `rawzip`.
pub fn in_role(library: &str, mode: &str, names: &Names, archive: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(ROLE, format!("{library} {mode}")).args([&names.file, archive]);
    command
}

fn libraries<'a>(mode: &str, names: &Names, pack: &Path, zip: &Path) -> [Contender<'a>; 4] {
    [pack, zip].into_iter().for_each(data::evict);
    let mut physfs = c_program("physfs");
    physfs.arg(mode).args([&names.file, zip]);
    [
        ("lpak", in_role("lpak", mode, names, pack)),
        ("PhysicsFS", physfs),
        ("zip crate", in_role("zip", mode, names, zip)),
        ("rawzip", in_role("rawzip", mode, names, zip)),
    ]
    .map(|(name, command)| Contender::first_pass(name, command))
}

pub fn run(track: &mut Track) {
    for tree in data::games() {
        let (names, count) = (&tree.names, tree.names.all.len());
        for (mode, call, how) in [("read", "open", "whole"), ("pieces", "pieces", "in 4 KiB")] {
            let mut loose = c_program("load");
            loose.arg(call).arg(&names.file).arg(tree.prefix());
            let [lpak, physfs, zip, rawzip] = libraries(mode, names, &tree.pack, &tree.zip);
            let work = format!("{}, stored, {how}", tree.label);
            let [lpak, peers @ ..] =
                track.race(&work, count, [lpak, physfs, zip, rawzip, Contender::first_pass("loose", loose)]);
            track.compare_all(&work, lpak, &peers, Target::AtLeast(1.0));
        }
        let work = format!("{}, compressed, whole", tree.label);
        let [lpak, peers @ ..] =
            track.race(&work, count, libraries("read", names, &compressed(&tree, "default"), &deflated(&tree)));
        track.compare_all(&work, lpak, &peers, Target::AtLeast(1.0));
    }
}
