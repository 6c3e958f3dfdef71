use std::path::PathBuf;

use anyhow::Result;
use lpak_archive::Kind;
use lpak_reader::unstable::tree::{Child, Extraction, snapshot};

use crate::output::{self, FAILED, Output, count, size};
use crate::source::{self, SourceArguments};
use crate::{interrupt, overwriting};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceArguments,
    /// Write only these files and folders. * stays within a folder, and ** crosses folders
    glob: Vec<String>,
    /// The folder to write into. Nothing is written outside it
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// One damaged file does not keep the others from being saved.
pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let (source, globs) = arguments.source.with_words(arguments.glob, usize::MAX)?;
    let now = snapshot(&source.inspect()?);
    let tree = now.tree();
    let mut chosen = Vec::new();
    source::walk(tree, &globs, |Child { name, hit, .. }| {
        chosen.extend((hit.node.kind != Kind::Deleted).then_some((name, hit)));
        Ok(())
    })?;
    std::fs::create_dir_all(&arguments.out)
        .map_err(|cause| anyhow::anyhow!("cannot make {}: {cause}", arguments.out.display()))?;
    interrupt::defer()?;
    let (mut files, mut bytes, mut has_failed) = (0u64, 0u64, false);
    let inputs = Vec::from_iter(tree.layers().iter().map(|layer| layer.path()).chain([source.path()]));
    let mut extraction = Extraction::new(&arguments.out);
    for (name, hit) in chosen.iter().take_while(|_| !interrupt::is_interrupted()) {
        let refusal = overwriting::refuse(&arguments.out.join(name), &inputs);
        match refusal.and_then(|()| Ok(extraction.write(tree, name, hit)?)) {
            Ok(()) => (files, bytes) = (files + u64::from(hit.node.kind == Kind::File), bytes + hit.node.size),
            Err(cause) => {
                output::error(output::explain(&cause));
                has_failed = true;
            }
        }
    }
    if arguments.json {
        out.json(&serde_json::json!({"files": files, "bytes": bytes}))?;
    } else {
        out.line(format_args!("wrote {}, {}, into {}", count(files, "file"), size(bytes), arguments.out.display()))?;
    }
    if has_failed { Err(FAILED.into()) } else { Ok(()) }
}
