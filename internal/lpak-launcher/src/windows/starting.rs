use std::convert::Infallible;
use std::ffi::OsString;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command};

use lpak_archive::Hint;
use lpak_reader::Vfs;
use lpak_reader::unstable::tree::snapshot;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::core::BOOL;

use crate::failure::{Failure, Result};
use crate::install::Install;
use crate::telling::Teller;

/// The game gets Ctrl-C too, and decides what it means.
extern "system" fn leave_to_game(_event: u32) -> BOOL {
    1
}

/// Whoever ends the launcher means the game. What the game has started, such as a browser, stays.
fn end_with_launcher(game: &Child) {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    // SAFETY: the limits are of the size given. The job stays open until this process ends, and a null one only fails.
    unsafe {
        let job = CreateJobObjectW(std::ptr::null(), std::ptr::null());
        SetInformationJobObject(
            job,
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        );
        AssignProcessToJobObject(job, game.as_raw_handle());
    }
}

/// Returns only if the game cannot start.
///
/// # Safety
///
/// It asks nothing here, but does on Linux.
pub(crate) unsafe fn start(install: &Install, players_arguments: &[OsString], teller: &Teller) -> Result<Infallible> {
    let settings = &install.settings;
    for warning in snapshot(&Vfs::from_index(&install.index)?).warnings() {
        teller.warn(&warning.worded(Hint::in_command));
    }
    let cannot_run = |cause| Failure::cannot_run(&settings.program, cause);
    let mut command = Command::new(install.folder.join(install.stored_name()));
    let mut game = command.args(&settings.arguments).args(players_arguments).spawn().map_err(cannot_run)?;
    end_with_launcher(&game);
    // SAFETY: the handler is a function that lasts.
    unsafe { SetConsoleCtrlHandler(Some(leave_to_game), 1) };
    std::process::exit(game.wait().map_err(cannot_run)?.code().unwrap_or(1))
}
