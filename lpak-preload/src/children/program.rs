//! Finds what to execute for a path that may be packed.

use std::ffi::{CString, c_char, c_int};
use std::io::BufRead;
use std::os::fd::OwnedFd;
use std::path::Path;

use elf::abi::ELFMAGIC;
use lpak_files::MemoryFile;
use lpak_launch::{PROGRAM_IN_MEMORY, interpreter_of};
use lpak_reader::unstable::trace::Operation;
use lpak_reader::unstable::tree::Hit;
use lpak_reader::unstable::view::{Place, What};
use rustix::fs::{Access, Mode, OFlags};

use super::loadable::past_mods;
use crate::base::c_path::CPath;
use crate::base::environment::{self, Strings, strings};
use crate::base::errno::{Errno, Result, of_io, of_reader};
use crate::base::kernel;
use crate::bundled::BundledProgram;
use crate::files::copy;
use crate::paths::answer::{Answer, on_disk};
use crate::routing::{Request, Resolved};

/// As in the kernel.
const MAX_INTERPRETERS: usize = 5;
const MAX_FIRST_LINE: usize = 255;

pub enum Image {
    /// For the kernel to find, from this folder.
    Path(c_int, CString),
    Copy(OwnedFd),
}

pub struct Program {
    pub image: Image,
    /// The path by which the image was asked for, if any.
    pub name: CString,
    /// In place of `argv[0]`, for a script of the tree: its interpreter, any argument, and its own path.
    prefix: Vec<CString>,
    arguments: Vec<*const c_char>,
}

enum Step {
    Run(Image),
    Interpret(Vec<CString>),
}

