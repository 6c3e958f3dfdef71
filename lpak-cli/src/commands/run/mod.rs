#[cfg(has_shim)]
mod launching;

use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The index to mount [default: packs.index]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pack", "gamedir"])]
    index: Option<PathBuf>,
    /// Mount these sources, lowest first, in place of an index
    #[arg(long, value_name = "SOURCE", num_args = 1..)]
    pack: Vec<PathBuf>,
    /// Mount a Quake-style game folder, beneath any --pack
    #[arg(long, value_name = "DIR")]
    gamedir: Vec<PathBuf>,
    /// Where the tree appears [default: the index's roots, or else its folder and the working directory]
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// The program and its arguments. For Steam: lpak run -- %command%
    #[arg(required = true, trailing_var_arg = true)]
    program: Vec<OsString>,
}

#[cfg(has_shim)]
pub use launching::{exec_under_shim, run};

#[cfg(not(has_shim))]
pub fn run(_: Arguments) -> anyhow::Result<()> {
    crate::shim::find().map(drop)
}
