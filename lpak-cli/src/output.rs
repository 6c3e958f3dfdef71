//! Results go to stdout; warnings, errors and progress to stderr.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lpak_archive::Hint;
use lpak_format::secret::redacted;
pub use lpak_format::text::size;
use lpak_format::text::{is_unprintable, printable};
use lpak_reader::Vfs;
use lpak_reader::unstable::tree::snapshot;

/// Ends the command with this exit status. Whatever there was to say has been said.
#[derive(Debug)]
pub struct Status(pub u8);

pub const FAILED: Status = Status(1);

impl Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "exit status {}", self.0)
    }
}

impl std::error::Error for Status {}

pub struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    is_closed: bool,
}

impl Output {
    pub fn new() -> Output {
        Output { stdout: BufWriter::with_capacity(1 << 16, io::stdout().lock()), is_closed: false }
    }

    /// Whether the reader has gone. That is no error, and the rest of the command's work still counts.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match if self.is_closed { Ok(()) } else { write(&mut self.stdout) } {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            written => written.map_err(|cause| anyhow!("cannot write the output: {cause}"))?,
        }
        Ok(())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(|out| out.write_all(bytes))
    }

    /// One line, whatever control characters the text has.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        self.write(|out| writeln!(out, "{}", printable(&text.to_string())))
    }

    pub fn json(&mut self, value: &serde_json::Value) -> Result<()> {
        self.write(|out| writeln!(out, "{}", printable_json(&format!("{value:#}"))))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.write(|out| out.flush())
    }
}

/// JSON lets C1 and bidirectional controls stand in a string as they are. They mean the same as escapes.
pub fn printable_json(json: &str) -> String {
    let mut text = String::new();
    for character in json.chars() {
        if character != '\n' && is_unprintable(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text
}

fn tell(label: &str, text: impl Display) {
    let text = text.to_string();
    // With stderr closed there is no one to tell.
    let _ = io::stderr().write_all(format!("lpak: {label}{}\n", printable(&redacted(&text))).as_bytes());
}

pub fn error(text: impl Display) {
    tell("", text);
}

/// An error and its causes. One of lpak's own has its cause in its message already.
pub fn explain(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        let wrapped = cause.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        let own: &(dyn std::error::Error + 'static) = wrapped.map_or(cause, |wrapped| wrapped);
        let worded = own.downcast_ref().map(|own: &lpak_reader::Error| own.message().worded(Hint::in_command));
        parts.push(worded.unwrap_or_else(|| cause.to_string()));
        if own.is::<lpak_reader::Error>() || own.is::<lpak_writer::Error>() || own.is::<lpak_remote::Error>() {
            break;
        }
    }
    parts.join(": ")
}

pub fn warn(text: impl Display) {
    tell("warning: ", text);
}

/// What mounting skipped or doubted.
pub fn warn_about_mounts(vfs: &Vfs) {
    snapshot(vfs).warnings().iter().for_each(|warning| warn(warning.worded(Hint::in_command)));
}

pub fn hint(text: impl Display) {
    tell("hint: ", text);
}

/// For a mistake in the arguments that clap cannot see.
pub fn bad_usage(text: impl Display) -> anyhow::Error {
    error(format_args!("{text} (see --help)"));
    Status(2).into()
}

/// As clap would end, but what it repeats of the arguments cannot drive a terminal, or give a key away.
pub fn refuse_arguments(cause: clap::Error) -> anyhow::Error {
    if !cause.use_stderr() {
        cause.exit();
    }
    let lines =
        String::from_iter(redacted(&cause.render().to_string()).lines().map(|line| format!("{}\n", printable(line))));
    let _no_one_to_tell = io::stderr().write_all(lines.as_bytes());
    Status(2).into()
}

/// Shown only on a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta} {msg}");
    ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}

pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
