use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use lpak_remote::unstable::check_url;
use lpak_remote::{Client, Deadlines};

use crate::interrupt;
use crate::output::{self, Output, count, size};

#[derive(clap::Args)]
pub struct Arguments {
    /// The published folder
    #[arg(value_parser = check_url)]
    url: String,
    /// Get only the archives that own these files and folders, and what they depend on
    glob: Vec<String>,
    /// The folder to keep the archives and packs.index in
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// A server to try first for each archive
    #[arg(long, value_name = "URL", value_parser = check_url)]
    mirror: Vec<String>,
    /// How long to wait for a response's headers [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    header_timeout: Option<Duration>,
    /// How long an archive's download may stall [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    idle_timeout: Option<Duration>,
    /// How long one attempt at an archive may take [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    total_timeout: Option<Duration>,
    /// How long a metadata download may stall [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    metadata_idle_timeout: Option<Duration>,
    /// How long one attempt at a metadata file may take [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    metadata_total_timeout: Option<Duration>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Arguments {
    fn deadlines(&self) -> Deadlines {
        let mut all = Deadlines::default();
        all.headers = self.header_timeout.unwrap_or(all.headers);
        all.archive_idle = self.idle_timeout.unwrap_or(all.archive_idle);
        all.archive_total = self.total_timeout.unwrap_or(all.archive_total);
        all.metadata_idle = self.metadata_idle_timeout.unwrap_or(all.metadata_idle);
        all.metadata_total = self.metadata_total_timeout.unwrap_or(all.metadata_total);
        all
    }
}

/// Ctrl-C needs no handler: a fetch may be killed at any point, and resumes next time.
pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    interrupt::survive_size_limit()?;
    let bar = output::progress_bar();
    let bar_to_hide = bar.clone();
    let client = Client::new(&arguments.url, &arguments.out)
        .deadlines(arguments.deadlines())
        .on_warning(move |warning| bar_to_hide.suspend(|| output::warn(warning)))
        .on_progress(move |progress| {
            if bar.message() != progress.name || bar.length() != Some(progress.total) {
                bar.reset();
                bar.set_length(progress.total);
                bar.set_message(progress.name.clone());
            }
            bar.set_position(progress.done);
            ControlFlow::Continue(())
        });
    let client = arguments.mirror.iter().fold(client, |client, url| client.mirror(url));
    let fetched = client.fetch(&Vec::from_iter(arguments.glob.iter().map(String::as_str)))?;
    if arguments.json {
        return out.json(&serde_json::json!({"archives": fetched.archives, "updated": fetched.updated, "received_bytes": fetched.received_bytes}));
    }
    fetched.updated.iter().try_for_each(|name| out.line(format_args!("fetched {name}")))?;
    let (index, archives) = (arguments.out.join("packs.index"), count(fetched.archives.len(), "archive"));
    out.line(format_args!("{} is up to date: {archives}, {} downloaded", index.display(), size(fetched.received_bytes)))
}
