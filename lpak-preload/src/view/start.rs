//! The constructor: finds the index, mounts it, and settles where the tree appears.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use lpak_reader::internal::{self, Host, Launch, TREE_VARIABLE, Tree};
use lpak_reader::{Error, Vfs};
use once_cell::race::OnceBox;

use super::base_folder;
use super::roots::{self, Roots};
use crate::base::errno::{self, contained};
use crate::base::slot::{Latest, Reading};
use crate::base::{bypass, hook, kernel};
use crate::children::environment::{self, Inheritance, OwnLibrary};
use crate::files::served;

/// What is settled once for a process.
pub struct Setup {
    pub roots: Roots,
    /// What packed files give as their device and owner.
    pub device: u64,
    pub owner: (u32, u32),
    /// `None` if there is no index to hand on.
    pub inheritance: Option<Inheritance>,
}

/// The tree at one moment.
pub struct View {
    pub tree: Arc<Tree>,
    pub setup: &'static Setup,
    /// Home's real path.
    pub home: Option<Vec<u8>>,
}

const NEW: u8 = 0;
const STARTING: u8 = 1;
const STARTED: u8 = 2;

static PHASE: AtomicU8 = AtomicU8::new(NEW);
static SETUP: OnceBox<Setup> = OnceBox::new();
static VIEW: Latest<View> = Latest::new();
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

/// Numbered, so that it runs before the C API's constructor, which then finds the tree mounted.
#[cfg(not(test))]
#[used]
#[unsafe(link_section = ".init_array.00200")]
static CONSTRUCTOR: extern "C" fn() = start;

/// Lets a second copy of the shim in a process see that it is the second.
#[cfg(not(test))]
#[unsafe(no_mangle)]
static lpak_preload_present: u8 = 1;

/// `None` if every call is to go straight to libc.
#[inline]
pub fn setup() -> Option<&'static Setup> {
    SETUP.get().filter(|_| IS_ACTIVE.load(Acquire) && !bypass::is_on())
}

/// As [`setup`], for a hook that another library's constructor may call before ours has run.
#[inline]
pub fn setup_for(path: &[u8]) -> Option<&'static Setup> {
    if PHASE.load(Acquire) != STARTED {
        start_early(path);
    }
    setup()
}

#[inline]
pub fn view() -> Option<Reading<'static, View>> {
    VIEW.read()
}

#[cold]
fn start_early(path: &[u8]) {
    // An allocator that is starting up reads only these, and mounting would call it again.
    let is_system = ["/proc/", "/sys/", "/etc/", "/dev/"].iter().any(|top| path.starts_with(top.as_bytes()));
    if !is_system && !bypass::is_on() && !environment::current().is_null() {
        start();
    }
}

extern "C" fn start() {
    if PHASE.compare_exchange(NEW, STARTING, Acquire, Acquire).is_err() {
        while PHASE.load(Acquire) != STARTED {
            rustix::thread::sched_yield();
        }
        return;
    }
    let outcome = bypass::during(|| contained(|| Ok(set_up())));
    PHASE.store(STARTED, Release);
    match outcome {
        Ok(Ok(())) => {}
        Ok(Err(cause)) => exit_misconfigured(&cause),
        Err(cause) => exit_misconfigured(&std::io::Error::from(cause).into()),
    }
}

/// Skips exit handlers, which may belong to libraries whose constructors have not finished.
fn exit_misconfigured(cause: &Error) -> ! {
    kernel::complain(format_args!("{cause}"));
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(internal::MISCONFIGURED) }
}

