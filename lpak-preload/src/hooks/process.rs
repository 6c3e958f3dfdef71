//! Starting processes.

use std::os::fd::AsRawFd;

use lpak_launch::Obstacle;

use super::prelude::*;
use crate::base::environment::{self, Strings, strings};
use crate::base::vfork as vfork_state;
use crate::children::program::{self, Image, Program};
use crate::children::spawn_actions::{ActionList, Rewritten};
use crate::children::unserved;
use crate::files::sharing::{self, Sharing};
use crate::inheritance::{Environment, Loader};
use crate::paths::base_folder;

/// # Safety
/// As for [`strings`].
unsafe fn prepare_child(program: &Program, given: Strings) -> Option<Environment> {
    sharing::prepare(Sharing::Exec);
    let inheritance = state::setup()?.inheritance.as_ref()?;
    let upsets_loader = unserved::report_obstacle(program).is_some_and(Obstacle::upsets_loader);
    // SAFETY: the caller's promise.
    unsafe { inheritance.complete(given, if upsets_loader { Loader::Other } else { Loader::Ours }) }
}

/// For `system` and `popen`, which spawn where no hook sees it.
fn prepare_shell() {
    sharing::prepare(Sharing::Exec);
    state::setup().and_then(|setup| setup.inheritance.as_ref()).inspect(|inheritance| inheritance.restore());
}

/// Gets ready for a new process that is made with these `clone` flags.
pub fn prepare_clone(flags: usize) -> Option<usize> {
    let has = |flag: c_int| flags & flag as usize != 0;
    if !has(libc::CLONE_FILES) {
        sharing::prepare(Sharing::Fork);
    }
    if has(libc::CLONE_VM) && has(libc::CLONE_VFORK) {
        vfork_state::expect_child();
    }
    None
}

pub const VFORK: usize = (libc::CLONE_VM | libc::CLONE_VFORK) as usize;

/// # Safety
/// As for `execveat`.
unsafe fn execute(mut program: Program, arguments: Strings, variables: Strings, flags: c_int) -> c_int {
    // SAFETY: what the pointers lead to is parked, and stays until this thread parks something else.
    unsafe {
        let completed = prepare_child(&program, variables);
        let (arguments, variables) =
            (program.arguments(arguments), completed.as_ref().map_or(variables, Environment::as_ptr));
        // A parked descriptor would later be closed in the parent, where its number means something else.
        let (folder, path, copy) =
            match std::mem::replace(&mut program.image, Image::Path(AT_FDCWD, Default::default())) {
                Image::Path(folder, path) => (folder, path, None),
                Image::Copy(copy) => (copy.as_raw_fd(), program::path_from_child(&copy), Some(copy)),
            };
        let spelled = CPath::from_ptr(path.as_ptr());
        vfork_state::park(Box::new((program, completed, path)));
        match copy {
            Some(_) => {
                execveat::real(folder, c"".into(), arguments, variables, libc::AT_EMPTY_PATH);
                // An emulator may lack that call, and binfmt_misc refuses a descriptor that is about to close.
                match errno::last() {
                    Errno::NOSYS | Errno::NOENT => execve::real(spelled, arguments, variables),
                    _ => -1,
                }
            }
            None if folder == AT_FDCWD && flags == 0 => execve::real(spelled, arguments, variables),
            None => execveat::real(folder, spelled, arguments, variables, flags),
        }
    }
}

