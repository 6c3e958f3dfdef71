use std::ffi::OsString;
use std::path::PathBuf;

#[cfg_attr(not(has_shim), allow(dead_code))]
#[derive(clap::Args)]
pub struct Arguments {
    /// The index to mount [default: packs.index]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pack", "gamedir"])]
    pub(super) index: Option<PathBuf>,
    /// Mount these sources, lowest first, in place of an index
    #[arg(long, value_name = "SOURCE", num_args = 1..)]
    pub(super) pack: Vec<PathBuf>,
    /// Mount a Quake-style game folder, beneath any --pack
    #[arg(long, value_name = "DIR")]
    pub(super) gamedir: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) names: crate::source::Names,
    /// Where the tree appears [default: the index's roots, or else its folder and the working directory]
    #[arg(long, value_name = "DIR")]
    pub(super) root: Vec<PathBuf>,
    /// Show the tree through a FUSE mount, which serves any program. It is chosen anyway for one that the shim cannot serve
    #[arg(long)]
    pub(super) mount: bool,
    /// The program and its arguments. For Steam: lpak run -- %command%
    #[arg(required = true, trailing_var_arg = true)]
    pub(super) program: Vec<OsString>,
}