fn bundled_at(place: &Place<'_>) -> Option<&'static BundledProgram> {
    crate::state::settled()?.program.as_ref().filter(|program| program.is_at(place.path))
}

/// A bundled program that starts itself again runs from a copy like its launcher's, by which it knows itself.
fn copy_to_run(place: &Place<'_>, hit: &Hit<'_>) -> Result<OwnedFd> {
    if bundled_at(place).is_none() {
        return copy::of_hit(place, hit);
    }
    let copy = MemoryFile::new(PROGRAM_IN_MEMORY.as_bytes(), true).map_err(of_io)?;
    copy.fill(&mut place.view.sources().open(hit).map_err(of_reader)?).and_then(|()| copy.into_reader()).map_err(of_io)
}

/// The kernel would give an interpreter a path that is not the script's in the tree, so the first line is read here.
fn step_for(place: &Place<'_>) -> Result<Answer<Step>> {
    match &place.what {
        What::Packed(hit) if hit.node.executable => {
            let mut file = place.view.sources().open(hit).map_err(of_reader)?;
            let run_copy = || copy_to_run(place, hit).map(|copy| Answer::Done(Step::Run(Image::Copy(copy))));
            Some(file.fill_buf().map_err(of_io)?)
                .filter(|start| start.starts_with(b"#!"))
                .map_or_else(run_copy, interpreter_in)
        }
        What::Packed(_) | What::Folder(_) => Err(Errno::ACCESS),
        // The new program must not get the old packs, so the launcher starts the game afresh.
        What::Loose { .. } if bundled_at(place).is_some_and(BundledProgram::is_outdated) => {
            Ok(Answer::Done(Step::Run(Image::Path(libc::AT_FDCWD, kernel::c_path(place.path)))))
        }
        What::Loose { path, .. } if rustix::fs::access(path, Access::EXEC_OK).is_ok() => {
            let start = start_of(path);
            if start.starts_with(b"#!") { interpreter_in(&start) } else { on_disk(place) }
        }
        _ => on_disk(place),
    }
}

/// Empty if it cannot be read.
fn start_of(path: &Path) -> Vec<u8> {
    let mut start = [0; MAX_FIRST_LINE];
    let file = rustix::fs::open(path, OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty());
    let size = file.and_then(|file| rustix::io::read(file, &mut start)).unwrap_or(0);
    start[..size].to_vec()
}

fn is_binary(place: &Place<'_>) -> Result<bool> {
    Ok(match &place.what {
        What::Packed(hit) => {
            place.view.sources().open(hit).map_err(of_reader)?.fill_buf().map_err(of_io)?.starts_with(&ELFMAGIC)
        }
        What::Loose { path, .. } => start_of(path).starts_with(&ELFMAGIC),
        _ => start_of(place.path).starts_with(&ELFMAGIC),
    })
}

/// Anything but a binary goes to an interpreter, which opens it by name and would get the mod's.
fn step_past_mods(place: &Place<'_>) -> Result<Answer<Step>> {
    past_mods(place, |own| if place.is_from_mod() && !is_binary(own)? { Err(Errno::ACCESS) } else { step_for(own) })
}

fn interpreter_in(start: &[u8]) -> Result<Answer<Step>> {
    let (interpreter, argument) = interpreter_of(start).ok_or(Errno::NOEXEC)?;
    Ok(Answer::Done(Step::Interpret([interpreter].into_iter().chain(argument).map(kernel::c_string).collect())))
}

impl Program {
    pub fn of(image: Image) -> Program {
        Program { image, name: CString::default(), prefix: Vec::new(), arguments: Vec::new() }
    }

    /// Fails as `execve` would for something that a search of `PATH` should pass over.
    pub fn if_executable(self) -> Result<Program> {
        match &self.image {
            Image::Path(_, path) if kernel::real_folder(path.to_bytes()).is_some() => Err(Errno::ACCESS),
            Image::Path(_, path) => rustix::fs::access(path, Access::EXEC_OK).map(|()| self),
            Image::Copy(_) => Ok(self),
        }
    }

    pub fn find(folder: c_int, path: CPath<'_>) -> Result<Program> {
        let (mut folder, mut path, mut prefix) = (folder, path.text().to_owned(), Vec::new());
        for _ in 0..=MAX_INTERPRETERS {
            let step = match Request::new(Operation::Open, path.as_c_str().into()).at(folder).resolve(step_past_mods)? {
                Resolved::Ours(step) => step,
                Resolved::Real(folder, path) => Step::Run(Image::Path(folder, path)),
            };
            match step {
                Step::Run(image) => return Ok(Program { name: path, prefix, ..Program::of(image) }),
                Step::Interpret(words) => {
                    let script = std::mem::replace(&mut path, words[0].clone());
                    prefix = words.into_iter().chain([script]).chain(prefix.into_iter().skip(1)).collect();
                    folder = libc::AT_FDCWD;
                }
            }
        }
        Err(Errno::LOOP)
    }

    /// # Safety
    /// As for [`strings`]. The result lives as long as both `self` and `given`.
    pub unsafe fn arguments(&mut self, given: Strings) -> Strings {
        if self.prefix.is_empty() {
            return given;
        }
        // SAFETY: the caller's promise.
        let rest = unsafe { strings(given) }.skip(1).map(std::ffi::CStr::as_ptr);
        self.arguments = self.prefix.iter().map(|word| word.as_ptr()).chain(rest).chain([std::ptr::null()]).collect();
        self.arguments.as_ptr()
    }
}

/// Calls `attempt` with each place in `PATH` where `file` may be, as `execvp` does, until one is there.
pub fn search<T>(file: CPath<'_>, mut attempt: impl FnMut(CPath<'_>) -> Result<T>) -> Result<T> {
    if file.bytes().is_empty() || file.bytes().contains(&b'/') {
        return attempt(file);
    }
    let mut cause = Errno::NOENT;
    for folder in environment::variable(b"PATH").unwrap_or_else(|| b"/bin:/usr/bin".into()).split(|byte| *byte == b':')
    {
        let path = kernel::c_string(&[folder, if folder.is_empty() { b"" } else { b"/" }, file.bytes()].concat());
        match attempt(path.as_c_str().into()) {
            Err(Errno::ACCESS) => cause = Errno::ACCESS,
            Err(Errno::NOENT | Errno::NOTDIR | Errno::STALE | Errno::NODEV | Errno::TIMEDOUT) => {}
            outcome => return outcome,
        }
    }
    Err(cause)
}

/// How a spawned child, or a debugger, reaches one of our descriptors, whatever its file actions close or replace.
pub fn path_from_child(fd: &OwnedFd) -> CString {
    let process = kernel::read_link(b"/proc/thread-self").unwrap_or_else(|_| b"self".into());
    kernel::c_string(format!("/proc/{}/fd/{}", process.escape_ascii(), std::os::fd::AsRawFd::as_raw_fd(fd)).as_bytes())
}
