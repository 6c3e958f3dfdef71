use anyhow::Result;
use lpak_archive::Kind;
use lpak_reader::unstable::tree::snapshot;

use super::ls;
use crate::output::{Output, bad_usage, count};
use crate::source::SourceArguments;

#[derive(clap::Args)]
#[command(override_usage = "lpak which [OPTIONS] <SOURCE|--gamedir <DIR>> <NAME>")]
pub struct Arguments {
    #[command(flatten)]
    source: SourceArguments,
    /// A file or folder
    name: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let (source, mut words) = arguments.source.with_words(arguments.name, 1)?;
    let typed = words.pop().ok_or_else(|| bad_usage("give the NAME of a file or folder"))?;
    let vfs = source.inspect()?;
    let now = snapshot(&vfs);
    if let Ok(name) = now.tree().resolve(&typed) {
        let hits = now.tree().providers(&name)?;
        if arguments.json {
            out.json(&hits.iter().map(|hit| ls::entry_json(&String::from_utf8_lossy(&name), hit)).collect())?;
        }
        let mut is_shadowed = false;
        for hit in hits.iter().filter(|_| !arguments.json) {
            let what = if hit.node.kind == Kind::File { count(hit.node.size, "byte") } else { ls::size_or_kind(hit) };
            let is_merged = hits[0].node.kind == Kind::Folder && hit.node.kind == Kind::Folder;
            let fate = if std::mem::replace(&mut is_shadowed, true) && !is_merged { ", shadowed" } else { "" };
            out.line(format_args!("{}  ({what}{fate})", hit.layer.path().display()))?;
        }
    }
    // For a name that is missing or deleted, this has the reason.
    Ok(vfs.metadata(&typed).map(drop)?)
}
