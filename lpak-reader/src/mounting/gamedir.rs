//! A Quake-style game folder.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use lpak_archive::Message;

use super::limits::{MAX_SOURCES, too_many_sources};
use super::opener::Opener;
use super::package_file::is_package_extension;
use crate::paths::canonical;
use crate::source::{Folder, Source};
use crate::{Error, Result};

/// The names of the sources in `folder`, lowest first. Files with an extension in `extra` go with the pk3s.
pub fn gamedir_order(folder: &Path, extra: &[&str]) -> io::Result<Vec<OsString>> {
    Ok(in_order(folder, lpak_files::names_in(folder)?, extra))
}

fn in_order(folder: &Path, names: Vec<OsString>, extra: &[&str]) -> Vec<OsString> {
    let mut ranked = Vec::new();
    for name in names {
        let path = folder.join(&name);
        let Some(extension) = path.extension().and_then(|extension| extension.to_str()) else { continue };
        let is_folder = path.is_dir();
        let is_pak = !is_folder && extension.eq_ignore_ascii_case("pak");
        let is_extra = !is_folder && extra.iter().any(|extra| extra.eq_ignore_ascii_case(extension));
        if is_pak || is_extra || is_package_extension(extension, is_folder) {
            ranked.push((!is_pak, name.to_ascii_lowercase(), name));
        }
    }
    ranked.sort();
    ranked.into_iter().map(|(_, _, name)| name).collect()
}

/// Whether a gamedir or a folder of packages may take something with this extension for a source.
#[cfg(feature = "watch")]
pub(crate) fn is_source_extension(extension: &std::ffi::OsStr) -> bool {
    let is_package = |text: &str| is_package_extension(text, false) || is_package_extension(text, true);
    extension.eq_ignore_ascii_case("pak") || extension.to_str().is_some_and(is_package)
}

fn leads_out(path: &Path, folder: &Path) -> bool {
    !canonical(path).starts_with(canonical(folder))
}

pub(super) fn mount(opener: &mut Opener<'_>, folder: &Path) -> Result<()> {
    let kept = opener.stack.batch.as_ref().and_then(|batch| batch.kept.as_ref());
    let withdrawn = kept.map(|kept| kept.withdrawn_from(folder)).unwrap_or_default();
    let names = in_order(folder, [lpak_files::names_in(folder)?, withdrawn].concat(), &[]);
    if names.len() >= MAX_SOURCES {
        return Err(too_many_sources());
    }
    for path in names.iter().map(|name| folder.join(name)) {
        if opener.is_mod() && leads_out(&path, folder) {
            opener.warnings.push(format!("skipped {}: it is a link that leads out of a mod", path.display()).into());
            continue;
        }
        let Some(path) = opener.stack.locate(&path) else { continue };
        match std::fs::metadata(&path).map_err(Error::from).and_then(|found| opener.source(&path, &found)) {
            Ok(source) => opener.push(source),
            // Whoever can alter a patch must not get to choose that the game runs without it.
            Err(cause) if opener.needs_signature() => return Err(cause.in_file(&path)),
            Err(cause) => {
                let Message { text, hint } = cause.message().clone();
                opener.warnings.push(Message { text: format!("skipped {}: {text}", path.display()), hint });
                opener.skipped.push(path.into_owned());
            }
        }
    }
    if opener.needs_signature() {
        let is_loose = |name: &OsString| {
            !names.contains(name) && !name.as_encoded_bytes().starts_with(b".") && name != "packs.index"
        };
        if let Some(name) = lpak_files::names_in(folder)?.into_iter().filter(is_loose).min() {
            let path = folder.join(name);
            opener
                .warnings
                .push(format!("a gamedir's loose files, such as {}, are unsigned and left out", path.display()).into());
        }
        return Ok(());
    }
    let loose = Folder::new(folder, opener.confines_links(), names.into_iter().collect())?;
    opener.push(Source::Folder(Arc::new(loose)));
    Ok(())
}
