//! Paths that lead to open files for as long as the game or any of its children runs.
//!
//! The game's own descriptors would not do: it may close them, and its children get none. So a helper holds the files, and
//! `/proc` leads to them there. It does so for a file in memory too, and after a file has been moved or replaced.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::PathBuf;

use lpak_launch::HELD_VARIABLE;
use lpak_launch::helper::{Users, start_server};

pub(super) struct Holder {
    folder: PathBuf,
    /// To put in the program's environment.
    pub(super) variable: (&'static str, String),
}

impl Holder {
    /// # Safety
    ///
    /// The process must have one thread.
    #[allow(unsafe_code)]
    pub(super) unsafe fn start(files: &[BorrowedFd<'_>]) -> io::Result<Holder> {
        let ((mut reader, mut writer), users) = (io::pipe()?, Users::of_this_process(HELD_VARIABLE));
        let kept = files.iter().map(AsRawFd::as_raw_fd).chain(users.descriptor()).chain([writer.as_raw_fd()]);
        let (kept, served) = (Vec::from_iter(kept), &users);
        let hold = move || {
            let _only_shown_in_lists = rustix::thread::set_name(c"lpak-holder");
            let _a_pipe_stays_open_a_moment_longer = File::open("/dev/null").map(rustix::stdio::dup2_stderr);
            // `/proc` may number processes otherwise than `getpid` does.
            let told = std::fs::read_link("/proc/self").and_then(|own| write!(writer, "{}", own.display()));
            drop(writer);
            if told.is_ok() {
                served.wait();
            }
        };
        // SAFETY: the caller has one thread, and the helper uses only the descriptors in `kept`.
        unsafe { start_server(&kept, hold) }?;
        let mut process = String::new();
        if reader.read_to_string(&mut process)? == 0 {
            return Err(io::Error::other("a helper process ended early"));
        }
        Ok(Holder { folder: format!("/proc/{process}/fd").into(), variable: users.mark })
    }

    pub(super) fn path_of(&self, file: &impl AsRawFd) -> PathBuf {
        self.folder.join(file.as_raw_fd().to_string())
    }
}
