//! A folder that players drop mods into.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use lpak_archive::{Case, Message};
use lpak_format::{Key, Kind, PackId, name};

use super::limits::{MAX_SOURCES, too_many_sources};
use super::opener::Opener;
use crate::error::error;
use crate::tree::{Layer, Placement};
use crate::{ErrorKind, Result};

/// What a system or an archiver leaves, and no person made.
fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["__MACOSX", "desktop.ini", "Thumbs.db"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// No mod keeps the game from starting.
pub(super) fn mount(opener: &mut Opener<'_>, folder: &Path) -> Result<()> {
    let mut names = lpak_files::names_in(folder).unwrap_or_else(|cause| {
        opener.warnings.push(format!("skipped the mods in {}: {cause}", folder.display()).into());
        Vec::new()
    });
    if names.len() >= MAX_SOURCES {
        return Err(too_many_sources());
    }
    names.sort_by_cached_key(|name| (name.to_ascii_lowercase(), name.clone()));
    let mut beneath: HashSet<PackId> = opener.stack.layers().filter_map(|(_, layer)| layer.archive()?.id()).collect();
    for path in names.iter().filter(|name| !is_clutter(name)).map(|name| folder.join(name)) {
        if has_extension(&path, &["off"]) || (has_extension(&path, &["txt", "md"]) && !path.is_dir()) {
            continue;
        }
        match open(opener, &path, &beneath) {
            Ok(layer) => {
                beneath.extend(layer.archive().and_then(|archive| archive.id()));
                opener.layers.push(Arc::new(layer));
            }
            Err(cause) => {
                let Message { text, hint } = cause.message().clone();
                opener.warnings.push(Message { text: format!("skipped the mod {}: {text}", path.display()), hint });
                opener.skipped.push(path);
            }
        }
    }
    Ok(())
}

fn open(opener: &Opener<'_>, path: &Path, beneath: &HashSet<PackId>) -> Result<Layer> {
    let source = opener.source(path, &path.metadata()?)?;
    if source.archive().is_some_and(|archive| archive.needed_ids().any(|base| !beneath.contains(&base))) {
        return Err(error(
            ErrorKind::InvalidInput,
            "it is a patch for another version of the game, or for another mod",
        ));
    }
    let (whole, case) = (Layer::new(source, opener.mount.placement.clone(), None), opener.stack.options.case());
    if has_a_prefix(&whole, case) {
        return Ok(whole);
    }
    let inside = only_folder(&whole, case)?.map(|top| {
        let placement = Placement { from: name::join(&whole.placement.from, &top), ..whole.placement.clone() };
        Layer::new(whole.source.clone(), placement, None)
    });
    Ok(inside.filter(|inside| has_a_prefix(inside, case)).unwrap_or(whole))
}

fn has_a_prefix(layer: &Layer, case: Case) -> bool {
    layer.untrusted().iter().any(|prefix| layer.find(Key::new(prefix.as_bytes()), case).is_ok_and(|own| own.is_some()))
}

/// The folder that all of a mod is in, as when a folder was zipped rather than its contents.
fn only_folder(layer: &Layer, case: Case) -> Result<Option<String>> {
    let mut children = Vec::new();
    layer.source.list(Key::new(layer.placement.from.as_bytes()), case, &mut |name, node| {
        if !is_clutter(name.as_ref()) {
            children.push((name.to_owned(), node.kind));
        }
    })?;
    Ok(match &children[..] {
        [(name, Kind::Folder)] => Some(name.clone()),
        _ => None,
    })
}
