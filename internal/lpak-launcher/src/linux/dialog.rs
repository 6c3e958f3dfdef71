//! The desktop's own dialogs, through whichever program for them it has.

use std::io::{self, IsTerminal, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// A dialog that ends sooner was not closed by anyone: it had no display.
const TIME_TO_OPEN: Duration = Duration::from_secs(1);

pub(crate) fn is_needed() -> bool {
    !(io::stderr().is_terminal() || io::stdout().is_terminal() || io::stdin().is_terminal())
}

/// kdialog guesses whether a text is markup, and takes a backslash for an escape.
fn as_markup(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "&#92;").replace('\n', "<br>");
    format!("<qt>{escaped}</qt>")
}

pub(crate) fn error(title: &str, text: &str) {
    let (mut zenity, mut kdialog) = (Command::new("zenity"), Command::new("kdialog"));
    zenity.args(["--error", "--no-markup", &format!("--title={title}"), &format!("--text={text}")]);
    kdialog.args(["--error", &as_markup(text), &format!("--title={title}")]);
    let show = |dialog: &mut Command| dialog.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    let _the_log_has_it = show(&mut zenity).or_else(|_| show(&mut kdialog));
}

pub(crate) struct ProgressDialog {
    process: Child,
    opened: Instant,
    /// Whether it has a bar, and was seen to stay open.
    can_cancel: bool,
    percent: Option<u8>,
}

impl ProgressDialog {
    /// kdialog's bar is driven through D-Bus, so there it is only a notice.
    pub(crate) fn open(title: &str) -> Option<ProgressDialog> {
        let (mut zenity, mut kdialog) = (Command::new("zenity"), Command::new("kdialog"));
        zenity.args(["--progress", "--text=Downloading the game", &format!("--title={title}")]).stdin(Stdio::piped());
        kdialog
            .args(["--passivepopup", "Downloading the game", "86400", &format!("--title={title}")])
            .stdin(Stdio::null());
        let spawn = |dialog: &mut Command| dialog.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let process = spawn(&mut zenity).or_else(|_| spawn(&mut kdialog)).ok()?;
        Some(ProgressDialog { process, opened: Instant::now(), can_cancel: false, percent: None })
    }

    /// False if the player has cancelled it.
    pub(crate) fn show(&mut self, percent: u8) -> bool {
        // At 100, zenity would offer to close.
        if let Some(input) = self.process.stdin.as_mut().filter(|_| self.percent.replace(percent) != Some(percent)) {
            let _its_status_tells = writeln!(input, "{}", percent.min(99));
        }
        let status = self.process.try_wait().ok().flatten();
        self.can_cancel |= status.is_none() && self.process.stdin.is_some() && self.opened.elapsed() > TIME_TO_OPEN;
        !(self.can_cancel && status.is_some_and(|status| status.code() == Some(1)))
    }
}

impl Drop for ProgressDialog {
    fn drop(&mut self) {
        let _it_may_have_ended = self.process.kill().and_then(|()| self.process.wait());
    }
}
