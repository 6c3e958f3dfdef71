#![cfg(has_shim)]

mod bundle;
mod bundle_safety;
mod compression;
mod deltas;
mod diff;
mod documents;
mod inspecting;
mod interruptions;
mod mount;
mod names;
mod nginx;
mod one_step;
mod pack;
mod player;
mod proxies;
mod real_archives;
mod recipes;
mod repacking;
mod run;
mod scale;
mod sdl_example;
mod shim;
mod signing;
mod single_file;
mod sizes;
mod tables;

use lpak_testing::{Ran, Scratch, run};

const LPAK: &str = env!("CARGO_BIN_EXE_lpak");

trait Shell {
    /// Runs a script in which `lpak` is a command, `$SHIM` is the shim, and `$TESTS` holds the C sources.
    fn sh(&self, script: &str) -> Ran;

    #[track_caller]
    fn json(&self, script: &str) -> serde_json::Value {
        serde_json::from_str(&self.sh(script).ok()).unwrap()
    }
}

impl Shell for Scratch {
    fn sh(&self, script: &str) -> Ran {
        // Through links, because scripts and LD_PRELOAD would split a checkout's path at its spaces.
        let links = Scratch::default();
        links.link("built", LPAK.strip_suffix("/lpak").unwrap());
        links.link("tests", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c"));
        let path = format!("{}:{}", links.path("built").display(), std::env::var("PATH").unwrap());
        run(self.command("timeout").args(["-k1", "300", "sh", "-ec", script]).envs([
            ("PATH", path.into()),
            ("SHIM", links.path("built/lpak-shim")),
            ("TESTS", links.path("tests")),
        ]))
    }
}
