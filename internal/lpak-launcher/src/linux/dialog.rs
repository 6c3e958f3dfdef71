//! The desktop's own dialogs, through whichever program for them it has.

use std::process::{Command, Stdio};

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
