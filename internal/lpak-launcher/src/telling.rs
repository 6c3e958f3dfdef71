//! Reaches the player, who may have no terminal.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lpak_format::text::printable;

#[cfg(target_os = "linux")]
use crate::linux::dialog;
#[cfg(windows)]
use crate::windows::dialog;

/// A log that is larger starts again.
const MAX_LOG_SIZE: u64 = 1 << 20;
/// A dialog with more would not fit on the screen.
const MAX_DIALOG_LINES: usize = 12;

#[derive(Clone)]
pub(crate) struct Teller {
    /// What the player knows the game as.
    pub(crate) title: String,
    /// Found first, since the bundle's variables may move it.
    log: Option<PathBuf>,
}

impl Teller {
    pub(crate) fn new(launcher: &Path) -> Teller {
        let title = launcher.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let folder = dirs::state_dir().or_else(dirs::data_local_dir);
        Teller { log: folder.map(|folder| folder.join("lpak").join(format!("{title}.log"))), title }
    }

    /// Gives the log's path, if the line is in it.
    fn tell(&self, line: &str) -> Option<&Path> {
        let line = printable(line);
        let _no_one_to_tell = io::stderr().write_all(format!("lpak: {line}\n").as_bytes());
        let path = self.log.as_deref()?;
        lpak_files::make_folder_all(path.parent()?, &mut Vec::new()).ok()?;
        if path.metadata().is_ok_and(|found| found.len() > MAX_LOG_SIZE) {
            let _it_only_grows = lpak_files::rename(path, &path.with_extension("old.log"));
        }
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut log = File::options().append(true).create(true).open(path).ok()?;
        log.write_all(format!("[{time}] {line}\n").as_bytes()).ok().map(|()| path)
    }

    pub(crate) fn inform(&self, text: &str) {
        self.tell(text);
    }

    pub(crate) fn warn(&self, text: &str) {
        self.tell(&format!("warning: {text}"));
    }

    pub(crate) fn error(&self, text: &str) {
        let log = text.lines().map(|line| self.tell(line)).fold(None, Option::or);
        if dialog::is_needed() {
            let mut lines =
                Vec::from_iter(text.lines().take(MAX_DIALOG_LINES).map(|line| printable(line).into_owned()));
            lines.extend(log.map(|path| format!("\nThis is also in {}", path.display())));
            dialog::error(&self.title, &lines.join("\n"));
        }
    }
}
