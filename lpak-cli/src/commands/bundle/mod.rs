mod arguments;
mod files;
mod folder;
mod game;
pub mod installer;
mod linux_libraries;
mod linux_program;
mod program;
mod record;
mod runtime;
mod single_file;
mod staging;
mod windows_libraries;
mod windows_program;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use lpak_launcher::{Settings, Way};
use lpak_writer::SigningKey;

pub use self::arguments::Arguments;
use self::files::Files;
use self::game::{Game, Launcher};
use self::linux_libraries::Needs;
use self::linux_program::LinuxProgram;
use self::program::{Platform, Program};
use self::runtime::Runtime;
use crate::keys::Trusting;
use crate::output::{self, Output, bad_usage};
use crate::{gathering, interrupt};

fn warn_if_inside_install(home: &str) {
    let home = home.trim().replace('\\', "/");
    // Mounting refuses what starts as if a shell were to expand it.
    if home.contains('/') && !home.starts_with(['/', '~', '$', '%']) {
        output::warn(format_args!(
            "--home {home} has a /, so it is a path from the install folder, which may be read-only or be replaced; \
             a plain name such as {} is a folder in the player's data directory",
            home.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect::<Vec<_>>().join("-"),
        ));
    }
}

fn trusted_keys(trusting: &Trusting, key: Option<&SigningKey>) -> Result<Vec<String>> {
    let mut trusted = Vec::from_iter(trusting.keys()?.iter().map(|key| key.text().to_owned()));
    match key {
        Some(key) if trusted.is_empty() => trusted.push(key.public_key().into()),
        Some(key) if !trusted.iter().any(|own| own == key.public_key()) => {
            anyhow::bail!("the bundle would not start: --trust must name the signing key too")
        }
        None if !trusted.is_empty() => return Err(bad_usage("--trust needs --sign, or the bundle would not start")),
        _ => {}
    }
    Ok(trusted)
}

/// The libraries that ship, the bundle's folders that hold them, and what else the program needs.
fn gather_libraries(
    arguments: &Arguments,
    program: &Program<'_>,
    runtime: &Runtime,
) -> Result<(Files, Vec<String>, Needs)> {
    let (mut files, mut folders) = (Files::default(), Vec::new());
    for path in &arguments.libs {
        let folder = files.add_libraries(path, program.platform == Platform::Windows);
        folders.push(folder.with_context(|| format!("cannot take the libraries {}", path.display()))?);
    }
    let mut seen = std::collections::HashSet::new();
    folders.retain(|folder| !folder.is_empty() && seen.insert(folder.clone()));
    let needs = match program.platform {
        Platform::Linux(_) => {
            let beside = if arguments.single_file { arguments.out.with_file_name("") } else { arguments.out.clone() };
            linux_libraries::needs_of(program, &files, &folders, &beside)?
        }
        Platform::Windows => {
            let missing = windows_libraries::gather(program, &runtime.folder, &mut files)?;
            Needs { missing: missing.into_iter().map(|name| (name, None)).collect(), ..Needs::default() }
        }
        Platform::AnyLinux | Platform::Mac => Needs::default(),
    };
    for (name, path) in &needs.missing {
        let place = path.as_ref().map_or("PATH".into(), |path| path.to_string_lossy());
        output::warn(format_args!(
            "{} needs {name}, which neither the bundle nor an ordinary desktop has; add --libs {place}",
            program.name
        ));
    }
    Ok((files, folders, needs))
}

/// `None` for a program that links lpak and needs nothing set up.
fn launcher_for(
    arguments: &Arguments,
    program: &Program<'_>,
    runtime: &Runtime,
    library_folders: Vec<String>,
    needs: &Needs,
) -> Result<Option<Launcher>> {
    let is_for_windows = program.platform == Platform::Windows;
    let has_set_up = !(arguments.env.is_empty() && arguments.arguments.is_empty() && library_folders.is_empty());
    if arguments.linked && !has_set_up && arguments.updates.is_none() {
        return Ok(None);
    }
    if arguments.linked && arguments.single_file {
        return Err(bad_usage("with --linked, one file has no launcher to pass on --libs, --env or arguments"));
    }
    let (mut bytes, platform) = runtime.launcher(is_for_windows)?;
    ensure!(platform.runs(program.platform), "it is for another platform; give --runtime a release archive for that");
    let way = match arguments.linked {
        true => Way::Linked,
        false if arguments.mount || program.needs_mount(platform) => Way::Mount,
        false => Way::Shim,
    };
    let shim = (way == Way::Shim).then(|| runtime.shim(is_for_windows)).transpose()?;
    let mut settings = Settings::new(program.name, way);
    settings.arguments = arguments.arguments.clone();
    settings.environment = arguments.env.iter().cloned().collect();
    settings.library_folders = library_folders;
    if !needs.glibc.is_empty() {
        settings.glibc = needs.glibc.clone();
        settings.system_libraries = needs.from_system.iter().cloned().collect();
    }
    if let (Ok(headers), Way::Shim, true) = (LinuxProgram::parse(&program.bytes), way, arguments.single_file) {
        settings.origin_folders = headers.origin_folders().map(Into::into).collect();
    }
    lpak_format::program::copy_subsystem(&program.bytes, &mut bytes);
    Ok(Some(Launcher { bytes, shim, settings }))
}

