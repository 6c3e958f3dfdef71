//! A player's `packs.index`: the published one, and then the lines that the player has added.

use std::collections::HashSet;
use std::path::Path;

use lpak_format::Name;
use lpak_format::text::raw_lines;
use lpak_reader::unstable::mounting::{IndexFile, Listed, Origin};

use crate::Result;
use crate::local::IndexText;

/// `lpak bundle` starts an index with this.
const BUNDLE_SIGNATURE: &str = "# Made by lpak bundle for ";
const BUNDLED_FILE: &str = "# Bundled with it: ";

fn keyword(line: &str) -> String {
    line.split_whitespace().next().unwrap_or_default().to_ascii_lowercase()
}

/// The name of the program, if the index is a bundle's.
pub(crate) fn bundled_program(text: &str) -> Option<&str> {
    raw_lines(text).find_map(|line| line.trim().trim_start_matches('\u{feff}').strip_prefix(BUNDLE_SIGNATURE))
}

/// Those that a bundle's index says were bundled with its program.
pub(crate) fn listed_files(text: &str) -> impl Iterator<Item = &str> {
    raw_lines(text).filter_map(|line| line.trim().strip_prefix(BUNDLED_FILE))
}

/// The files that `lpak bundle` wrote, if the index is a bundle's.
pub(crate) fn bundled_files(text: &str) -> Vec<String> {
    let Some(program) = bundled_program(text) else { return Vec::new() };
    // The first release listed none.
    let usual = [program, &format!("{program}.bin"), "game.lpak", "liblpak_preload.so"].map(String::from);
    listed_files(text).map(String::from).chain(usual).collect()
}

/// `published`, without the lines of archives that are `left_out` and would be missed.
pub(super) fn without(published: &str, left_out: &HashSet<&str>) -> Result<String> {
    let index = IndexFile::parse(Path::new("packs.index"), published.as_bytes())?;
    let is_left_out = |path: &Path| {
        let name = path.to_str().and_then(|path| Name::new(path).ok());
        name.is_some_and(|name| left_out.contains(name.as_str()))
    };
    let missed = index
        .sources()
        .iter()
        .filter(|own| !own.is_optional() && matches!(own.origin(), Origin::Path(path) if is_left_out(path)));
    let dropped: HashSet<usize> = missed.flat_map(|source| source.lines.clone()).collect();
    if dropped.is_empty() {
        return Ok(published.into());
    }
    Ok((1..)
        .zip(raw_lines(published))
        .filter(|(number, _)| !dropped.contains(number))
        .map(|(_, line)| format!("{line}\n"))
        .collect())
}

/// Whether the player has added a line that [`merged`] would drop or move, such as one among the published ones.
pub(super) fn is_edited_within(last: &str, here: &IndexText) -> bool {
    let is_a_rule = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let rules = |text| raw_lines(text).map(|line| line.trim_start_matches('\u{feff}').trim()).filter(is_a_rule);
    let carried = merged(last, last, here, false);
    let mut carried = rules(&carried);
    !rules(&here.text).all(|line| carried.any(|own| own == line))
}

/// The archives and folders inside the game's folder that an index mounts by name.
pub(super) fn mounted_names(text: &str) -> Vec<Name> {
    let Ok(index) = IndexFile::parse(Path::new("packs.index"), text.as_bytes()) else { return Vec::new() };
    let name_of = |source: &Listed| match source.origin() {
        Origin::Path(path) | Origin::Gamedir(path) => Name::new(&path.to_str()?.replace('\\', "/")).ok(),
        _ => None,
    };
    index.sources().iter().filter_map(name_of).collect()
}

/// `last` is the text that was published before, as far as that is known. With `replaces_bundle`, where it is not, the
/// lines that `lpak bundle` writes are taken for published ones.
pub(super) fn merged(new: &str, last: &str, here: &IndexText, replaces_bundle: bool) -> String {
    let was_bundled = replaces_bundle && bundled_program(&here.text).is_some() && bundled_program(last).is_none();
    let is_bundles_own = |line: &str| {
        let is_written = [BUNDLE_SIGNATURE, BUNDLED_FILE, "home", "trust "].iter().any(|start| line.starts_with(start));
        was_bundled && (is_written || ["pack game.lpak", "mods mods"].contains(&line))
    };
    let mut own = here.players_lines([new, last], is_bundles_own);
    // The player's saves are in the home that the folder has now. Only a release that names another moves that.
    let has_home = |line: &&str| keyword(line) == "home";
    if !raw_lines(new).any(|line| has_home(&line)) && !own.iter().any(has_home) {
        own.extend(raw_lines(&here.text).find(has_home));
    }
    if own.is_empty() {
        return new.into();
    }
    let published = raw_lines(new).filter(|line| !(has_home(line) && own.iter().any(has_home)));
    published.chain(own.iter().copied()).map(|line| format!("{line}\n")).collect()
}
