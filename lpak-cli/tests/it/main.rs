#![cfg_attr(not(has_shim), allow(dead_code))]

#[cfg(has_shim)]
mod bundle;
#[cfg(has_shim)]
mod bundle_safety;
#[cfg(has_shim)]
mod bundle_windows;
#[cfg(has_shim)]
mod compression;
#[cfg(has_shim)]
mod deltas;
#[cfg(has_shim)]
mod diff;
#[cfg(has_shim)]
mod documents;
#[cfg(has_shim)]
mod engines;
#[cfg(has_shim)]
mod inspecting;
#[cfg(has_shim)]
mod interruptions;
#[cfg(has_shim)]
mod launcher;
#[cfg(has_shim)]
mod names;
#[cfg(has_shim)]
mod nginx;
#[cfg(has_shim)]
mod one_step;
#[cfg(has_shim)]
mod pack;
#[cfg(has_shim)]
mod proxies;
#[cfg(has_shim)]
mod real_archives;
#[cfg(has_shim)]
mod recipes;
#[cfg(has_shim)]
mod repacking;
#[cfg(has_shim)]
mod run;
#[cfg(has_shim)]
mod scale;
#[cfg(has_shim)]
mod sdl_example;
#[cfg(has_shim)]
mod signing;
#[cfg(has_shim)]
mod single_file;
#[cfg(has_shim)]
mod sizes;
#[cfg(has_shim)]
mod slips;
#[cfg(has_shim)]
mod streaming;
#[cfg(has_shim)]
mod studio;
#[cfg(has_shim)]
mod tables;
#[cfg(has_shim)]
mod updating;

use lpak_testing::Ran;

const LPAK: &str = env!("CARGO_BIN_EXE_lpak");

trait Shell {
    /// Runs a script in which `lpak` is a command, `$SHIM` is the shim, and `$TESTS` holds the C sources.
    fn sh(&self, script: &str) -> Ran;

    #[track_caller]
    fn json(&self, script: &str) -> serde_json::Value {
        serde_json::from_str(&self.sh(script).ok()).unwrap()
    }
}

#[cfg(has_shim)]
impl Shell for lpak_testing::Scratch {
    fn sh(&self, script: &str) -> Ran {
        let built = std::path::Path::new(LPAK).parent().unwrap();
        lpak_testing::run_script(self, built, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c"), script)
    }
}

#[cfg(not(has_shim))]
lpak_testing::no_tests_here!("these tests need Linux with glibc, on x86-64 or arm64");
