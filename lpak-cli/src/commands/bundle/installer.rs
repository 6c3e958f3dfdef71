//! `lpak installer`: a launcher in one file that has only a URL.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lpak_archive::OneFile;
use lpak_format::one_file::PROGRAM_FOLDER;
use lpak_format::program::{Marks, remove_console};
use lpak_launcher::{SETTINGS_FILE, Settings, Updates, Way};
use lpak_reader::{Mount, Vfs};
use lpak_remote::unstable::{check_url, is_safe_without_key, manifest_of_channel};
use lpak_writer::Writer;

use super::runtime::Runtime;
use super::single_file::joined;
use super::staging::Staging;
use crate::interrupt;
use crate::keys::Trusting;
use crate::output::{Output, bad_usage, size};

#[derive(clap::Args)]
pub struct Arguments {
    /// The site to install from, which lpak publish --to makes
    #[arg(value_parser = check_url)]
    url: String,
    /// The program to write. It is for Windows if its name ends in .exe
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    trusting: Trusting,
    /// The channel that it installs [default: stable]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Where it installs, unless the player gives it another --into [default: in the player's data directory]
    #[arg(long, value_name = "DIR")]
    into: Option<String>,
    /// Take the launcher from this unpacked release archive, for another platform
    #[arg(long, value_name = "DIR")]
    runtime: Option<PathBuf>,
}

/// What comes from `url` is run, so no one on the way may be able to change it.
pub(super) fn updates_from(url: &str, keys: &[String]) -> Result<Updates> {
    if keys.is_empty() && !is_safe_without_key(url) {
        return Err(bad_usage(
            "anyone on a player's network could change what comes over http://; use https://, or a key",
        ));
    }
    Ok(Updates { url: url.into(), keys: keys.into(), ..Updates::default() })
}

fn is_installer(path: &std::path::Path) -> bool {
    let settings = || {
        let pack = Vfs::new();
        pack.mount(Mount::over(path, OneFile::open(path).ok()??.program?)).ok()?;
        Settings::parse(&pack.read(SETTINGS_FILE).ok()?).ok()
    };
    settings().is_some_and(|settings| settings.way == Way::Installer)
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let (shown, keys) =
        (arguments.out.display(), Vec::from_iter(arguments.trusting.keys()?.iter().map(|key| key.text().to_owned())));
    arguments.channel.as_deref().map(manifest_of_channel).transpose()?;
    let mut settings = Settings::new("installer", Way::Installer);
    settings.updates = Some(Updates {
        channel: arguments.channel.clone(),
        folder: arguments.into.clone(),
        ..updates_from(&arguments.url, &keys)?
    });
    let runtime = Runtime::find(arguments.runtime.as_deref())?;
    let is_named_exe = arguments.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"));
    let (mut start, _) = runtime.launcher(is_named_exe)?;
    remove_console(&mut start);
    Marks { has_packs: true, is_launcher: true }.write_into(&mut start);

    let cannot_write = || format!("cannot write {shown}");
    let target = std::path::absolute(&arguments.out).with_context(cannot_write)?;
    let (folder, name) =
        target.parent().zip(target.file_name().and_then(|name| name.to_str())).with_context(cannot_write)?;
    let is_free = target.symlink_metadata().ok().is_none_or(|found| found.is_file() && found.len() == 0);
    ensure!(is_free || is_installer(&target), "{shown} exists and is not an installer, so it is left alone");
    interrupt::defer()?;
    let staging = Staging::inside(folder).with_context(cannot_write)?;
    let pack = staging.path.join(".pack");
    let mut writer = Writer::new(&pack);
    writer.add_bytes(SETTINGS_FILE, settings.text())?.add_bytes(&format!("{PROGRAM_FOLDER}/installer"), "")?;
    writer.write()?;
    let (whole, whole_size) = joined(start, &pack, Some(&pack), "").with_context(cannot_write)?;
    staging.add(name, whole, true).and_then(|()| staging.commit(&[name.into()], &[])).with_context(cannot_write)?;
    out.line(format_args!("wrote {shown}: {}", size(whole_size)))
}
