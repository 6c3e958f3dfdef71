//! Replaces lpak with the program, under the shim.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Result, anyhow};
use lpak_launch::{Launch, TREE_VARIABLE};
use lpak_reader::Vfs;
use lpak_reader::unstable::process::MISCONFIGURED;
use lpak_reader::unstable::tree::snapshot;

use super::arguments::Arguments;
use crate::output::{self, Status, bad_usage};
use crate::{program, shim, source};

fn misconfigured(cause: impl std::fmt::Display) -> anyhow::Error {
    output::error(cause);
    Status(MISCONFIGURED as u8).into()
}

impl Arguments {
    fn launch(&self) -> Result<Launch> {
        let (mut indexes, packs): (Vec<_>, Vec<_>) = self.pack.iter().cloned().partition(|path| source::is_index(path));
        if indexes.len() > 1 || indexes.first().is_some_and(|index| *index != self.pack[0]) {
            return Err(bad_usage("only the first --pack can be an index"));
        }
        indexes.extend(self.index.clone());
        if indexes.is_empty() && packs.is_empty() && self.gamedir.is_empty() {
            let default = env::var_os("LPAK_INDEX").filter(|path| !path.is_empty()).unwrap_or("packs.index".into());
            if !Path::new(&default).exists() {
                return Err(misconfigured(format_args!("there is no {} (use --index or --pack)", default.display())));
            }
            indexes.push(default.into());
        }
        packs.iter().for_each(|path| source::hint_at_gamedir(path));
        let existing = |paths: &[PathBuf]| -> Result<Vec<PathBuf>> {
            let find = |path: &PathBuf| {
                let found = path.metadata().and_then(|_| absolute(path));
                found.map_err(|cause| misconfigured(format_args!("cannot open {}: {cause}", path.display())))
            };
            paths.iter().map(find).collect()
        };
        Ok(Launch {
            index: existing(&indexes)?.pop(),
            gamedirs: existing(&self.gamedir)?,
            packs: existing(&packs)?,
            roots: self.root.iter().map(absolute).collect::<Result<_, _>>()?,
            encoding: self.names.encoding.clone(),
            is_inherited: false,
            parents_set: None,
            index_variable: env::var_os("LPAK_INDEX").map(Into::into),
        })
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    let launch = arguments.launch()?;
    let vfs = launch.mount().map_err(misconfigured)?.vfs;
    let shim = shim::to_preload()?;
    let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
    preload.push(if preload.is_empty() { "" } else { ":" });
    preload.push(shim);

    let typed = &arguments.program[0];
    let mut command = command_for(typed, &vfs)?;
    command.args(&arguments.program[1..]).env("LD_PRELOAD", preload).env(TREE_VARIABLE, launch.encode());
    Err(anyhow!("cannot run {}: {}", typed.display(), command.exec()))
}

fn command_for(typed: &OsString, vfs: &Vfs) -> Result<Command> {
    let on_disk = program::locate(typed);
    let mut path = on_disk.clone().unwrap_or_else(|| typed.into());
    // With a home, the shim may move there before an interpreter opens its script.
    if vfs.home().is_some() && path.components().count() > 1 {
        path = absolute(path)?;
    }
    let may_be_packed = may_be_in(vfs, &absolute(&path)?);
    if on_disk.is_some() && !may_be_packed {
        program::check_loads_shim(&path)?;
        let mut command = Command::new(path);
        command.arg0(typed);
        return Ok(command);
    }
    // lpak has no hooks, so a second lpak, under the shim, starts what may be in a pack.
    let mut command = Command::new(env::current_exe()?);
    command.args(["exec-under-shim", "--"]).arg(path).arg(typed);
    Ok(command)
}

/// Whether the tree has a file that would be `path` under some root.
fn may_be_in(vfs: &Vfs, path: &Path) -> bool {
    let (now, path) = (snapshot(vfs), path.to_string_lossy());
    let mut names = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    names.any(|name| now.tree().find(name.as_bytes()).is_ok_and(|hit| hit.is_some()))
}

/// `words` is the program's path, then its whole `argv`.
pub fn exec_under_shim(words: &[OsString]) -> Result<()> {
    let [path, name, rest @ ..] = words else { return Err(bad_usage("use lpak run")) };
    program::locate(path).map_or(Ok(()), |path| program::check_loads_shim(&path))?;
    Err(anyhow!("cannot run {}: {}", name.display(), Command::new(path).arg0(name).args(rest).exec()))
}
