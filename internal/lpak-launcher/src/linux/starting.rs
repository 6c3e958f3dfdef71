//! Becomes the program: as it is, under the shim, or in a mount.

#![allow(unsafe_code)]

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lpak_archive::Hint;
use lpak_files::MemoryFile;
use lpak_format::one_file::PROGRAM_FOLDER;
use lpak_format::program::Marks;
use lpak_launch::{Launch, PROGRAM_IN_MEMORY, TREE_VARIABLE, interpreter_of, preload_spelling};
use lpak_reader::Vfs;
use lpak_reader::unstable::process::BUNDLE_VARIABLE;
use lpak_reader::unstable::tree::snapshot;
use lpak_reader::unstable::view::Program;

use super::holding::Holder;
use super::libraries;
use super::processes::become_program;
use crate::failure::{Failure, Result};
use crate::install::Install;
use crate::settings::{SHIM_FILE, Way};
use crate::telling::Teller;

/// Holds a script's first line, or a program's marks.
const START_SIZE: u64 = 256;

/// One start of the game.
struct Start<'a> {
    install: &'a Install,
    program: Program,
    /// What the kernel is to run.
    image: PathBuf,
    variables: Vec<(String, OsString)>,
    arguments: Vec<OsString>,
}

fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(START_SIZE).read_to_end(&mut start).map(|_| start)
}

fn in_memory(pack: &Vfs, name: &str, label: &str) -> io::Result<OwnedFd> {
    let copy = MemoryFile::new(label.as_bytes(), true)?;
    copy.fill(&mut pack.open(name)?)?;
    copy.into_reader()
}

/// The loader that this process has, which on NixOS is not where programs look for it.
fn own_loader() -> Option<PathBuf> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let mut files = maps.lines().filter_map(|line| line.get(line.find('/')?..)).map(Path::new);
    files.find(|file| file.file_name().is_some_and(|name| name.as_bytes().starts_with(b"ld-"))).map(Path::to_owned)
}

