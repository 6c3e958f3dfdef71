use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::output::Output;
use crate::{interrupt, keys};

#[derive(clap::Args)]
pub struct Arguments {
    /// The packs. Each is checked, and any signature that it has is replaced
    #[arg(required = true)]
    pack: Vec<PathBuf>,
    /// The secret key. Its password comes from $LPAK_KEY_PASSWORD, or is asked for
    #[arg(long, value_name = "KEYFILE")]
    key: PathBuf,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    interrupt::survive_size_limit()?;
    let key = keys::read_secret(&arguments.key)?;
    for path in &arguments.pack {
        ensure!(path.is_file() || !path.exists(), "cannot sign {}: it is not a regular file", path.display());
        let open = lpak_archive::Archive::open(path, &Default::default());
        let checked = open.and_then(|pack| pack.verify().into_iter().next().map_or(Ok(()), Err));
        checked.with_context(|| format!("cannot sign {}", path.display()))?;
        lpak_writer::sign(path, &key)?;
        out.line(format_args!("signed {} with {}", path.display(), key.public_key()))?;
    }
    Ok(())
}
