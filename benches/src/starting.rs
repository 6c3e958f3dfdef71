//! SuperTux's way to its menu: the game itself, and its reads alone.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use lpak_reader::unstable::trace::{Operation, Outcome, parse_trace_line};

use crate::cold::{cold, drop_caches, may_drop_caches, read_loose};
use crate::compression::made;
use crate::contender::{Contender, timed};
use crate::data::{self, Names, Tree, built, kept, mounted, scratch, sh};
use crate::race::{Target, Track};
use crate::reading::read_all;

/// An X server with no screen, and the name of its display.
struct Display(Child, String);

impl Display {
    fn start() -> Display {
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -screen 0 1024x768x24 -nolisten tcp -noreset".split(' '));
        let (mut server, mut number) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Display(server, format!(":{}", number.trim()))
    }

    /// The game, which ends at its first frame. That is the menu.
    fn game(&self, tree: &Tree, pack: Option<&Path>) -> Command {
        sh(&format!("cc -shared -fPIC '{}/c/first_frame.c' -o first_frame.so", env!("CARGO_MANIFEST_DIR")));
        let mut command = Command::new(if pack.is_some() { built("lpak") } else { "env".into() });
        if let Some(pack) = pack {
            command.arg("run").arg("--pack").arg(pack).arg("--root").arg(&tree.folder);
        }
        command.args(["--", "/usr/games/supertux2"]).stderr(Stdio::null()).env_remove("LD_LIBRARY_PATH");
        command.envs([("DISPLAY", &*self.1), ("SDL_AUDIODRIVER", "dummy"), ("ALSOFT_DRIVERS", "null")]);
        command.envs([("LD_PRELOAD", scratch("first_frame.so")), ("HOME", scratch(""))]);
        command
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        sh(&format!("kill {}", self.0.id()));
        self.0.wait().unwrap();
    }
}

fn trace_of(tree: &Tree) -> PathBuf {
    kept("menu.trace", |out| {
        assert!(Display::start().game(tree, Some(&tree.pack)).env("LPAK_TRACE", out).status().unwrap().success());
    })
}

fn ordered(tree: &Tree, suffix: &str, flags: &str) -> PathBuf {
    made(tree, suffix, &format!("lpak pack . {flags} --order '{}' -o \"$out\"", trace_of(tree).display()))
}

pub fn reads(track: &mut Track) {
    if !may_drop_caches(track) {
        return;
    }
    let tree = data::supertux();
    let (trace, mut seen) = (std::fs::read_to_string(trace_of(&tree)).unwrap(), HashSet::new());
    let opened = trace.lines().filter_map(|line| match parse_trace_line(line)? {
        (Outcome::Hit(_), Operation::Open, name) => Some(name.to_owned()),
        _ => None,
    });
    let all = opened.filter(|name| tree.folder.join(name).is_file() && seen.insert(name.clone())).collect();
    let (names, in_order) = (Names { all, file: PathBuf::new() }, ordered(&tree, "ordered.lpak", ""));
    let contenders = [
        cold("lpak", |buffer, sink| read_all(&mounted(&in_order), &names, buffer, sink)),
        cold("not ordered", |buffer, sink| read_all(&mounted(&tree.pack), &names, buffer, sink)),
        cold("loose", |buffer, sink| read_loose(&tree, &names.all, buffer, sink)),
    ];
    let work = format!("Cold, the {} files of SuperTux's start, with `--order`", names.all.len());
    let [lpak, unordered, loose] = track.race(&work, 1, contenders);
    track.compare(&work, lpak, unordered, Target::AtLeast(1.5));
    track.compare(&work, lpak, loose, Target::AtLeast(3.0));
}

pub fn game(track: &mut Track) {
    if !may_drop_caches(track) {
        return;
    }
    let (tree, display) = (data::supertux(), Display::start());
    let packs = [ordered(&tree, "ordered.lpak", ""), ordered(&tree, "ordered-compressed.lpak", "--compress")];
    for (cache, prepare) in [("cold", drop_caches as fn()), ("warm", || {})] {
        let play = |name: &'static str, pack: Option<&Path>| {
            let mut game = display.game(&tree, pack);
            Contender::timing_itself(name, move |_| {
                prepare();
                timed(|| assert!(game.status().unwrap().success()))
            })
        };
        let work = format!("SuperTux to its menu, {cache}");
        let contenders = [play("lpak", Some(&packs[0])), play("lpak", Some(&packs[1])), play("loose", None)];
        let [stored, compressed, loose] = track.race(&work, 1, contenders);
        track.compare(&format!("{work}, stored"), stored, loose, Target::None);
        track.compare(&format!("{work}, compressed"), compressed, loose, Target::None);
    }
}
