#[cfg(target_os = "linux")]
mod entering;
#[cfg(target_os = "linux")]
mod mount;
#[cfg(target_os = "linux")]
mod player;
#[cfg(target_os = "linux")]
mod random_calls;
#[cfg(target_os = "linux")]
mod saves;

#[cfg(target_os = "linux")]
trait Shell {
    /// Runs a script in which `lpak` is a command, `$SHIM` is the shim, and `$TESTS` holds the Python programs.
    fn sh(&self, script: &str) -> lpak_testing::Ran;
}

#[cfg(target_os = "linux")]
impl Shell for lpak_testing::Scratch {
    fn sh(&self, script: &str) -> lpak_testing::Ran {
        let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python");
        lpak_testing::run_script(self, lpak_testing::built_folder(), tests, script)
    }
}

#[cfg(not(target_os = "linux"))]
lpak_testing::no_tests_here!("these tests need Linux");
