//! `ls URL` and `info URL`: what a site offers.

use std::path::Path;

use anyhow::Result;
use lpak_remote::Client;
use lpak_remote::unstable::{History, Version};
use serde_json::{Value, json};

use crate::output::{Output, count, size};

pub fn as_url(source: &Path) -> Option<&str> {
    source.to_str().filter(|text| ["http://", "https://", "file://"].iter().any(|scheme| text.starts_with(scheme)))
}

/// The channels whose current version it is.
fn channels_of<'a>(history: &'a History, version: &Version) -> Vec<&'a str> {
    history
        .channels
        .iter()
        .filter(|(_, had)| had.last() == Some(&version.version))
        .map(|(name, _)| name.as_str())
        .collect()
}

/// Unless it `is_full`, a version has only the first line of its notes.
pub fn show(url: &str, is_full: bool, as_json: bool, out: &mut Output) -> Result<()> {
    // With no folder of its own, it remembers nothing.
    let history = Client::new(url, std::env::current_exe()?.join("none")).history()?;
    if as_json {
        let describe = |own: &Version| {
            let channels = channels_of(&history, own);
            json!({"version": own.version, "channels": channels, "size": own.size, "files": own.files, "groups": own.groups, "notes": own.notes})
        };
        let current = history.channels.iter().map(|(name, had)| (name.clone(), json!(had.last())));
        return out.json(&json!({"versions": Value::from_iter(history.versions.iter().map(describe)), "channels": Value::from_iter(current)}));
    }
    for own in &history.versions {
        let (name, channels) =
            (Some(&*own.version).filter(|name| !name.is_empty()).unwrap_or("(no name)"), channels_of(&history, own));
        let channels = if channels.is_empty() { String::new() } else { format!("  [{}]", channels.join(", ")) };
        out.line(format_args!("{name}  {}, {}{channels}", count(own.files, "file"), size(own.size)))?;
        for (group, bytes) in &own.groups {
            out.line(format_args!("  optional group {group}: {}", size(*bytes)))?;
        }
        for line in own.notes.lines().take(if is_full { usize::MAX } else { 1 }) {
            out.line(format_args!("  | {line}"))?;
        }
    }
    Ok(())
}
