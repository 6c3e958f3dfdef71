use std::path::PathBuf;

use anyhow::Result;

use crate::output::{Output, bad_usage};
use crate::source::{Names, Source};

#[derive(clap::Args)]
#[command(override_usage = "lpak mount [OPTIONS] <SOURCE|--gamedir <DIR>> <DIR>")]
pub struct Arguments {
    /// An .lpak, a zip, a PAK, GRP, HOG, MVL or WAD, a folder or an index, and then the folder to show it in
    #[arg(required = true, num_args = 1..=2, value_names = ["SOURCE", "DIR"])]
    paths: Vec<PathBuf>,
    /// A Quake-style game folder, in place of SOURCE
    #[arg(long, value_name = "DIR")]
    gamedir: Option<PathBuf>,
    #[command(flatten)]
    names: Names,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let (source, folder) = match (arguments.gamedir, &arguments.paths[..]) {
        (None, [source, folder]) => (Source::Path(source.clone(), arguments.names), folder),
        (Some(gamedir), [folder]) => (Source::Gamedir(gamedir, arguments.names), folder),
        _ => return Err(bad_usage("give SOURCE or --gamedir, and then DIR")),
    };
    serve(&source, folder, out)
}

#[cfg(target_os = "linux")]
fn serve(source: &Source, folder: &std::path::Path, out: &mut Output) -> Result<()> {
    let vfs = source.as_for_a_game()?;
    crate::interrupt::defer()?;
    let mut mount = lpak_fuse::SharedMount::new(&vfs, folder)?;
    out.line(format_args!("{} is mounted on {}; Ctrl-C unmounts it", source.path().display(), folder.display()))?;
    out.flush()?;
    while mount.is_in_use() && !crate::interrupt::is_interrupted() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    Ok(mount.unmount()?)
}

#[cfg(not(target_os = "linux"))]
fn serve(_: &Source, _: &std::path::Path, _: &mut Output) -> Result<()> {
    anyhow::bail!("mounting works only on Linux")
}
