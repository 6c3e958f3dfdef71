mod staging;
mod windows_program;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lpak_writer::Writer;

use self::staging::Staging;
use crate::gathering::{self, Gathering};
use crate::keys::{Signing, Trusting};
use crate::output::{self, Output, bad_usage};
use crate::{interrupt, shim};

const PACK: &str = "game.lpak";
const INDEX: &str = "packs.index";
/// A copy of lpak, for a program that needs a mount.
const RUNNER: &str = "lpak-run";
/// Starts the line of `packs.index` that tells a bundle from any other folder. The program's name follows.
const SIGNATURE: &str = "# Made by lpak bundle for ";
/// Starts a line that names a DLL of the bundle.
const WITH_LIBRARY: &str = "# Bundled with it: ";

#[derive(clap::Args)]
pub struct Arguments {
    /// The game's program
    exe: PathBuf,
    #[command(flatten)]
    gathering: Gathering,
    /// The folder to make. If it exists, it must be empty or an earlier bundle
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// The program links lpak itself, so leave out the shim and the launcher. A Windows program gets the DLLs beside it
    #[arg(long)]
    linked: bool,
    /// Send the game's writes to this folder in the player's data directory
    #[arg(long, value_name = "NAME")]
    home: Option<String>,
    #[command(flatten)]
    signing: Signing,
    #[command(flatten)]
    trusting: Trusting,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

fn is_one_line(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(char::is_control)
}

const LAUNCHER: &str = include_str!("launcher.sh");
/// In place of the launcher's last two lines.
#[cfg(has_shim)]
const THROUGH_RUNNER: &str = r#"export LPAK_TREE= LPAK_INDEX="$here/packs.index"
exec "$here/lpak-run" run --mount -- "$here/"@PROGRAM@ "$@"
"#;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Linked,
    Shim,
    Mount,
}

impl Way {
    fn of(program: &Path, is_linked: bool) -> Way {
        #[cfg(has_shim)]
        if !is_linked && lpak_launch::Obstacle::of_program(program).is_some() {
            return Way::Mount;
        }
        _ = program;
        if is_linked { Way::Linked } else { Way::Shim }
    }
}

