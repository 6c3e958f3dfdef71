#![cfg(has_shim)]

mod bundle;
mod diff;
mod documents;
mod inspecting;
mod interruptions;
mod nginx;
mod pack;
mod real_archives;
mod run;
mod scale;
mod sdl_example;
mod shim;

use lpak_testing::{Ran, Scratch, run};

const LPAK: &str = env!("CARGO_BIN_EXE_lpak");
const SHIM: &str = env!("CARGO_BIN_EXE_lpak-shim");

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
        let path = format!("{}:{}", LPAK.strip_suffix("/lpak").unwrap(), std::env::var("PATH").unwrap());
        let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c");
        run(self.command("timeout").args(["-k1", "300", "sh", "-ec", script]).envs([
            ("PATH", &*path),
            ("SHIM", SHIM),
            ("TESTS", tests),
        ]))
    }
}
