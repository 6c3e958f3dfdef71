//! The shim, tried with the C programs in `tests/c`. Most of them run on loose files first, which tests the test.

mod exports;
mod hazards;
mod install;
mod loading;
mod random_calls;
mod roots;
mod saves;
mod side_effects;
mod unserved;
mod writes;

use lpak_testing::{Ran, Scratch, Zip};

trait Shell {
    /// Runs a script in which `lpak` is a command, `$SHIM` is the shim, and `$TESTS` holds the C sources.
    fn sh(&self, script: &str) -> Ran;
}

impl Shell for Scratch {
    fn sh(&self, script: &str) -> Ran {
        let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c");
        lpak_testing::run_script(self, lpak_testing::built_folder(), tests, script)
    }
}

/// Starts a command that permissions apply to. They do to root as well, once it has no capabilities.
const UNPRIVILEGED: &str = "$(test $(id -u) != 0 || echo setpriv --bounding-set=-all --inh-caps=-all)";

/// `loose` holds the tree as files. `packed` holds it as a pack, a deflated zip and a folder source.
struct Game(Scratch);

impl std::ops::Deref for Game {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Game {
    fn new() -> Game {
        let scratch = Scratch::with(&[
            ("loose/assets/hello.txt", "hello world\n"),
            ("loose/assets/sub/deep/wide.txt", "été\n"),
            ("extra/assets/loose.txt", "from a folder\n"),
            ("packed/packs.index", "game.lpak\nmod.zip\n../extra\n"),
        ]);
        scratch.write("loose/assets/sub/big.bin", Vec::from_iter((0..200_000).map(|at| (at % 251) as u8)));
        scratch.write_executable("loose/assets/run.sh", "#!/bin/sh -e\ntest -f \"$1\"; test \"${0##*/}\" = run.sh\n");
        scratch.folder("loose/assets/empty");
        let mut zip = Zip { deflates: true, ..Zip::default() };
        scratch.write("packed/mod.zip", zip.add("assets/zipped.txt", "from a zip\n").finish());
        Game(scratch)
    }

    /// Compiles `NAME.c` to `program`, after which `loose` is complete, and packs that.
    fn build(name: &str, flags: &str, before: &str) -> Game {
        let game = Game::new();
        game.sh(&format!(
            "{before}
            cc -Wall -Werror -pthread $TESTS/{name}.c -o program {flags} -ldl -lrt
            lpak pack -C loose . -o packed/game.lpak
            cp extra/assets/loose.txt loose/assets; echo from a zip > loose/assets/zipped.txt"
        ))
        .ok();
        game
    }

    #[track_caller]
    fn passes_everywhere(&self) {
        self.sh("cd loose; ../program").ok();
        for tier in ["served", "real"] {
            assert_eq!(self.sh(&format!("cd packed; LPAK_FD={tier} lpak run -- ../program")).ends(0, &[]).stderr, "");
        }
    }
}

#[track_caller]
fn passes_everywhere(name: &str) {
    Game::build(name, "", "").passes_everywhere();
}
