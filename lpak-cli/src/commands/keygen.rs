use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lpak_files::AtomicFile;
use lpak_writer::unstable::new_key_files;

use crate::output::{self, Output};
use crate::{interrupt, keys};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write NAME.key, which is secret, and NAME.pub. The password comes from $LPAK_KEY_PASSWORD, or is asked for
    #[arg(short, long, value_name = "NAME")]
    out: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

fn prepare(path: &Path, text: &str, mode: u32) -> io::Result<AtomicFile> {
    let new = AtomicFile::create(path, mode)?;
    new.file().write_all(text.as_bytes()).map(|()| new)
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let [secret_path, public_path] = ["key", "pub"].map(|extension| arguments.out.with_added_extension(extension));
    for path in [&secret_path, &public_path] {
        ensure!(path.symlink_metadata().is_err(), "{} exists, and a key is never replaced", path.display());
    }
    let password = keys::password("Password for the new key, or nothing: ")?;
    ensure!(password == keys::password("The same again: ")?, "the two passwords differ");
    let (secret, public) = new_key_files(&password)?;

    interrupt::defer()?;
    let write = || {
        let (new_secret, new_public) = (prepare(&secret_path, &secret, 0o600)?, prepare(&public_path, &public, 0o666)?);
        // Of two runs at once, only the one that gets the first name goes on.
        new_secret.commit_if_absent()?;
        new_public.commit_if_absent().inspect_err(|_| _ = std::fs::remove_file(&secret_path))
    };
    write().with_context(|| format!("cannot write {} and {}", secret_path.display(), public_path.display()))?;
    if password.trim_end_matches(['\r', '\n']).is_empty() {
        output::warn(format_args!("{} has no password, so whoever can read it can sign", secret_path.display()));
    }
    let key = lpak_format::text::key_line(&public);
    if arguments.json {
        return out.json(&serde_json::json!({"public_key": key}));
    }
    out.line(format_args!(
        "wrote {} and {}; the line for packs.index is",
        secret_path.display(),
        public_path.display()
    ))?;
    out.line(format_args!("trust {key}"))
}
