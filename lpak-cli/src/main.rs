//! The `lpak` command.

mod commands;
mod compressing;
mod fetch_progress;
mod gathering;
mod interrupt;
mod keys;
mod output;
mod overwriting;
#[cfg(has_shim)]
mod program;
mod shim;
mod slips;
mod source;
mod trace_file;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::output::{Output, Status};

fn main() -> ExitCode {
    let mut out = Output::new();
    let outcome = Cli::try_parse().map_err(output::refuse_arguments).and_then(|cli| cli.command.run(&mut out));
    let flushed = out.flush();
    interrupt::end_if_interrupted();
    let Err(cause) = outcome.and(flushed) else { return ExitCode::SUCCESS };
    let status = cause.downcast_ref::<Status>();
    if status.is_none() {
        output::error(output::explain(&cause));
    }
    slips::advice(&Vec::from_iter(std::env::args_os().skip(1))).inspect(|advice| output::hint(advice));
    status.map_or(ExitCode::FAILURE, |status| status.0.into())
}
