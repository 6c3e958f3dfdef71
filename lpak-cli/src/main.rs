//! The `lpak` command.

#![forbid(unsafe_code)]

mod changes;
mod commands;
mod gathering;
mod interrupt;
mod output;
#[cfg(has_shim)]
mod program;
mod repacking;
mod shim;
mod source;

use std::process::ExitCode;

use clap::Parser;

use crate::output::{Output, Status};

/// Packs a game's assets into one memory-mapped file, and serves them as if they were loose.
///
/// Exit status: 0 done, 1 failed or not found, 2 bad usage. `run` gives 78 if a source will not mount.
#[derive(Parser)]
#[command(name = "lpak", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut out = Output::new();
    let outcome = command.run(&mut out);
    let flushed = out.flush();
    interrupt::end_if_interrupted();
    let Err(cause) = outcome.and(flushed) else { return ExitCode::SUCCESS };
    let status = cause.downcast_ref::<Status>();
    if status.is_none() {
        output::error(format_args!("{cause:#}"));
    }
    status.map_or(ExitCode::FAILURE, |status| status.0.into())
}
