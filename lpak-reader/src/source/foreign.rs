//! Makes an index of names that were written under looser rules than ours.

use lpak_format::name::{NameError, is_inside};
use lpak_format::{Entry, Kind, Name, OwnedIndex};

use crate::Result;

const MAX_WARNINGS: usize = 1000;

pub(crate) fn warn_dropped(warnings: &mut Vec<String>, name: &str, why: impl std::fmt::Display) {
    match warnings.len() {
        ..MAX_WARNINGS => warnings.push(format!("dropped {name}: {why}")),
        MAX_WARNINGS => warnings.push("more entries were dropped".into()),
        _ => {}
    }
}

/// `None`, with a warning, for a name that would leave the root or cannot be ours.
pub(crate) fn adopt_name(name: &str, warnings: &mut Vec<String>) -> Option<Name> {
    Name::new(&name.replace('\\', "/")).inspect_err(|cause| warn_dropped(warnings, name, cause)).ok()
}

/// For formats whose names are bytes. Of two equal names the first wins, as in Quake.
pub(crate) fn index_of(raw: Vec<(&[u8], Entry)>, warnings: &mut Vec<String>) -> Result<OwnedIndex> {
    let adopt = |(name, entry): (&[u8], Entry)| match str::from_utf8(name) {
        Ok(name) => Some((adopt_name(name, warnings)?, entry)),
        Err(_) => {
            warn_dropped(warnings, &String::from_utf8_lossy(name), NameError::NotUtf8);
            None
        }
    };
    let mut entries: Vec<_> = raw.into_iter().filter_map(adopt).collect();
    sort_keeping_first(&mut entries);
    finish(entries, warnings)
}

pub(crate) fn sort_keeping_first<T>(entries: &mut Vec<(Name, T)>) {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup_by(|a, b| a.0 == b.0);
}

/// The entries inside `folder`.
pub(crate) fn inside<'a, T>(sorted: &'a [(Name, T)], folder: &str) -> &'a [(Name, T)] {
    let first_inside = format!("{folder}/");
    let rest = &sorted[sorted.partition_point(|(name, _)| name.as_str() < first_inside.as_str())..];
    &rest[..rest.partition_point(|(name, _)| is_inside(name.as_bytes(), folder.as_bytes()))]
}

/// Drops each entry that others are inside: a folder needs none, and a file cannot have one.
pub(crate) fn finish(sorted: Vec<(Name, Entry)>, warnings: &mut Vec<String>) -> Result<OwnedIndex> {
    let mut kept = Vec::with_capacity(sorted.len());
    for (position, (name, entry)) in sorted.iter().enumerate() {
        let rest = &sorted[position + 1..];
        if rest.first().is_none_or(|(next, _)| !next.starts_with(name.as_str())) || inside(rest, name).is_empty() {
            kept.push((name, *entry));
        } else if entry.kind() == Ok(Kind::File) && entry.size != 0 {
            warn_dropped(warnings, name, "a folder has the same name");
        }
    }
    Ok(OwnedIndex::new(kept.into_iter())?)
}
