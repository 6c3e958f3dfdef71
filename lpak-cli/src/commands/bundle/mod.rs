mod folder;
mod game;
mod single_file;
mod staging;
mod windows_program;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lpak_writer::SigningKey;

use self::game::{Game, Way};
use crate::gathering::{self, Gathering};
use crate::interrupt;
use crate::keys::{Signing, Trusting};
use crate::output::{self, Output, bad_usage};

#[derive(clap::Args)]
pub struct Arguments {
    /// The game's program
    exe: PathBuf,
    #[command(flatten)]
    gathering: Gathering,
    /// The folder to make, or the file. If it exists, it must be empty or an earlier bundle
    #[arg(short, long, value_name = "DIR|FILE")]
    out: PathBuf,
    /// Make one executable that holds the game and its pack
    #[arg(long)]
    single_file: bool,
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

/// The file name of a program that can be bundled.
fn name_of(exe: &Path) -> Result<&str> {
    let cannot_bundle = format!("cannot bundle {}", exe.display());
    ensure!(!exe.is_dir(), "{cannot_bundle}: it is a folder, and the program comes first: lpak bundle PROGRAM ASSETS");
    ensure!(exe.is_file(), "{cannot_bundle}: there is no such file");
    ensure!(!folder::is_launcher(exe), "{cannot_bundle}: it is a bundle's launcher, not the program");
    ensure!(!single_file::is_one(exe), "{cannot_bundle}: it is a bundle already, not the program");
    let name = exe.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| is_one_line(name) && !folder::OWN_NAMES.contains(name));
    name.with_context(|| format!("{cannot_bundle}: give the program another name"))
}

fn trust_lines(trusting: &Trusting, key: Option<&SigningKey>) -> Result<String> {
    let mut trusted = Vec::from_iter(trusting.keys()?.iter().map(|key| key.text().to_owned()));
    match key {
        Some(key) if trusted.is_empty() => trusted.push(key.public_key().into()),
        None if !trusted.is_empty() => return Err(bad_usage("--trust needs --sign, or the bundle would not start")),
        _ => {}
    }
    Ok(trusted.iter().map(|key| format!("trust {key}\n")).collect())
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let Arguments { exe, gathering, out: shown, single_file, linked, home, signing, trusting, json } = &arguments;
    if home.as_deref().is_some_and(|home| !is_one_line(home)) {
        return Err(bad_usage("--home takes a name on one line"));
    }
    let (name, is_for_windows) = (name_of(exe)?, windows_program::is_one(exe));
    ensure!(
        *linked || !is_for_windows,
        "cannot bundle {}: it is a Windows program, and only a Linux one can be served unmodified; link it with lpak, and add --linked",
        exe.display()
    );
    home.as_deref().inspect(|home| warn_if_inside_install(home));
    let (key, way) = (signing.key()?, Way::of(exe, *linked));
    let mut settings = home.as_ref().map(|home| format!("home {home}\n")).unwrap_or_default();
    settings += &trust_lines(trusting, key.as_ref())?;
    let libraries = if is_for_windows { windows_program::libraries_of(exe)? } else { Vec::new() };
    let game = Game { exe, name, way, libraries, settings, gathering, key };

    let server = way.server()?;
    #[cfg(has_shim)]
    let glibc = server.as_deref().map(crate::program::oldest_glibc).transpose()?;
    #[cfg(not(has_shim))]
    let glibc = None::<String>;
    interrupt::defer()?;
    let (summary, program) = match single_file {
        true => (single_file::write(&game, server.as_deref(), shown)?, shown.clone()),
        false => (folder::write(&game, server.as_deref(), shown)?, shown.join(name)),
    };

    if *json {
        let mut report = gathering::summary_json(&summary);
        report["program"] = program.to_string_lossy().into();
        report["oldest_glibc"] = glibc.into();
        return out.json(&report);
    }
    gathering.print(out, &format!("wrote {}", shown.display()), &summary)?;
    let what = if way == Way::Mount { "the shim cannot serve it, so it needs FUSE and" } else { "the shim needs" };
    let needs = glibc.map(|version| format!(" ({what} glibc {version} or later)"));
    out.line(format_args!("start it with {}{}", program.display(), needs.unwrap_or_default()))
}