impl Start<'_> {
    fn cannot_run(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::cannot_run(&self.install.settings.program, cause)
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    fn name_in_pack(&self) -> String {
        format!("{PROGRAM_FOLDER}/{}", self.install.stored_name())
    }

    /// The program's first bytes. A zip may have dropped its mode, which this gives back if it can.
    fn look_at_program(&self) -> Result<Vec<u8>> {
        let start = match &self.install.own_pack {
            Some(pack) => start_of(pack.open(&self.name_in_pack())?),
            None => {
                let _the_loader_needs_no_mode = lpak_files::grant_owner(&self.image, 0o500);
                File::open(&self.image).and_then(start_of)
            }
        };
        start.map_err(|cause| Failure::of_install(format_args!("cannot read {}: {cause}", self.image.display())))
    }

    /// # Safety
    ///
    /// The process must have one thread.
    unsafe fn hold(&mut self, files: &[&OwnedFd]) -> io::Result<Holder> {
        // SAFETY: the caller has one thread.
        let holder = unsafe { Holder::start(&Vec::from_iter(files.iter().map(|file| file.as_fd()))) }?;
        self.set(holder.variable.0, &holder.variable.1);
        Ok(holder)
    }

    /// Gives a path to the shim that `LD_PRELOAD` can hold.
    ///
    /// # Safety
    ///
    /// The process must have one thread.
    unsafe fn place_shim(&mut self, launch: &mut Launch) -> io::Result<PathBuf> {
        let Some(pack) = &self.install.own_pack else {
            let path = self.install.folder.join(SHIM_FILE);
            // The loader would only warn, and the game would start with no assets.
            let shim =
                File::open(&path).map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))?.into();
            // SAFETY: the caller has one thread.
            return preload_spelling(&path).or_else(|_| Ok(unsafe { self.hold(&[&shim]) }?.path_of(&shim)));
        };
        let (shim, index) = (in_memory(pack, SHIM_FILE, SHIM_FILE)?, File::open(&self.install.index)?.into());
        let program = in_memory(pack, &self.name_in_pack(), PROGRAM_IN_MEMORY)?;
        // SAFETY: the caller has one thread.
        let holder = unsafe { self.hold(&[&shim, &index, &program]) }?;
        (self.image, launch.held_index) = (holder.path_of(&program), Some(holder.path_of(&index)));
        self.set(BUNDLE_VARIABLE, holder.path_of(&index));
        Ok(holder.path_of(&shim))
    }

    /// # Safety
    ///
    /// The process must have one thread.
    unsafe fn use_shim(&mut self, mut launch: Launch) -> Result<()> {
        // SAFETY: the caller has one thread.
        let shim = unsafe { self.place_shim(&mut launch) }
            .map_err(|cause| Failure::of_install(self.cannot_run(cause).text))?;
        let others = std::env::var_os("LD_PRELOAD").filter(|others| !others.is_empty());
        self.set("LD_PRELOAD", Vec::from_iter(others.into_iter().chain([shim.into()])).join(":".as_ref()));
        self.set(TREE_VARIABLE, launch.encode());
        Ok(())
    }

    /// # Safety
    ///
    /// The process must have one thread.
    unsafe fn enter_mount(&mut self, vfs: &Vfs, roots: &[PathBuf]) -> Result<()> {
        // SAFETY: the caller has one thread.
        let entered = unsafe { lpak_fuse::enter(vfs, roots, false) };
        let entered = entered.map_err(|cause| self.cannot_run(format_args!("no mount is possible: {cause}")))?;
        entered.variable.inspect(|(name, value)| self.set(name, value));
        entered.moved_to.inspect(|folder| self.set("PWD", folder));
        // Where the mount could not cover the folder, the launcher is still at this path.
        if File::open(&self.program.path).and_then(start_of).is_ok_and(|start| !Marks::of(&start).is_launcher) {
            self.image = self.program.path.clone();
        }
        Ok(())
    }

    /// `words` is the file to run, and what it gets before the program's arguments.
    fn command(&self, words: &[&OsStr]) -> Command {
        let mut command = Command::new(words[0]);
        if words.len() == 1 {
            command.arg0(&self.program.path);
        }
        command.args(&words[1..]).args(&self.arguments).envs(self.variables.iter().map(|(name, value)| (name, value)));
        command
    }

    /// The kernel would give the interpreter the path of the file that holds the script.
    fn become_script(&self, interpreter: &[u8], argument: Option<&[u8]>) -> Failure {
        let is_shown = self.install.settings.way == Way::Shim || self.image == self.program.path;
        let script = if is_shown { &self.program.path } else { &self.image };
        let words = [interpreter].into_iter().chain(argument).map(OsStr::from_bytes).chain([script.as_os_str()]);
        let cause = become_program(&mut self.command(&Vec::from_iter(words)));
        self.cannot_run(format_args!("its interpreter {}: {cause}", interpreter.escape_ascii()))
    }

    fn become_program(&self) -> Failure {
        let cause = become_program(&mut self.command(&[self.image.as_os_str()]));
        // Its own loader is absent, or it may not be executed. Ours needs only to read it.
        let may_load = matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied);
        if let Some(loader) = own_loader().filter(|_| may_load && !self.install.settings.glibc.is_empty()) {
            let _the_first_failure_is_reported =
                become_program(&mut self.command(&[loader.as_os_str(), self.image.as_os_str()]));
        }
        match cause.kind() {
            io::ErrorKind::PermissionDenied => {
                self.cannot_run(format_args!("{cause}; try chmod +x on {}", self.image.display()))
            }
            _ => self.cannot_run(cause),
        }
    }
}

/// Returns only if the game cannot start. The lock, which keeps updates away, ends as the game begins.
///
/// # Safety
///
/// The process must have one thread.
pub(crate) unsafe fn start(
    install: &Install,
    players_arguments: &[OsString],
    teller: &Teller,
    _lock: Option<File>,
) -> Result<Infallible> {
    let settings = &install.settings;
    let program = Program { path: install.folder.join(&settings.program), is_packed: install.own_pack.is_some() };
    let mut launch = Launch { index: Some(install.index.clone()), program: Some(program.clone()), ..Launch::default() };
    let launched = launch.mount()?;
    snapshot(&launched.vfs).warnings().iter().for_each(|warning| teller.warn(&warning.worded(Hint::in_command)));

    let library_folders = libraries::folders(install)?;
    let arguments = settings.arguments.iter().map(Into::into).chain(players_arguments.iter().cloned()).collect();
    let variables = libraries::variables(&library_folders);
    let mut start = Start { install, image: program.stored(), program, variables, arguments };
    let first_bytes = start.look_at_program()?;
    if settings.way != Way::Linked {
        launch.begin(&launched.vfs)?.inspect(|folder| start.set("PWD", folder));
    }
    match settings.way {
        Way::Linked | Way::Installer => {}
        Way::Shim => {
            let begun = Launch { is_inherited: true, parents_set: Some(launched.set), ..launch };
            // SAFETY: the caller has one thread.
            unsafe { start.use_shim(begun) }?;
        }
        // SAFETY: the same.
        Way::Mount => unsafe { start.enter_mount(&launched.vfs, &launch.roots) }?,
    }
    if let Some((interpreter, argument)) = interpreter_of(&first_bytes) {
        return Err(start.become_script(interpreter, argument));
    }
    if !libraries::seem_present(settings, &library_folders) {
        libraries::check_with_loader(&settings.program, start.command(&[start.image.as_os_str()]))?;
    }
    Err(start.become_program())
}
