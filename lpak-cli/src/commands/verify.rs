use anyhow::Result;
use lpak_archive::PublicKey;
use lpak_reader::unstable::mounting::gamedir_order;
use lpak_reader::unstable::tree::snapshot;

use crate::keys::Trusting;
use crate::output::{self, FAILED, Output, count};
use crate::source::{Source, SourceArguments};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceArguments,
    #[command(flatten)]
    trusting: Trusting,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    check(&arguments.source.alone()?, &arguments.trusting.keys()?, arguments.json, out)
}

pub fn check(source: &Source, keys: &[PublicKey], as_json: bool, out: &mut Output) -> Result<()> {
    let (mut archives, mut problems) = (0, Vec::new());
    match source.with_all_packs(keys) {
        Ok(vfs) => {
            let now = snapshot(&vfs);
            problems.extend(now.skipped().map(|path| format!("{}: it cannot be mounted", path.display())));
            for archive in now.tree().layers().iter().rev().filter_map(|layer| layer.archive()) {
                archives += 1;
                if archive.depth().is_none() {
                    output::hint("a delta patch is checked against its base only if SOURCE is an index of both");
                }
                problems.extend(archive.verify().iter().map(ToString::to_string));
            }
        }
        Err(cause) => problems.push(output::explain(&cause)),
    }
    if matches!(source, Source::Path(path, _) if gamedir_order(path, &[]).is_ok_and(|inside| !inside.is_empty())) {
        problems.push(format!("{}: the archives in it were not checked", source.path().display()));
    }
    problems.iter().for_each(output::error);
    if as_json {
        out.json(&serde_json::json!({"ok": problems.is_empty(), "archives_checked": archives, "problems": problems}))?;
    } else if problems.is_empty() {
        out.line(format_args!("{}: ok ({} checked)", source.path().display(), count(archives, "archive")))?;
    }
    if problems.is_empty() { Ok(()) } else { Err(FAILED.into()) }
}