/// `find` is given what makes a path the child's, and must find the program.
///
/// # Safety
/// As for `posix_spawn`.
unsafe fn spawn(
    find: impl FnOnce(&dyn Fn(CPath<'_>) -> Result<Program>) -> Result<Program>,
    actions: *const ActionList,
    (arguments, variables): (Strings, Strings),
    real: impl FnOnce(CPath<'_>, *const ActionList, Strings, Strings) -> c_int,
) -> c_int {
    // SAFETY: the caller's promise. Everything that is passed on lives until the real call returns.
    let attempt = || unsafe {
        let actions = Rewritten::of(actions)?;
        let mut program = find(&|path| Program::find(AT_FDCWD, actions.in_child(path).as_c_str().into()))?;
        let completed = prepare_child(&program, variables);
        let path = match &program.image {
            Image::Path(_, path) => path.clone(),
            Image::Copy(copy) => program::path_from_child(copy),
        };
        let variables = completed.as_ref().map_or(variables, Environment::as_ptr);
        Ok(real(path.as_c_str().into(), &actions.list(), program.arguments(arguments), variables))
    };
    attempt().unwrap_or_else(Errno::raw_os_error)
}

#[hook]
pub unsafe fn execve(path: CPath<'_>, arguments: Strings, variables: Strings) -> c_int {
    if start::setup_for(path.bytes()).is_none() {
        // SAFETY: the program's own arguments are passed on.
        return unsafe { execve::real(path, arguments, variables) };
    }
    // SAFETY: it asks no more of its arguments than this call does.
    Program::find(AT_FDCWD, path).map_or_else(fail, |program| unsafe { execute(program, arguments, variables, 0) })
}

#[hook(otherwise = old_glibc::execveat)]
pub unsafe fn execveat(folder: c_int, path: CPath<'_>, arguments: Strings, variables: Strings, flags: c_int) -> c_int {
    let found = match start::setup_for(path.bytes()) {
        // SAFETY: the program's own arguments are passed on.
        None => return unsafe { execveat::real(folder, path, arguments, variables, flags) },
        Some(_) if path.bytes().is_empty() => {
            served::promote(folder).map(|()| Program::of(Image::Path(folder, Default::default())))
        }
        Some(_) => Program::find(folder, path),
    };
    // SAFETY: it asks no more of its arguments than this call does.
    found.map_or_else(fail, |program| unsafe { execute(program, arguments, variables, flags) })
}

#[hook(alone)]
pub unsafe fn fexecve(fd: c_int, arguments: Strings, variables: Strings) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { execveat(fd, c"".into(), arguments, variables, libc::AT_EMPTY_PATH) }
}

#[hook]
pub unsafe fn execvpe(file: CPath<'_>, arguments: Strings, variables: Strings) -> c_int {
    // SAFETY: both arrays are null-terminated, and so is the one that is made for the shell.
    unsafe {
        if start::setup_for(file.bytes()).is_none() {
            return execvpe::real(file, arguments, variables);
        }
        reply(program::search(file, |path| {
            execve(path, arguments, variables);
            if errno::get() == libc::ENOEXEC {
                let rest = strings(arguments).skip(1).map(std::ffi::CStr::as_ptr);
                let for_shell: Vec<_> =
                    [c"/bin/sh".as_ptr(), path.as_ptr()].into_iter().chain(rest).chain([std::ptr::null()]).collect();
                execve(c"/bin/sh".into(), for_shell.as_ptr(), variables);
            }
            Err(errno::last())
        }))
    }
}

#[hook(alone)]
pub unsafe fn execv(path: CPath<'_>, arguments: Strings) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { execve(path, arguments, environment::current()) }
}

#[hook(alone)]
pub unsafe fn execvp(file: CPath<'_>, arguments: Strings) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { execvpe(file, arguments, environment::current()) }
}

#[hook(version = version::POSIX_SPAWN)]
pub unsafe fn posix_spawn(
    child: *mut c_int,
    path: CPath<'_>,
    actions: *const ActionList,
    attributes: *const c_void,
    arguments: Strings,
    variables: Strings,
) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |path: CPath<'_>, actions, arguments, variables| unsafe {
        posix_spawn::real(child, path, actions, attributes, arguments, variables)
    };
    match start::setup_for(path.bytes()) {
        // SAFETY: it asks no more of its arguments than this call does.
        Some(_) => unsafe { spawn(|find| find(path), actions, (arguments, variables), real) },
        None => real(path, actions, arguments, variables),
    }
}

