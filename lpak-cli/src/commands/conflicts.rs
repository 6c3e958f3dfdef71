use anyhow::{Context, Result};
use lpak_archive::Kind;
use lpak_reader::unstable::tree::{Child, Hit, Tree, snapshot};
use lpak_writer::unstable::same_bytes;
use serde_json::json;

use crate::output::Output;
use crate::source::{self, SourceArguments};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceArguments,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let now = snapshot(&arguments.source.alone()?.inspect()?);
    let tree = now.tree();
    let mut all = Vec::new();
    source::walk(tree, &[], |Child { name, hit: winner, shadowed: others }| {
        // Every package has its own DEPS, and all of them count.
        if winner.node.kind != Kind::File || (winner.layer.is_package() && name.eq_ignore_ascii_case("DEPS")) {
            return Ok(());
        }
        let mut shadowed = Vec::new();
        for other in &others {
            if differs(tree, &winner, other).with_context(|| format!("cannot compare {name}"))? {
                shadowed.push(other.layer.path().to_string_lossy());
            }
        }
        let source = winner.layer.path().to_string_lossy();
        match shadowed[..] {
            [] => {}
            _ if arguments.json => all.push(json!({"name": name, "source": source, "shadows": shadowed})),
            _ => out.line(format_args!("{name}: {source} shadows {}", shadowed.join(", ")))?,
        }
        Ok(())
    })?;
    if arguments.json { out.json(&all.into()) } else { Ok(()) }
}

fn differs(tree: &Tree, file: &Hit<'_>, other: &Hit<'_>) -> Result<bool> {
    Ok(match other.node.kind {
        Kind::Deleted => false,
        Kind::Folder => true,
        Kind::File => {
            file.node.size != other.node.size
                || !same_bytes(&mut tree.open(file)?, &mut tree.open(other)?, file.node.size)?
        }
    })
}
