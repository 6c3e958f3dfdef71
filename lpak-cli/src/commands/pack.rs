use std::path::PathBuf;

use anyhow::Result;
use lpak_writer::Writer;

use super::{ls, verify};
use crate::gathering::{self, Gathering};
use crate::keys::Signing;
use crate::output::{Output, bad_usage};
use crate::source::{Names, Source};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    gathering: Gathering,
    /// The pack to write
    #[arg(short, long, value_name = "FILE", default_value = "game.lpak")]
    out: PathBuf,
    /// The format version. 1 is the Ludic engine's
    #[arg(long, value_name = "1|2", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=2))]
    format: u8,
    #[command(flatten)]
    signing: Signing,
    /// Read everything and print the summary, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// The same as: lpak ls FILE
    #[arg(long, value_name = "FILE", conflicts_with_all = ["Gathering", "out", "sign", "verify"])]
    list: Option<PathBuf>,
    /// The same as: lpak verify FILE
    #[arg(long, value_name = "FILE", conflicts_with_all = ["Gathering", "out", "sign"])]
    verify: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    if let Some(path) = arguments.list {
        return ls::list(&Source::Path(path, Names::default()), &[], false, arguments.json, out);
    }
    if let Some(path) = arguments.verify {
        return verify::check(&Source::Path(path, Names::default()), &[], arguments.json, out);
    }
    if arguments.format == 1 && arguments.signing.key_file().is_some() {
        return Err(bad_usage("--format 1 cannot be signed"));
    }
    let mut writer = Writer::new(&arguments.out);
    arguments.signing.apply_to(&mut writer, arguments.signing.key()?.as_ref());
    arguments.gathering.add_to(writer.version_1(arguments.format == 1).dry_run(arguments.dry_run))?;
    let summary = gathering::write(writer)?;
    if arguments.json {
        return out.json(&gathering::summary_json(&summary));
    }
    let heading = format!("{} {}", if arguments.dry_run { "would write" } else { "wrote" }, arguments.out.display());
    arguments.gathering.print(out, &heading, &summary)
}