fn set_up() -> Result<(), Error> {
    static HOST: Host = Host { enter_bypass: bypass::enter, leave_bypass: bypass::leave, tree_changed: publish };
    let library = OwnLibrary::find();
    let wants_real = env::var_os("LPAK_FD").is_some_and(|tier| tier.eq_ignore_ascii_case("real"));
    if wants_real || served::program_uses_io_uring() {
        served::stop_serving();
    }
    hook::resolve_all();
    internal::set_host(&HOST);
    if !library.is_first {
        lpak_reader::clear_global();
        return Ok(());
    }

    let given = given_launch(library.is_preloaded)?;
    let mut launch = given.clone().unwrap_or_default();
    let vfs = launch.mount()?;
    if !launch.is_inherited {
        vfs.warnings().iter().for_each(|warning| kernel::complain(format_args!("warning: {warning}")));
        settle_roots(&mut launch, &vfs)?;
    }
    let roots = Roots::new(&launch.roots);
    let device = kernel::real_folder(kernel::nearest_real_folder(roots.first())).map_or(0, |folder| folder.st_dev);
    let owner = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let inheritance = given.map(|_| Inheritance::announce(&Launch { is_inherited: true, ..launch }, &library));
    IS_ACTIVE.store(inheritance.is_some(), Relaxed);
    SETUP.get_or_init(|| Box::new(Setup { roots, device, owner, inheritance }));
    lpak_reader::set_global(vfs);
    base_folder::working_directory_changed();
    served::watch_forks();
    crate::children::watch_forks();
    publish();
    Ok(())
}

/// What `lpak run` or a parent passed on, unless `LPAK_INDEX` has been changed since. Otherwise the index found.
fn given_launch(is_preloaded: bool) -> Result<Option<Launch>, Error> {
    let index_variable = env::var_os("LPAK_INDEX").filter(|path| !path.is_empty()).map(PathBuf::from);
    let passed = env::var_os(TREE_VARIABLE).and_then(|text: OsString| Launch::decode(&text));
    if let Some(passed) = passed.filter(|passed| index_variable.is_none() || passed.index_variable == index_variable) {
        return Ok(Some(passed));
    }
    let index = internal::discover(is_preloaded).map(std::path::absolute).transpose()?;
    Ok(index.map(|index| Launch { index: Some(index), index_variable, ..Launch::default() }))
}

fn settle_roots(launch: &mut Launch, vfs: &Vfs) -> Result<(), Error> {
    let tree = internal::tree(vfs);
    launch.roots.extend_from_slice(tree.roots());
    if launch.roots.is_empty() {
        if let Some(home) = tree.home() {
            let moved = std::fs::create_dir_all(home).and_then(|()| env::set_current_dir(home));
            moved.map_err(|cause| {
                internal::error(
                    lpak_reader::ErrorKind::Io,
                    format_args!("cannot move to home {}: {cause}", home.display()),
                )
            })?;
            environment::set_variable(b"PWD", &roots::canonical(home));
            launch.roots.push(home.to_owned());
        }
        let has_sources = launch.index.is_some() || !launch.packs.is_empty() || !launch.gamedirs.is_empty();
        let anchor = if has_sources { launch.index.clone() } else { env::current_exe().ok() };
        launch
            .roots
            .extend(anchor.and_then(|file| Some(file.parent()?.to_owned())).into_iter().chain(env::current_dir().ok()));
    }
    // A shell spells the working directory as it was reached, and programs build paths from that.
    if let Some(logical) =
        env::var_os("PWD").map(PathBuf::from).filter(|path| path.is_absolute() && !launch.roots.contains(path))
    {
        let real = roots::canonical(&logical);
        if launch.roots.iter().any(|root| roots::canonical(root) == real) {
            launch.roots.push(logical);
        }
    }
    launch.roots.dedup();
    Ok(())
}

/// Shows the hooks the process-wide tree as it is now. The reader calls this after a change to any tree.
fn publish() {
    static PUBLISHING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let Some(setup) = SETUP.get() else { return };
    let _one_at_a_time = PUBLISHING.lock();
    let Ok(tree) = lpak_reader::global().map(|vfs| internal::tree(&vfs)) else { return };
    if !tree.layers.is_empty() {
        IS_ACTIVE.store(true, Release);
    }
    let home = tree.home().map(roots::canonical);
    if !VIEW.replace(View { tree, setup, home }) {
        kernel::complain(format_args!("cannot show a new mount to plain file calls: {}", errno::Errno::BUSY));
    }
}