/// Of everything in the bundle that starts with the game, such as `2.34`.
fn oldest_glibc(launcher: Option<&Launcher>, needs: &Needs) -> Result<Option<String>> {
    let shim = launcher.and_then(|launcher| launcher.shim.as_ref()).map(std::fs::read).transpose()?;
    let own = launcher.map(|launcher| &launcher.bytes).into_iter().chain(&shim);
    let versions = own.filter_map(|bytes| LinuxProgram::parse(bytes).ok()).map(|headers| headers.glibc);
    let newest = versions.chain([needs.glibc.clone()]).max().filter(|version| !version.is_empty());
    Ok(newest.map(|version| Vec::from_iter(version.iter().map(u32::to_string)).join(".")))
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let Arguments { exe, gathering, out: shown, .. } = &arguments;
    let cannot_bundle = || format!("cannot bundle {}", exe.display());
    let program = Program::read(exe).with_context(cannot_bundle)?;
    if let Some(why) = program.needs_linking().filter(|_| !arguments.linked) {
        bail!("{}: {why}; link it with lpak, and add --linked", cannot_bundle());
    }
    ensure!(
        !arguments.mount || program.platform != Platform::Windows,
        "{}: --mount works only on Linux",
        cannot_bundle()
    );
    arguments.home.as_deref().inspect(|home| warn_if_inside_install(home));
    let (runtime, key) = (Runtime::find(arguments.runtime.as_deref())?, arguments.signing.key()?);
    let (libraries, library_folders, needs) = gather_libraries(&arguments, &program, &runtime)?;
    let trusted_keys = trusted_keys(&arguments.trusting, key.as_ref())?;
    let updates = arguments.updates.as_deref().map(|url| installer::updates_from(url, &trusted_keys)).transpose()?;
    let mut launcher =
        launcher_for(&arguments, &program, &runtime, library_folders, &needs).with_context(cannot_bundle)?;
    if let Some(launcher) = &mut launcher {
        launcher.settings.updates = updates;
    }
    let glibc = oldest_glibc(launcher.as_ref(), &needs)?;
    let game = Game {
        program,
        launcher,
        libraries,
        library_paths: &arguments.libs,
        home: arguments.home.as_deref(),
        is_home_first: arguments.home_first,
        mod_prefixes: &arguments.mods,
        trusted_keys,
        gathering,
        key,
    };

    interrupt::defer()?;
    let (summary, started): (_, PathBuf) = match arguments.single_file {
        true => (single_file::write(&game, shown)?, shown.clone()),
        false => (folder::write(&game, shown)?, shown.join(game.program.name)),
    };
    if arguments.json {
        let mut report = gathering::summary_json(&summary);
        report["program"] = started.to_string_lossy().into();
        report["oldest_glibc"] = glibc.into();
        report["missing_libraries"] = needs.missing.iter().map(|(name, _)| name.as_str()).collect();
        return out.json(&report);
    }
    gathering.print(out, &format!("wrote {}", shown.display()), &summary)?;
    let has_mount = game.launcher.is_some_and(|launcher| launcher.settings.way == Way::Mount);
    let needs = glibc
        .map(|version| format!(" (it needs {}glibc {version} or later)", if has_mount { "FUSE, and " } else { "" }));
    // A shell looks for a bare name only on its path.
    let folder = if started.parent() == Some("".as_ref()) { "./" } else { "" };
    out.line(format_args!("start it with {folder}{}{}", started.display(), needs.unwrap_or_default()))
}