#[hook(version = version::POSIX_SPAWN)]
pub unsafe fn posix_spawnp(
    child: *mut c_int,
    file: CPath<'_>,
    actions: *const ActionList,
    attributes: *const c_void,
    arguments: Strings,
    variables: Strings,
) -> c_int {
    if start::setup_for(file.bytes()).is_none() {
        // SAFETY: the program's own arguments are passed on.
        return unsafe { posix_spawnp::real(child, file, actions, attributes, arguments, variables) };
    }
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |path: CPath<'_>, actions, arguments, variables| unsafe {
        posix_spawn::real(child, path, actions, attributes, arguments, variables)
    };
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe {
        spawn(|find| program::search(file, |path| find(path)?.if_executable()), actions, (arguments, variables), real)
    }
}

/// For a weak reference to `pidfd_spawn` before glibc 2.39. It says the same on a kernel that is too old.
fn cannot_spawn(_: *mut c_int, _: CPath<'_>, _: *const ActionList, _: *const c_void, _: Strings, _: Strings) -> c_int {
    libc::ENOSYS
}

#[hook(otherwise = cannot_spawn)]
pub unsafe fn pidfd_spawn(
    child: *mut c_int,
    path: CPath<'_>,
    actions: *const ActionList,
    attributes: *const c_void,
    arguments: Strings,
    variables: Strings,
) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |path: CPath<'_>, actions, arguments, variables| unsafe {
        pidfd_spawn::real(child, path, actions, attributes, arguments, variables)
    };
    match start::setup_for(path.bytes()) {
        // SAFETY: it asks no more of its arguments than this call does.
        Some(_) => unsafe { spawn(|find| find(path), actions, (arguments, variables), real) },
        None => real(path, actions, arguments, variables),
    }
}

#[hook(otherwise = cannot_spawn)]
pub unsafe fn pidfd_spawnp(
    child: *mut c_int,
    file: CPath<'_>,
    actions: *const ActionList,
    attributes: *const c_void,
    arguments: Strings,
    variables: Strings,
) -> c_int {
    if start::setup_for(file.bytes()).is_none() {
        // SAFETY: the program's own arguments are passed on.
        return unsafe { pidfd_spawnp::real(child, file, actions, attributes, arguments, variables) };
    }
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let real = |path: CPath<'_>, actions, arguments, variables| unsafe {
        pidfd_spawn::real(child, path, actions, attributes, arguments, variables)
    };
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe {
        spawn(|find| program::search(file, |path| find(path)?.if_executable()), actions, (arguments, variables), real)
    }
}

#[hook]
pub unsafe fn system(command: CPath<'_>) -> c_int {
    prepare_shell();
    // SAFETY: the program's own arguments are passed on.
    unsafe { system::real(command) }
}

#[hook]
pub unsafe fn popen(command: CPath<'_>, mode: CPath<'_>) -> *mut libc::FILE {
    prepare_shell();
    // SAFETY: the program's own arguments are passed on.
    unsafe { popen::real(command, mode) }
}

#[hook]
pub unsafe fn daemon(keep_folder: c_int, keep_descriptors: c_int) -> c_int {
    // SAFETY: the program's own arguments are passed on.
    let outcome = unsafe { daemon::real(keep_folder, keep_descriptors) };
    base_folder::working_directory_changed();
    outcome
}

/// The environment follows the null that ends the arguments.
unsafe extern "C-unwind" fn execve_from_list(path: CPath<'_>, arguments: Strings) -> c_int {
    // SAFETY: that is `execle`'s contract.
    unsafe { execve(path, arguments, *arguments.add(strings(arguments).count() + 1).cast()) }
}

list_hooks! {
    execl => execv;
    execlp => execvp;
    execle => execve_from_list;
}

fn before_vfork(_: &mut Arguments) -> Option<usize> {
    prepare_clone(VFORK)
}

fn before_fork(_: &mut Arguments) -> Option<usize> {
    prepare_clone(0)
}

fn before_clone(arguments: &mut Arguments) -> Option<usize> {
    prepare_clone(arguments[2])
}

trampolines! {
    vfork | __vfork => before_vfork;
    _Fork => before_fork;
    clone => before_clone;
}
