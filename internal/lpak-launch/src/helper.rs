//! Helper processes, which serve a program and outlive lpak's own. Forking is sound only in a process with one thread.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, PidfdFlags, Resource, Rlimit, WaitOptions};

const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// A child has only the thread that forked, so a lock that another thread held would stay locked in it.
pub fn require_one_thread() -> io::Result<()> {
    // Not /proc/self/task, which under qemu-user lists the emulator's own threads too.
    let status = std::fs::read("/proc/self/stat")
        .map_err(|cause| io::Error::new(cause.kind(), format!("cannot read /proc/self/stat: {cause}")))?;
    match thread_count(&status) {
        Some(0 | 1) => Ok(()),
        Some(count) => Err(io::Error::other(format!("cannot start the server from a process with {count} threads"))),
        None => Err(io::Error::other("cannot find the number of threads in /proc/self/stat")),
    }
}

/// It is the 20th field. The second is the program's name, in brackets, which may hold any bytes.
fn thread_count(status: &[u8]) -> Option<u32> {
    let after_name = status.rsplit(|byte| *byte == b')').next()?;
    str::from_utf8(after_name).ok()?.split_whitespace().nth(17)?.parse().ok()
}

/// Runs `work` in a child, and waits for that.
///
/// # Safety
///
/// The process must have one thread.
unsafe fn fork(work: impl FnOnce()) -> io::Result<()> {
    // SAFETY: with one thread, the child may do all that the parent could.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            // SAFETY: it has no preconditions. The parent's buffers and destructors must not run twice.
            unsafe { libc::_exit(0) }
        }
        child => {
            // If SIGCHLD is ignored, this waits and then fails.
            let _ = rustix::process::waitpid(Pid::from_raw(child), WaitOptions::empty());
            Ok(())
        }
    }
}

/// How a child tells its parent that it is ready, or why not.
pub struct Report(PipeWriter);

impl Report {
    /// Gives back what is in `outcome`, for the child to go on with.
    pub fn send<T>(mut self, outcome: io::Result<T>) -> Option<T> {
        let text = outcome.as_ref().map_or_else(ToString::to_string, |_| "\0".into());
        let _the_parent_may_be_gone = self.0.write_all(text.as_bytes());
        outcome.ok()
    }
}

/// Waits for the report of the process that `start` gives it to.
pub fn with_report(start: impl FnOnce(Report) -> io::Result<()>) -> io::Result<()> {
    let ((mut reader, writer), mut text) = (io::pipe()?, String::new());
    start(Report(writer))?;
    reader.read_to_string(&mut text)?;
    match text.as_str() {
        "\0" => Ok(()),
        "" => Err(io::Error::other("a helper process ended early")),
        why => Err(io::Error::other(why)),
    }
}

/// Tries something that cannot be undone.
///
/// # Safety
///
/// The process must have one thread.
pub unsafe fn try_in_child(attempt: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    // SAFETY: the caller has one thread.
    with_report(|report| unsafe { fork(|| _ = report.send(attempt())) })
}

impl AsRawFd for Report {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

/// Runs `serve` in a process that the program cannot wait for, and that its terminal's signals do not reach. It keeps
/// only stderr and the descriptors in `kept`, so that it holds open none of the program's pipes.
///
/// # Safety
///
/// The process must have one thread. `serve` must use no descriptor that is open now, but for those that it keeps.
pub unsafe fn start_server(kept: &[RawFd], serve: impl FnOnce()) -> io::Result<()> {
    // A process that adopts orphans would get the server back as its child.
    let adopts_orphans = rustix::process::child_subreaper()?;
    rustix::process::set_child_subreaper(None)?;
    let fork_again = || {
        // SAFETY: the child of a fork has one thread.
        if unsafe { libc::fork() } == 0 && detach(kept).is_ok() {
            serve();
        }
    };
    // SAFETY: the caller has one thread.
    let outcome = unsafe { fork(fork_again) };
    rustix::process::set_child_subreaper(adopts_orphans)?;
    outcome
}

fn detach(kept: &[RawFd]) -> io::Result<()> {
    rustix::process::setsid()?;
    // At logout every process is signalled at once, and the game may answer by saving.
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT] {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    // SAFETY: nor does the default. The server waits for its helpers, which it cannot if this is ignored.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    std::env::set_current_dir("/")?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null).and_then(|()| rustix::stdio::dup2_stdout(&null))?;
    drop(null);
    let names = std::fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let open: Vec<RawFd> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2 && !kept.contains(descriptor)) {
        // SAFETY: whatever owns it is never used or dropped in this process.
        unsafe { libc::close(descriptor) };
    }
    prepare_to_serve();
    Ok(())
}

/// One process opens the files of many, and a write past a limit must fail rather than end it.
pub fn prepare_to_serve() {
    let maximum = rustix::process::getrlimit(Resource::Nofile).maximum;
    let _fewer_may_do = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Those whom a helper serves: the program that this process becomes, and whatever has its mark in the environment.
pub struct Users {
    program: Pid,
    /// It wakes the helper when the program ends. Some containers forbid it.
    watch: Option<OwnedFd>,
    /// The variable to put in the program's environment.
    pub mark: (&'static str, String),
}

impl Users {
    /// With a mark that no other run has.
    pub fn of_this_process(variable: &'static str) -> Users {
        let (program, time) = (rustix::process::getpid(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
        let watch = rustix::process::pidfd_open(program, PidfdFlags::empty()).ok();
        Users { program, watch, mark: (variable, format!("{}.{}", program.as_raw_pid(), time.as_nanos())) }
    }

    /// The mark, as the environment has it.
    pub fn entry(&self) -> String {
        format!("{}={}", self.mark.0, self.mark.1)
    }

    /// What the helper has to keep open in order to [`wait`](Users::wait).
    pub fn descriptor(&self) -> Option<RawFd> {
        self.watch.as_ref().map(AsRawFd::as_raw_fd)
    }

    /// Returns when the last of them has ended.
    pub fn wait(&self) {
        match &self.watch {
            Some(watch) => {
                while poll(&mut [PollFd::new(watch, PollFlags::IN)], None) == Err(rustix::io::Errno::INTR) {}
            }
            None => {
                while rustix::process::test_kill_process(self.program).is_ok() {
                    std::thread::sleep(BETWEEN_LOOKS);
                }
            }
        }
        let entry = self.entry();
        let is_marked = |process: std::fs::DirEntry| {
            std::fs::read(process.path().join("environ"))
                .is_ok_and(|all| all.split(|byte| *byte == 0).any(|own| own == entry.as_bytes()))
        };
        let is_any_marked = || std::fs::read_dir("/proc").is_ok_and(|all| all.flatten().any(is_marked));
        // A process shows no environment while it is in `exec`, so one look is not enough.
        loop {
            let is_in_use = is_any_marked() || {
                std::thread::sleep(BETWEEN_LOOKS / 10);
                is_any_marked()
            };
            if !is_in_use {
                return;
            }
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::thread_count;

    #[test]
    fn threads_are_counted_whatever_the_program_is_called() {
        assert_eq!(thread_count(b"7 (a) 1 \xff) S 1 7 7 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 3 0 555\n"), Some(3));
        assert_eq!(thread_count(b"7 (a) S 1"), None);
    }
}
