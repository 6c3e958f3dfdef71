//! A bundle that is a folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use lpak_reader::unstable::mounting::IndexFile;
use lpak_writer::Summary;

use super::game::{Game, Way};
use super::staging::{self, Staging};
use crate::{output, shim};

const PACK: &str = "game.lpak";
const INDEX: &str = "packs.index";
/// A copy of lpak, for a program that needs a mount.
const RUNNER: &str = "lpak-run";
/// Starts the line of `packs.index` that tells a bundle from any other folder. The program's name follows.
const SIGNATURE: &str = "# Made by lpak bundle for ";
/// Starts a line that names a DLL of the bundle.
const WITH_LIBRARY: &str = "# Bundled with it: ";

/// A program cannot be called as one of the bundle's own files is.
pub const OWN_NAMES: [&str; 4] = [PACK, INDEX, RUNNER, shim::LIBRARY_NAME];

const LAUNCHER: &str = include_str!("launcher.sh");
/// In place of the launcher's last two lines.
const THROUGH_RUNNER: &str = r#"export LPAK_TREE= LPAK_INDEX="$here/packs.index"
exec "$here/lpak-run" run --mount -- "$here/"@PROGRAM@ "$@"
"#;

pub fn is_launcher(path: &Path) -> bool {
    let first_lines = LAUNCHER.split_inclusive('\n').take(2).collect::<String>();
    let mut start = vec![0; first_lines.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == first_lines.as_bytes()
}

/// The files that an earlier bundle in `folder` wrote.
fn files_of_old_bundle(folder: &Path, is_signed: bool) -> Result<Vec<String>> {
    if lpak_files::names_in(folder)?.iter().all(|name| staging::is_litter(name)) {
        return Ok(Vec::new());
    }
    let index = lpak_files::read_within(&folder.join(INDEX), IndexFile::MAX_SIZE).unwrap_or_default();
    let index = String::from_utf8(index).unwrap_or_default();
    let Some(name) = index.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix(SIGNATURE)) else {
        bail!("{} exists and is not a bundle, so it is left alone; choose a new or empty folder", folder.display());
    };
    let is_ours = |line: &str| {
        line.is_empty()
            || line.starts_with(WITH_LIBRARY)
            || line.starts_with("home ")
            || (is_signed && line.starts_with("trust "))
            || line == format!("pack {PACK}")
    };
    for line in index.lines().map(str::trim).filter(|line| !is_ours(line) && !line.contains(SIGNATURE)) {
        output::warn(format_args!("the new {INDEX} lacks this line of the old one: {line}"));
    }
    let libraries: Vec<&str> = index.lines().filter_map(|line| line.strip_prefix(WITH_LIBRARY)).collect();
    for own in libraries.iter().chain([&name]) {
        lpak_files::child_of(folder, own)?;
    }
    // A run that was killed may have stopped before the launcher.
    let program = folder.join(name);
    if program.exists() && !is_launcher(&program) {
        return Ok(files_of_bundle(name, Way::Linked, &libraries));
    }
    Ok(files_of_bundle(name, Way::Shim, &libraries).into_iter().chain([RUNNER.into()]).collect())
}

/// In the order in which they are put in place: the index first, which tells the next run that the rest is ours, and
/// last what starts the game.
fn files_of_bundle(name: &str, way: Way, libraries: &[&str]) -> Vec<String> {
    let mut names = vec![INDEX.to_owned(), PACK.to_owned()];
    names.extend(libraries.iter().map(|library| library.to_string()));
    if way != Way::Linked {
        names.extend([if way == Way::Shim { shim::LIBRARY_NAME } else { RUNNER }.to_owned(), format!("{name}.bin")]);
    }
    names.push(name.to_owned());
    names
}

/// Adds the program. An unmodified one goes under another name, with `server` and a launcher.
fn add_program(staging: &Staging, game: &Game<'_>, server: Option<&Path>) -> io::Result<()> {
    for (library, path) in &game.libraries {
        staging.add(library, File::open(path)?, true)?;
    }
    let Some(server) = server else { return staging.add(game.name, File::open(game.exe)?, true) };
    let (server_name, launcher) = match game.way {
        Way::Mount => (RUNNER, [&LAUNCHER[..LAUNCHER.find("export ").unwrap_or_default()], THROUGH_RUNNER].concat()),
        _ => (shim::LIBRARY_NAME, LAUNCHER.into()),
    };
    let wrapped = game.wrapped_name();
    let launcher = launcher.replace("@PROGRAM@", &format!("'{}'", wrapped.replace('\'', r"'\''")));
    staging.add(&wrapped, File::open(game.exe)?, true)?;
    staging.add(game.name, launcher.as_bytes(), true)?;
    staging.add(server_name, File::open(server)?, true)
}

pub fn write(game: &Game<'_>, server: Option<&Path>, shown: &Path) -> Result<Summary> {
    let cannot_write = || format!("cannot write {}", shown.display());
    let target = fs::canonicalize(shown).or_else(|_| std::path::absolute(shown)).with_context(cannot_write)?;
    let staging = Staging::inside(&target).with_context(cannot_write)?;
    let libraries: Vec<&str> = game.libraries.iter().map(|(name, _)| name.as_str()).collect();
    let mut old_files = files_of_old_bundle(&target, game.key.is_some())?;
    let new_files = files_of_bundle(game.name, game.way, &libraries);
    let is_in_the_way = |own: &&String| !old_files.contains(own) && target.join(own).symlink_metadata().is_ok();
    if let Some(other) = new_files.iter().find(is_in_the_way) {
        bail!("{} is in the way, and no earlier bundle wrote it; move it", shown.join(other).display());
    }
    old_files.retain(|old| !new_files.contains(old));

    add_program(&staging, game, server).with_context(cannot_write)?;
    let mut index = format!("{SIGNATURE}{}\n", game.name);
    index.extend(libraries.iter().map(|library| format!("{WITH_LIBRARY}{library}\n")));
    index += &format!("pack {PACK}\n{}", game.settings);
    staging.add(INDEX, index.as_bytes(), false).with_context(cannot_write)?;
    let summary = game.write_assets(&staging.path.join(PACK), &[&target])?;
    lpak_reader::Vfs::from_index(staging.path.join(INDEX)).context("the bundle would not start")?;
    staging.commit(&new_files, &old_files).with_context(cannot_write)?;
    Ok(summary)
}