fn is_launcher(path: &Path) -> bool {
    let first_lines = LAUNCHER.split_inclusive('\n').take(2).collect::<String>();
    let mut start = vec![0; first_lines.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == first_lines.as_bytes()
}

/// The files that an earlier bundle in `folder` wrote.
fn files_of_old_bundle(folder: &Path, is_signed: bool) -> Result<Vec<String>> {
    if lpak_files::names_in(folder)?.iter().all(|name| staging::is_litter(name)) {
        return Ok(Vec::new());
    }
    let index = fs::read_to_string(folder.join(INDEX)).unwrap_or_default();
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

fn warn_if_inside_install(home: &str) {
    let home = home.trim().replace('\\', "/");
    if home.contains('/') && !home.starts_with('/') {
        output::warn(format_args!(
            "--home {home} has a /, so it is a path from the install folder, which may be read-only or be replaced; \
             a plain name such as {} is a folder in the player's data directory",
            home.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect::<Vec<_>>().join("-"),
        ));
    }
}

/// Adds the program under another name, what serves it, and a launcher. Gives the oldest glibc that they run on.
#[cfg(has_shim)]
fn add_launcher(staging: &Staging, exe: &Path, name: &str, way: Way) -> Result<String> {
    let (server, server_name, launcher) = match way {
        Way::Mount => {
            let start = &LAUNCHER[..LAUNCHER.find("export ").unwrap_or_default()];
            (std::env::current_exe()?, RUNNER, [start, THROUGH_RUNNER].concat())
        }
        _ => (shim::find()?, shim::LIBRARY_NAME, LAUNCHER.into()),
    };
    let wrapped = format!("{name}.bin");
    let launcher = launcher.replace("@PROGRAM@", &format!("'{}'", wrapped.replace('\'', r"'\''")));
    staging.add(&wrapped, File::open(exe)?, true)?;
    staging.add(name, launcher.as_bytes(), true)?;
    staging.add(server_name, File::open(&server)?, true)?;
    crate::program::oldest_glibc(&server)
}

#[cfg(not(has_shim))]
fn add_launcher(_: &Staging, _: &Path, _: &str, _: Way) -> Result<String> {
    bail!("the shim works only on x86-64 and arm64 Linux with glibc; use --linked")
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let Arguments { exe, gathering, out: shown, linked, home, signing, trusting, json } = arguments;
    if home.as_deref().is_some_and(|home| !is_one_line(home)) {
        return Err(bad_usage("--home takes a name on one line"));
    }
    ensure!(exe.is_file(), "cannot bundle {}: there is no such file", exe.display());
    ensure!(!is_launcher(&exe), "cannot bundle {}: it is a bundle's launcher, not the program", exe.display());
    let name = exe.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| is_one_line(name) && ![PACK, INDEX, RUNNER, shim::LIBRARY_NAME].contains(name));
    let name = name.with_context(|| format!("cannot bundle {}: give the program another name", exe.display()))?;
    let is_for_windows = windows_program::is_one(&exe);
    ensure!(
        linked || !is_for_windows,
        "cannot bundle {}: it is a Windows program, and only a Linux one can be served unmodified; link it with lpak, and add --linked",
        exe.display()
    );
    let libraries = if is_for_windows { windows_program::libraries_of(&exe)? } else { Vec::new() };
    let library_names: Vec<&str> = libraries.iter().map(|(name, _)| name.as_str()).collect();
    let cannot_write = || format!("cannot write {}", shown.display());
    let target = fs::canonicalize(&shown).or_else(|_| std::path::absolute(&shown)).with_context(cannot_write)?;
    home.as_deref().inspect(|home| warn_if_inside_install(home));

    let (key, mut trusted) = (signing.key()?, Vec::from_iter(trusting.keys()?.iter().map(|key| key.text().to_owned())));
    match &key {
        Some(key) if trusted.is_empty() => trusted.push(key.public_key().into()),
        None if !trusted.is_empty() => return Err(bad_usage("--trust needs --sign, or the bundle would not start")),
        _ => {}
    }

    let way = Way::of(&exe, linked);
    interrupt::defer()?;
    let staging = Staging::inside(&target).with_context(cannot_write)?;
    let (mut old_files, new_files) =
        (files_of_old_bundle(&target, key.is_some())?, files_of_bundle(name, way, &library_names));
    let is_in_the_way = |own: &&String| !old_files.contains(own) && target.join(own).symlink_metadata().is_ok();
    if let Some(other) = new_files.iter().find(is_in_the_way) {
        bail!("{} is in the way, and no earlier bundle wrote it; move it", shown.join(other).display());
    }
    old_files.retain(|old| !new_files.contains(old));
    let mut writer = Writer::new(staging.path.join(PACK));
    lpak_writer::unstable::skip(&mut writer, &target);
    signing.apply_to(&mut writer, key.as_ref());
    gathering.add_to(&mut writer)?;
    let glibc = (!linked).then(|| add_launcher(&staging, &exe, name, way)).transpose().with_context(cannot_write)?;
    if linked {
        File::open(&exe).and_then(|program| staging.add(name, program, true)).with_context(cannot_write)?;
    }
    let mut index = format!("{SIGNATURE}{name}\n");
    for (library, path) in &libraries {
        File::open(path).and_then(|file| staging.add(library, file, true)).with_context(cannot_write)?;
        index += &format!("{WITH_LIBRARY}{library}\n");
    }
    index += &format!("pack {PACK}\n");
    index.extend(home.map(|home| format!("home {home}\n")));
    index.extend(trusted.iter().map(|key| format!("trust {key}\n")));
    staging.add(INDEX, index.as_bytes(), false).with_context(cannot_write)?;
    let summary = gathering::write(writer)?;
    lpak_reader::Vfs::from_index(staging.path.join(INDEX)).context("the bundle would not start")?;
    staging.commit(&new_files, &old_files).with_context(cannot_write)?;

    if json {
        let mut report = gathering::summary_json(&summary);
        report["program"] = shown.join(name).to_string_lossy().into();
        report["oldest_glibc"] = glibc.into();
        return out.json(&report);
    }
    gathering.print(out, &format!("wrote {}", shown.display()), &summary)?;
    let what = if way == Way::Mount { "the shim cannot serve it, so it needs FUSE and" } else { "the shim needs" };
    let needs = glibc.map(|version| format!(" ({what} glibc {version} or later)"));
    out.line(format_args!("start it with {}{}", shown.join(name).display(), needs.unwrap_or_default()))
}
