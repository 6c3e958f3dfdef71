use anyhow::Result;
use lpak_archive::Kind;
use lpak_reader::unstable::tree::{Child, Hit, snapshot};
use serde_json::{Value, json};

use crate::output::Output;
use crate::source::{self, Source, SourceArguments};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceArguments,
    /// List only these files and folders. * stays within a folder, and ** crosses folders
    glob: Vec<String>,
    /// Add sizes, sources, empty folders and deletion marks
    #[arg(short, long)]
    long: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let (source, globs) = arguments.source.with_words(arguments.glob, usize::MAX)?;
    if let Some(url) = super::site::as_url(source.path()) {
        return super::site::show(url, arguments.long, arguments.json, out);
    }
    list(&source, &globs, arguments.long, arguments.json, out)
}

pub fn list(source: &Source, globs: &[String], is_long: bool, as_json: bool, out: &mut Output) -> Result<()> {
    let (now, mut entries) = (snapshot(&source.inspect()?), Vec::new());
    source::walk(now.tree(), globs, |Child { name, hit, .. }| match hit.node.kind {
        Kind::Folder | Kind::Deleted if !is_long => Ok(()),
        _ if as_json => {
            entries.push(entry_json(&name, &hit));
            Ok(())
        }
        _ if is_long => out.line(format_args!("{:>12}  {}  {name}", size_or_kind(&hit), hit.layer.path().display())),
        _ => out.line(name),
    })?;
    if as_json { out.json(&entries.into()) } else { Ok(()) }
}

fn kind(hit: &Hit<'_>) -> &'static str {
    match hit.node.kind {
        Kind::File => "file",
        Kind::Folder => "folder",
        Kind::Deleted => "deleted",
    }
}

pub fn size_or_kind(hit: &Hit<'_>) -> String {
    if hit.node.kind == Kind::File { hit.node.size.to_string() } else { kind(hit).into() }
}

pub fn entry_json(name: &str, hit: &Hit<'_>) -> Value {
    let (source, is_file) = (hit.layer.path().to_string_lossy(), hit.node.kind == Kind::File);
    let (size, executable) = (if is_file { hit.node.size } else { 0 }, is_file && hit.node.executable);
    json!({"name": name, "kind": kind(hit), "size": size, "executable": executable, "source": source})
}
