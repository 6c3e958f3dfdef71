//! An update is one step: for a program that starts during it, for a refresh, and for a running game's children.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lpak_reader::{Mount, Vfs};
use lpak_testing::server::Server;
use lpak_testing::{Scratch, mentions};

use crate::{LPAK, Shell};

const KEPT: &str = "game/.lpak-fetch/kept";
const WITHDRAWN: &str = "game/.lpak-fetch/withdrawn/b_1.lpak";

/// Three releases of two unrelated packs, with the first in the folder `game`. The second changes only the files `a`
/// and `b`. The third changes `a`, and has `b` in another pack.
struct Releases {
    scratch: Scratch,
    server: Server,
}

impl Releases {
    fn new() -> Releases {
        let scratch = Scratch::default();
        let server = Server::start(scratch.folder("site"));
        for (version, second) in [("1", "b_1.lpak"), ("2", "b_1.lpak"), ("3", "b_3.lpak")] {
            scratch.pack(&format!("site/{version}/a.lpak"), &[("a", version)]);
            scratch.pack(&format!("site/{version}/{second}"), &[("b", version)]);
        }
        scratch
            .sh(r#"for v in site/*; do lpak publish $v; done; cc -shared -fPIC "$TESTS/pause.c" -o pause.so -ldl"#)
            .ok();
        let releases = Releases { scratch, server };
        releases.fetch(1);
        releases
    }

    fn fetch_command(&self, version: u8) -> String {
        format!("lpak fetch {}/{version} -o game >/dev/null 2>&1", self.server.url)
    }

    fn fetch(&self, version: u8) {
        self.scratch.sh(&self.fetch_command(version)).ok();
    }

    /// The command replaces the shell, so that it can be killed.
    fn start(&self, command: &str) -> Process {
        let script = format!("exec {command}").replace(" lpak ", " \"$LPAK\" ");
        let mut command = self.scratch.command("sh");
        command.args(["-c", &script]).env("LPAK", LPAK).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Process { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// A shell that has mounted the folder.
    fn start_game(&self) -> Process {
        let mut game = self.start("lpak run --index game/packs.index -- bash");
        assert_eq!(game.ask("echo started"), "started");
        game
    }

    fn fresh_view(&self) -> String {
        self.scratch.sh("lpak cat game/packs.index a b").ok()
    }

    fn keeps_nothing(&self) -> bool {
        !self.scratch.path(KEPT).exists()
    }
}

struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    fn tell(&mut self, line: &str) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.line()
    }

    /// What a command prints, warnings included.
    fn ask(&mut self, command: &str) -> String {
        self.tell(&format!("echo $({{ {command}; }} 2>&1)"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn a_mount_that_an_update_overtakes_gets_the_new_set() {
    let releases = Releases::new();
    releases.scratch.link("shim.so", env!("CARGO_BIN_EXE_lpak-shim"));
    let under_shim = "LD_PRELOAD=./shim.so:./pause.so LPAK_INDEX=game/packs.index cat a b";
    for command in ["LD_PRELOAD=./pause.so lpak cat game/packs.index a b", under_shim] {
        for is_removed in [false, true] {
            releases.fetch(1);
            let mut reader = releases.start(&format!("env PAUSE_AT_OPEN=b_1.lpak {command}"));
            assert_eq!(reader.line(), "paused");
            releases.fetch(if is_removed { 3 } else { 2 });
            if is_removed {
                releases.scratch.remove(WITHDRAWN);
            }
            assert_eq!(reader.tell(""), if is_removed { "33" } else { "22" }, "{command}");
        }
    }
}

#[test]
fn an_index_may_be_a_pipe() {
    let scratch = Scratch::default();
    scratch.pack("a.lpak", &[("a", "1")]);
    assert_eq!(scratch.sh("mkfifo p.index; echo a.lpak > p.index & lpak cat p.index a").ok(), "1");
}

#[test]
fn a_refresh_takes_the_whole_update_and_keeps_the_programs_own_changes() {
    let releases = Releases::new();
    let scratch = &releases.scratch;
    scratch.pack("game/unwanted.lpak", &[("unwanted", "")]);
    scratch.sh("echo unwanted.lpak >> game/packs.index").ok();
    let vfs = Vfs::from_index(scratch.path("game/packs.index")).unwrap();
    let ids: Vec<_> = vfs.mounts().iter().map(|mount| mount.id()).collect();
    assert!(vfs.unmount(ids[2]));
    let own = vfs.mount(Mount::new(scratch.pack("mod.lpak", &[("mod", "m")]))).unwrap();
    let view = || ["a", "b", "mod"].map(|name| char::from(vfs.read(name).unwrap()[0])).iter().collect::<String>();

    releases.fetch(2);
    vfs.refresh(own).unwrap();
    assert!(vfs.refresh(ids[2]).is_err());
    assert_eq!(view(), "11m");
    vfs.refresh(ids[0]).unwrap();
    assert_eq!(view(), "22m");
    assert_eq!(vfs.mounts().iter().map(|mount| mount.id()).collect::<Vec<_>>(), [ids[0], ids[1], own]);

    releases.fetch(3);
    for id in [ids[0], ids[1]] {
        vfs.refresh(id).unwrap();
        assert_eq!((view(), vfs.mounts().len()), ("33m".into(), 3));
    }
}

#[test]
fn children_see_their_own_games_set_through_several_updates() {
    let releases = Releases::new();
    let mut first = releases.start_game();
    releases.fetch(2);
    let mut second = releases.start_game();
    releases.fetch(3);
    releases.scratch.remove(WITHDRAWN);
    let closing = r#"bash -c 'for n in {3..255}; do eval "exec $n<&-"; done; exec cat a b'"#;
    for command in ["cat a b", "env -i cat a b", "sh -c 'sh -c \"cat a b\"; true'", closing] {
        assert_eq!([first.ask(command), second.ask(command)], ["11", "22"], "{command}");
    }
    assert_eq!(first.ask("ls -l /proc/$$/fd /proc/self/fd | grep -c game/"), "0");
    assert_eq!(releases.fresh_view(), "33");

    assert_eq!(releases.scratch.list(KEPT).len(), 2);
    drop(first);
    releases.fetch(3);
    assert_eq!((releases.scratch.list(KEPT).len(), second.ask("cat a b")), (1, "22".into()));
    drop(second);
    releases.start_game();
    assert!(releases.keeps_nothing());
}

#[test]
fn a_child_holds_the_set_when_its_parent_has_gone() {
    let releases = Releases::new();
    let mut game = releases.start_game();
    releases.fetch(2);
    assert_eq!(game.tell("exec bash\necho replaced"), "replaced");
    releases.fetch(3);
    assert_eq!(game.ask("cat a b"), "11");
}

#[test]
fn children_miss_what_came_later_to_a_gamedir_a_package_or_an_optional_line() {
    for lines in ["gamedir .", "packages .\npackage b\n at b-only", "b_3.lpak\n optional"] {
        let releases = Releases::new();
        releases.scratch.sh(&format!("echo '{lines}' >> game/packs.index")).ok();
        let mut game = releases.start_game();
        let before = game.ask("cat a b b-only/b");
        releases.fetch(2);
        releases.fetch(3);
        assert_eq!(game.ask("cat a b b-only/b"), before, "{lines}");
    }
}

#[test]
fn a_child_that_cannot_have_its_parents_set_starts_on_the_new_one_and_says_so() {
    let releases = Releases::new();
    let fetch = releases.fetch_command(2);
    for update in
        [format!("NO_HARD_LINKS=1 LD_PRELOAD=./pause.so {fetch}"), format!("{fetch}; rm {KEPT}/*/files/a.lpak")]
    {
        let mut game = releases.start_game();
        releases.scratch.sh(&update).ok();
        let seen = game.ask("sh -c 'cat a; cat b'");
        assert!(seen.ends_with(" 22") && seen.matches("warning").count() == 1, "{seen}");
        drop(game);
        releases.fetch(1);
    }
    let mut game = releases.start_game();
    releases.scratch.sh("touch game/*").ok();
    assert_eq!(game.ask("cat a b"), "11");
    releases.scratch.pack("game/a.lpak", &[("a", "x")]);
    mentions(game.ask("cat a b"), &["packs have changed", " x1"]);
}

#[test]
fn a_launcher_that_fetches_starts_the_game_on_the_new_set() {
    let releases = Releases::new();
    let script = "rm -r game; mkdir assets; touch assets/x; lpak bundle /bin/sh assets -o game";
    releases.scratch.sh(script).ok();
    releases.fetch(1);
    let launcher = format!("{}; cat a b; lpak run -- cat a b; game/sh -c \"cat a b\"", releases.fetch_command(2));
    let ran = releases.scratch.sh(&format!("game/sh -c '{launcher}'"));
    assert_eq!((ran.ok(), ran.stderr), ("112222".into(), String::new()));
}

#[test]
fn at_each_step_of_a_fetch_a_game_can_start_and_the_fetch_can_be_killed() {
    let releases = Releases::new();
    releases.scratch.sh("cp -a game installed").ok();
    let mut seen = Vec::new();
    for step in 1.. {
        releases.scratch.sh("rm -r game; cp -a installed game").ok();
        let mut earlier = releases.start_game();
        let url = &releases.server.url;
        let mut fetch =
            releases.start(&format!("env PAUSE_AT_CHANGE={step} LD_PRELOAD=./pause.so lpak fetch {url}/2 -o game"));
        if fetch.line() != "paused" {
            break;
        }
        let mut game = releases.start_game();
        let view = game.ask("echo $(<a)$(<b)");
        drop(fetch);
        assert_eq!(releases.fresh_view(), view, "step {step}");
        for next in [None, Some(2 + step % 2)] {
            next.inspect(|version| releases.fetch(*version));
            assert_eq!([earlier.ask("cat a b"), game.ask("cat a b")], ["11", &view], "step {step}, then {next:?}");
        }
        drop((earlier, game));
        releases.fetch(3);
        assert!(releases.keeps_nothing() && releases.fresh_view() == "33", "step {step}");
        seen.push(view);
    }
    seen.dedup();
    assert_eq!(seen, ["11", "22"]);
}
