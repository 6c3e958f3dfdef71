use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use lpak_remote::{Extras, Publication, Published, publish_with};

use crate::interrupt;
use crate::keys::Signing;
use crate::output::{self, Output, bad_usage, count, size};

const MAX_NOTES_SIZE: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to publish. Without --to, it is described where it lies: all of a bundle, or else only the archives
    #[arg(required_unless_present = "promote")]
    dir: Option<PathBuf>,
    /// Read only these archives again, and keep what is published for the others
    #[arg(conflicts_with = "to")]
    archive: Vec<PathBuf>,
    /// Add all of the folder to this site, which is the folder that the host serves
    #[arg(long, value_name = "SITE")]
    to: Option<PathBuf>,
    /// The name of the new version
    #[arg(long, value_name = "V", requires = "to")]
    version: Option<String>,
    /// Make a version that the site has the channel's current one: a rollback, or a beta made stable
    #[arg(long, value_name = "V", requires = "to", conflicts_with_all = ["dir", "version"])]
    promote: Option<String>,
    /// The channel that gets the version [default: stable]
    #[arg(long, value_name = "NAME", requires = "to")]
    channel: Option<String>,
    /// A text file that tells players of the version
    #[arg(long, value_name = "FILE", requires = "to")]
    notes: Option<PathBuf>,
    /// The file that an installer starts [default: the bundle's, or the folder's only program]
    #[arg(long, value_name = "NAME", requires = "to")]
    program: Option<String>,
    /// Players get this version before the game starts
    #[arg(long, requires = "to")]
    required: bool,
    /// Players refuse the signed manifest after so many days. An installed game still starts
    #[arg(long, value_name = "DAYS", requires = "to", value_parser = days)]
    expires: Option<Duration>,
    /// Delete what the last N versions of each channel do not need
    #[arg(long, value_name = "N", requires = "to")]
    keep: Option<std::num::NonZeroUsize>,
    /// Also write a delta to each file from its version in these folders, each as it was once published
    #[arg(long, value_name = "OLD", num_args = 1.., conflicts_with = "to")]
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

fn days(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|days: f64| Duration::try_from_secs_f64(days * 86_400.0).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of days above 0")
}

/// An archive may be given by its name in the folder, or by a path to it, as a shell completes it.
fn name_in(folder: &Path, archive: &Path) -> String {
    let inside =
        || Some(std::path::absolute(archive).ok()?.strip_prefix(std::path::absolute(folder).ok()?).ok()?.to_owned());
    let name: PathBuf = inside().unwrap_or_else(|| archive.to_owned());
    name.to_string_lossy().replace('\\', "/").trim_start_matches("./").into()
}

fn read_notes(path: &Path) -> Result<String> {
    let bytes = lpak_files::read_within(path, MAX_NOTES_SIZE)?;
    anyhow::ensure!(!lpak_format::secret::holds_key(&bytes), "it holds a secret key");
    Ok(Vec::from_iter(lpak_format::text::raw_lines(lpak_format::text::decode(&bytes)?)).join("\n").trim_end().into())
}

impl Arguments {
    fn in_place(&self, folder: &Path) -> Result<Published> {
        let names: Vec<String> = self.archive.iter().map(|archive| name_in(folder, archive)).collect();
        let extras = self.previous.iter().fold(Extras::new().compress(self.compress), Extras::previous);
        let extras = self.signing.key()?.iter().fold(extras, Extras::sign);
        Ok(publish_with(folder, &Vec::from_iter(names.iter().map(String::as_str)), &extras)?)
    }

    fn publication(&self, site: &Path) -> Result<Publication> {
        let mut publication = Publication::new(site).required(self.required).compress(self.compress);
        if let Some(path) = &self.notes {
            publication =
                publication.notes(&read_notes(path).with_context(|| format!("cannot read {}", path.display()))?);
        }
        publication = self.channel.as_deref().into_iter().fold(publication, Publication::channel);
        publication = self.program.as_deref().into_iter().fold(publication, Publication::program);
        publication = self.expires.into_iter().fold(publication, Publication::expires_after);
        publication = self.keep.map(usize::from).into_iter().fold(publication, Publication::keep);
        Ok(self.signing.key()?.iter().fold(publication, Publication::sign))
    }
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    interrupt::survive_size_limit()?;
    let version = arguments.version.as_ref().or(arguments.promote.as_ref());
    let (published, site) = match (&arguments.dir, &arguments.to, version) {
        (Some(folder), None, _) => (arguments.in_place(folder)?, folder),
        (Some(folder), Some(site), Some(version)) => (arguments.publication(site)?.add(folder, version)?, site),
        (None, Some(site), Some(version)) => (arguments.publication(site)?.promote(version)?, site),
        _ => return Err(bad_usage("--to needs --version, or --promote")),
    };
    published.warnings.iter().for_each(output::warn);
    let channel = arguments.channel.as_deref().unwrap_or("stable");
    if arguments.json {
        return out.json(&serde_json::json!({
            "version": version,
            "channel": channel,
            "archives": published.archives,
            "files": published.files,
            "bytes": published.bytes,
            "recipes": published.recipes,
            "deleted": published.deleted,
            "warnings": published.warnings,
        }));
    }
    let heading = version.map(|version| format!("{version} on {channel}: ")).unwrap_or_default();
    let is_only_archives = published.files == published.archives.len();
    let (files, extra) = (
        count(published.files, if is_only_archives { "archive" } else { "file" }),
        if is_only_archives { "recipe" } else { "smaller download" },
    );
    let recipes = match published.recipes.len() {
        0 => String::new(),
        number => format!(" and {},", count(number, extra)),
    };
    out.line(format_args!("published {heading}{files}, {},{recipes} in {}", size(published.bytes), site.display()))?;
    match published.deleted.len() {
        0 => Ok(()),
        number => out.line(format_args!("deleted {} that no kept version needs", count(number, "file"))),
    }
}
