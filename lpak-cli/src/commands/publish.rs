use std::path::{Path, PathBuf};

use anyhow::Result;
use lpak_remote::{Extras, publish_with};

use crate::interrupt;
use crate::keys::Signing;
use crate::output::{self, Output, count, size};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that the host serves. Its packs.index gives the order, or else it is read as a gamedir
    dir: PathBuf,
    /// Read only these archives again, and keep what is published for the others
    archive: Vec<PathBuf>,
    /// Also write a delta to each pack from its version in these folders, each as it was once published
    #[arg(long, value_name = "OLD", num_args = 1..)]
    previous: Vec<PathBuf>,
    /// Also write a compressed copy of each stored pack, for the first download
    #[arg(long)]
    compress: bool,
    #[command(flatten)]
    signing: Signing,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// An archive may be given by its name in the folder, or by a path to it, as a shell completes it.
fn name_in(folder: &Path, archive: &Path) -> String {
    let inside =
        || Some(std::path::absolute(archive).ok()?.strip_prefix(std::path::absolute(folder).ok()?).ok()?.to_owned());
    let name: PathBuf = inside().unwrap_or_else(|| archive.to_owned());
    name.to_string_lossy().replace('\\', "/").trim_start_matches("./").into()
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    interrupt::survive_size_limit()?;
    let names: Vec<String> = arguments.archive.iter().map(|archive| name_in(&arguments.dir, archive)).collect();
    let extras = arguments.previous.iter().fold(Extras::new().compress(arguments.compress), Extras::previous);
    let extras = arguments.signing.key()?.iter().fold(extras, Extras::sign);
    let published = publish_with(&arguments.dir, &Vec::from_iter(names.iter().map(String::as_str)), &extras)?;
    published.warnings.iter().for_each(output::warn);
    if arguments.json {
        return out.json(&serde_json::json!({
            "archives": published.archives,
            "bytes": published.bytes,
            "recipes": published.recipes,
            "warnings": published.warnings,
        }));
    }
    let archives = count(published.archives.len(), "archive");
    let recipes = match published.recipes.len() {
        0 => String::new(),
        number => format!(" and {},", count(number, "recipe")),
    };
    out.line(format_args!("published {archives}, {},{recipes} in {}", size(published.bytes), arguments.dir.display()))
}
