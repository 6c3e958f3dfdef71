mod bundle;
mod cat;
mod conflicts;
mod diff;
mod extract;
mod fetch;
mod info;
mod keygen;
mod ls;
mod manual;
mod mount;
mod pack;
mod publish;
mod run;
mod sign;
mod site;
mod verify;
mod which;

use anyhow::Result;
use clap::CommandFactory;

use crate::output::Output;

const FIRST_STEPS: &str = "\
First steps:
  lpak pack assets                       Write game.lpak
  lpak run --pack game.lpak -- ./game    Run the game from it, with no assets folder
  lpak bundle game assets -o dist        Make a folder that players can run";

/// Packs a game's assets into one memory-mapped file, and serves them as if they were loose.
///
/// Exit status: 0 done, 1 failed or not found, 2 bad usage. `run` gives 78 if a source will not mount.
#[derive(clap::Parser)]
#[command(name = "lpak", version, max_term_width = 110, after_help = FIRST_STEPS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack folders and files into one .lpak
    Pack(pack::Arguments),
    /// List the visible files in byte order, or the versions at a site's URL
    Ls(ls::Arguments),
    /// Print files
    Cat(cat::Arguments),
    /// Write files into a folder
    Extract(extract::Arguments),
    /// Check the structure and every checksum
    Verify(verify::Arguments),
    /// Show the mounts, sizes by folder and type, and what a traced run missed; or what a site's URL offers
    Info(info::Arguments),
    /// Show the source that wins a name, then those that it shadows
    Which(which::Arguments),
    /// List the files that shadow different bytes
    Conflicts(conflicts::Arguments),
    /// Run a program so that it sees packs as loose files
    Run(run::Arguments),
    /// Show a source in a folder, through FUSE, until it is interrupted or unmounted
    Mount(mount::Arguments),
    /// Show what changed between two versions, and write a patch
    Diff(diff::Arguments),
    /// Make a folder, or one file, that a player can run from anywhere
    Bundle(bundle::Arguments),
    /// Add a version of a game to a site that any static host can serve, or describe a folder where it lies
    Publish(publish::Arguments),
    /// Install or update what is published, downloading only what changed
    Fetch(fetch::Arguments),
    /// Make a small program that installs a published game, and starts it
    Installer(bundle::installer::Arguments),
    /// Make a pair of keys for signing
    Keygen(keygen::Arguments),
    /// Sign packs that are written already
    Sign(sign::Arguments),
    /// Print the path of the shim, for LD_PRELOAD
    ShimPath,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    #[cfg(has_shim)]
    #[command(hide = true)]
    ExecUnderShim { words: Vec<std::ffi::OsString> },
}

impl Command {
    pub fn run(self, out: &mut Output) -> Result<()> {
        match self {
            Command::Pack(arguments) => pack::run(arguments, out),
            Command::Ls(arguments) => ls::run(arguments, out),
            Command::Cat(arguments) => cat::run(arguments, out),
            Command::Extract(arguments) => extract::run(arguments, out),
            Command::Verify(arguments) => verify::run(arguments, out),
            Command::Info(arguments) => info::run(arguments, out),
            Command::Which(arguments) => which::run(arguments, out),
            Command::Conflicts(arguments) => conflicts::run(arguments, out),
            Command::Run(arguments) => run::run(arguments),
            Command::Mount(arguments) => mount::run(arguments, out),
            Command::Diff(arguments) => diff::run(arguments, out),
            Command::Bundle(arguments) => bundle::run(arguments, out),
            Command::Publish(arguments) => publish::run(arguments, out),
            Command::Fetch(arguments) => fetch::run(arguments, out),
            Command::Installer(arguments) => bundle::installer::run(arguments, out),
            Command::Keygen(arguments) => keygen::run(arguments, out),
            Command::Sign(arguments) => sign::run(arguments, out),
            Command::ShimPath => {
                out.bytes(&[crate::shim::to_preload()?.as_os_str().as_encoded_bytes(), b"\n"].concat())
            }
            Command::Completions { shell } => manual::completions(Cli::command(), shell, out),
            Command::Man => manual::man_page(Cli::command(), out),
            #[cfg(has_shim)]
            Command::ExecUnderShim { words } => run::exec_under_shim(&words),
        }
    }
}
