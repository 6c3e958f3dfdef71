//! Shell scripts that use the built `lpak` command.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::{Ran, Scratch, run};

/// Libraries that `lpak-cli` depends on, so that cargo builds its programs again when one changes.
const LIBRARIES: [&str; 9] = ["archive", "capi", "files", "format", "fuse", "launch", "posix", "preload", "reader"];

/// Runs a script in which `lpak` is the command in `built`, and `$SHIM` is the shim. `$TESTS` is the folder `tests`, and
/// `$SHARED_TESTS` holds the C programs that several crates run.
pub fn run_script(scratch: &Scratch, built: &Path, tests: &str, script: &str) -> Ran {
    // Through links, because scripts and LD_PRELOAD would split a checkout's path at its spaces.
    let links = Scratch::default();
    links.link("built", built);
    links.link("tests", tests);
    links.link("shared", concat!(env!("CARGO_MANIFEST_DIR"), "/c"));
    let path = format!("{}:{}", links.path("built").display(), std::env::var("PATH").unwrap());
    run(scratch.command("timeout").args(["-k1", "300", "sh", "-ec", script]).envs([
        ("PATH", path.into()),
        ("SHIM", links.path("built/lpak-shim")),
        ("TESTS", links.path("tests")),
        ("SHARED_TESTS", links.path("shared")),
    ]))
}

/// The folder with `lpak` and `lpak-shim`. Cargo builds them only for the tests of `lpak-cli`, so for another crate's
/// they may be missing or old, and then this panics.
pub fn built_folder() -> &'static Path {
    static FOLDER: LazyLock<Result<PathBuf, String>> = LazyLock::new(find_built_folder);
    FOLDER.as_ref().unwrap_or_else(|problem| {
        panic!("{problem}; run `cargo build -p lpak-cli` first, with this profile and target, or test the workspace")
    })
}

fn find_built_folder() -> Result<PathBuf, String> {
    let test = std::env::current_exe().unwrap();
    let deps = test.parent().unwrap();
    let (folder, sources) = (deps.parent().unwrap(), library_sources(deps));
    let modified = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
    for program in ["lpak", "lpak-shim"].map(|name| folder.join(name)) {
        let built = modified(&program).ok_or_else(|| format!("there is no {}", program.display()))?;
        if let Some(source) = sources.iter().find(|source| modified(source) > Some(built)) {
            return Err(format!("{} is older than {}", program.display(), source.display()));
        }
    }
    Ok(folder.to_owned())
}

/// From rustc's own lists, since a change to another platform's file, or to a unit test's, rebuilds nothing.
fn library_sources(deps: &Path) -> Vec<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let is_list = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        let library = name.strip_prefix("lpak_").and_then(|rest| rest.split(['-', '.']).next());
        name.ends_with(".d") && library.is_some_and(|library| LIBRARIES.contains(&library))
    };
    let lists = fs::read_dir(deps).unwrap().map(|child| child.unwrap().path()).filter(is_list);
    let mut sources = Vec::new();
    for list in lists.filter_map(|path| fs::read_to_string(path).ok()).filter(|list| list.contains(".rlib:")) {
        sources.extend(list.lines().filter_map(|line| line.strip_suffix(':')).map(|name| repository.join(name)));
    }
    sources
}
