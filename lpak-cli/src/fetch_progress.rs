//! Shows a fetch on stderr, to a person or to a launcher.

use std::io::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use lpak_format::text::printable;
use lpak_remote::{Client, ErrorKind, Fetched, Progress};
use serde_json::{Value, json};

use crate::output::{self, FAILED};

const BETWEEN_LINES: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Style {
    /// A bar, on a terminal only
    Bar,
    /// A JSON line for each step, warning and error
    Json,
}

impl Style {
    /// A failure to make the `client` is shown as any other.
    pub fn fetch(self, client: Result<Client>, globs: &[&str]) -> Result<Fetched> {
        match self {
            Style::Bar => Ok(with_bar(client?).fetch(globs)?),
            Style::Json => match client.and_then(|client| Ok(with_lines(client).fetch(globs)?)) {
                Ok(fetched) => {
                    tell(json!({"event": "done", "received_bytes": fetched.received_bytes}));
                    Ok(fetched)
                }
                Err(cause) => {
                    let kind = cause.downcast_ref().map_or(ErrorKind::InvalidInput, lpak_remote::Error::kind);
                    tell(json!({"event": "error", "code": kind.code(), "message": cause.to_string()}));
                    Err(FAILED.into())
                }
            },
        }
    }
}

fn with_bar(client: Client) -> Client {
    let bar = output::progress_bar();
    let bar_to_hide = bar.clone();
    client.on_warning(move |warning| bar_to_hide.suspend(|| output::warn(warning))).on_progress(move |progress| {
        let name = printable(&progress.name);
        bar.set_length(progress.overall_total);
        bar.set_position(progress.overall_done);
        if bar.message() != name {
            bar.set_message(name.into_owned());
        }
        ControlFlow::Continue(())
    })
}

/// A step gets a line when it starts and when it ends, and a few each second between.
fn with_lines(client: Client) -> Client {
    let (mut last_state, mut last_time) = (None, Instant::now());
    client.on_warning(|warning| tell(json!({"event": "warning", "message": warning}))).on_progress(move |progress| {
        let Progress { name, done, total, number, count, overall_done, overall_total, .. } = progress;
        let state = Some((step(progress), name.clone(), *total, done == total));
        if state != last_state || last_time.elapsed() >= BETWEEN_LINES {
            tell(json!({
                "event": step(progress), "name": name, "done": done, "total": total, "number": number, "count": count,
                "overall_done": overall_done, "overall_total": overall_total,
            }));
            (last_state, last_time) = (state, Instant::now());
        }
        ControlFlow::Continue(())
    })
}

fn step(progress: &Progress) -> &'static str {
    match progress {
        Progress { number: 0, .. } => "metadata",
        Progress { is_rebuilding: true, .. } => "rebuild",
        _ => "download",
    }
}

fn tell(line: Value) {
    let line = output::printable_json(&line.to_string());
    let _no_one_to_tell = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
